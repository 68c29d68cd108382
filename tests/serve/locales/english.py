"""The English that the source holds, in the form in which a language file quotes it."""

import ast
import re
from pathlib import Path

import anyio
from pydantic_core._pydantic_core import list_all_errors

from serve.app import App
from serve.mcp.server import TOOLSETS, SheafServer

ROOT = Path(__file__).parents[3]


def template_of(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def messages():
    packages = ("harvest", "index", "render", "serve")
    paths = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    return {template_of(node) for path in paths for node in ast.walk(ast.parse(path.read_bytes()))}


def is_pydantics(template):
    """Whether it fits one of Pydantic's reasons for refusing an argument."""
    pattern = ".*".join(map(re.escape, template.split("{}")))
    reasons = (error["message_template_python"] for error in list_all_errors())
    texts = (t.replace("{expected_plural}", "s").replace("{field_type}", "List") for t in reasons)
    return any(re.fullmatch(pattern, text) for text in texts)


def whole_server(home):
    app = App(home)
    app.settings = app.settings.model_copy(update={"toolsets": list(TOOLSETS)})
    return SheafServer(app)


def argument_descriptions(server):
    return {
        argument["description"]
        for tool in anyio.run(server.list_tools)
        for schema in (tool.input_schema, *tool.input_schema.get("$defs", {}).values())
        for argument in schema.get("properties", {}).values()
        if "description" in argument
    }
