"""What every format gathers, and the one way from there to a `Record`."""

from typing import Any

from harvest.formats.links import landing_page
from index.records import Record


def build_record(upstream_id: str, values: dict[str, list[str]], base_url: str) -> Record:
    fields: dict[str, Any] = {}
    details = []
    for name, found in values.items():
        found = list(dict.fromkeys(found))
        if name[0].isupper():
            details += [(name, value) for value in found]
        elif name == "titles":
            fields["title"] = found[0]
            fields["other_titles"] = found[1:] or ()
        elif name == "dates":
            fields["date"] = next((date for date in found if "T" not in date), found[0])
        else:
            fields[name] = found
    url = landing_page(fields.get("identifiers", ()), base_url)
    return Record(upstream_id, url=url, details=details or (), **fields)
