"""A fake OAI-PMH repository whose records have files."""

import re
from dataclasses import dataclass

import pytest

from tests.render.pdfs import text_pdf
from tests.upstreams.oai import FakeOai
from tests.upstreams.server import Response

SIGN_IN = Response('<html><form id="loginform"><input type="password"></form></html>')


@dataclass(eq=False)
class FakeLibrary(FakeOai):
    honours_ranges: bool = True

    def deposit(self, title, content, *, name=None, linked=True, **dublin_core):
        """Publish a record with a file: bytes, or the texts of a PDF's pages.

        Unless `linked`, only the record's landing page names the file.
        """
        number = len(self.records) + 1
        path = f"/files/{number}/{name or 'paper.pdf'}"
        self.serve(path, content)
        identifier = self.origin + path
        if not linked:
            identifier = f"{self.origin}/item/{number}"
            tag = f'<meta name="citation_pdf_url" content="{path}">'
            self.pages[f"/item/{number}"] = Response(f"<html><head>{tag}</head></html>")
        record = self.publish(title, identifier=identifier, **dublin_core)
        record.path = path
        return record

    def serve(self, path, content):
        data = content if isinstance(content, bytes) else text_pdf(content)
        self.pages[path] = Response(data, headers={"Content-Type": "application/octet-stream"})

    def answer(self, request):
        response = super().answer(request)
        asked = re.fullmatch(r"bytes=0-(\d+)", request.headers.get("Range", ""))
        if not (asked and self.honours_ranges and isinstance(response.body, bytes)):
            return response
        part = response.body[: int(asked[1]) + 1]
        span = {"Content-Range": f"bytes 0-{len(part) - 1}/{len(response.body)}"}
        return Response(part, 206, response.headers | span)

    def downloads(self):
        """The paths of the files that were asked for whole."""
        asked = [each for each in self.requests if each.path.startswith("/files/")]
        return [each.path for each in asked if "Range" not in each.headers]

    def besides_oai(self):
        return [request.path for request in self.requests if request.path != "/oai"]


def only_file(sheaf, record):
    (file,) = sheaf.mcp("list_files", id=record.id)["files"]
    return file


def pages_with(sheaf, query, **limits):
    found = sheaf.mcp("search_pages", query=query, **limits)
    assert found["next_cursor"] or found["total"] == len(found["hits"])
    return [(hit["record_id"], hit["page"]) for hit in found["hits"]]


def cached_files(sheaf):
    return sorted(path for path in (sheaf.home / "files").rglob("*") if path.is_file())


@pytest.fixture
def library(sheaf):
    """One that is already added, as `town`."""
    with FakeLibrary() as repository:
        sheaf.add(repository.url)
        repository.requests.clear()
        yield repository
