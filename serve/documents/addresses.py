"""Where a caller can get a file or an image that is too large for an answer."""

from pathlib import Path
from typing import Any

from pydantic import Field

from index.reading.common import Result
from serve.documents.desk import Desk
from serve.web.links import media_url

SCHEME = "sheaf:/"


class Located(Result):
    url: str = Field(description="A link from a web server. Otherwise, `resource_uri` again.")
    resource_uri: str = Field(description="The same bytes, as an MCP resource.")
    path: str | None = Field(description="The file on this machine, when the server is local.")


def located(desk: Desk, site_path: str, stored: Path) -> dict[str, Any]:
    """The fields of `Located`."""
    # A resource's media type is fixed by its URI's template, so the URI ends in the format.
    ending = f"/{stored.name}" if stored.stem == "document" else stored.suffix
    uri, remote = SCHEME + site_path + ending, desk.app.over_http
    return {
        "url": media_url(desk.app, site_path) if remote else uri,
        "resource_uri": uri,
        "path": None if remote else str(stored),
    }
