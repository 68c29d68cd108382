"""Output schemas that clients can check quickly."""

from typing import Any

Schema = dict[str, Any]


def inlined(schema: Schema) -> Schema:
    """Write each `$ref` out in place, which spares a client a look-up for every hit.

    No result model contains itself, so this ends.
    """
    definitions = schema.get("$defs", {})

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        referred = expand(definitions[node["$ref"].rpartition("/")[2]]) if "$ref" in node else {}
        own = {key: expand(value) for key, value in node.items() if key not in ("$ref", "$defs")}
        return _lighter(referred | own)

    expanded: Schema = expand(schema)
    return expanded


def _lighter(node: Schema) -> Schema:
    """Drop titles that repeat a name, and list plain alternative types without `anyOf`."""
    if isinstance(node.get("title"), str) and ("type" in node or "anyOf" in node):
        del node["title"]
    if (choices := node.get("anyOf")) and all(list(choice) == ["type"] for choice in choices):
        node["type"] = [choice["type"] for choice in node.pop("anyOf")]
    return node
