"""A record as a Presentation 3 manifest: a canvas for each page of each file that is held."""

import re
from collections.abc import Iterator
from typing import Any

from index.errors import NotFoundError
from index.files.model import File
from index.files.queries import page_labels
from index.languages import read_languages
from index.reading.common import TITLE_CHARACTERS, shorten
from index.reading.files import files_of
from index.reading.pages import page_text
from index.reading.records import labelled_fields
from index.store.entries import Entry
from render.results import Size
from serve.app import App
from serve.documents import viewing
from serve.documents.desk import desk_of
from serve.web import links, wording
from serve.web.iiif.image_request import largest
from serve.web.links import media_url, site_url

Json = dict[str, Any]

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
METADATA_CHARACTERS = 4000
"""The record's own page, which the manifest links, has the rest."""

RIGHT_TO_LEFT = {"ar", "fa", "he", "ota", "ps", "syr", "ur", "yi"}
RIGHTS = re.compile(
    r"https?://(creativecommons\.org/(?:licenses|publicdomain)|rightsstatements\.org/vocab)/[!-~]+"
)


def _text(text: str, language: str = "none") -> Json:
    # Viewers take a value that starts with < and ends with > for HTML.
    return {language: [f"\u2060{text}" if text.lstrip().startswith("<") else text]}


def _link(url: str, kind: str, label: str, media_type: str) -> Json:
    return {"id": url, "type": kind, "label": _text(label), "format": media_type}


def build_manifest(app: App, entry: Entry) -> Json:
    record = entry.record
    held = [file for file in files_of(app.mirror, entry) if file.state == "held"]
    if not held:
        raise NotFoundError(
            f"The mirror holds no images or PDFs of {entry.id}, so it has no manifest. "
            "list_files shows what the catalogue lists."
        )
    catalogue = app.mirror.catalogue(entry.catalogue)
    own_page = site_url(app, links.record_path(entry.id))
    manifest: Json = {
        "@context": CONTEXT,
        "id": site_url(app, links.manifest_path(entry.id)),
        "type": "Manifest",
        "label": _text(shorten(wording.title(record.title), TITLE_CHARACTERS)),
        "metadata": list(_metadata(entry)),
        "requiredStatement": {
            "label": _text("Source", "en"),
            "value": _text(record.repository or catalogue.title or catalogue.name),
        },
        "homepage": [
            _link(wording.web_address(record.url) or own_page, "Text", "Record", "text/html")
        ],
        "seeAlso": [
            _link(
                site_url(app, links.export_path(entry.id, "dc")),
                "Dataset",
                "Dublin Core",
                "application/xml",
            )
        ],
        "thumbnail": [_thumbnail(app, held[0], 1)],
    }
    if rights := next(filter(None, map(RIGHTS.fullmatch, record.rights)), None):
        # IIIF knows these addresses only in their http form.
        manifest["rights"] = f"http://{rights[0].partition('://')[2]}"
    if (languages := read_languages(record.languages)) and RIGHT_TO_LEFT.issuperset(languages):
        manifest["viewingDirection"] = "right-to-left"
    manifest["items"] = [canvas for file in held for canvas in _canvases(app, file, len(held) > 1)]
    return manifest


def _metadata(entry: Entry) -> Iterator[Json]:
    room = METADATA_CHARACTERS
    for label, text in labelled_fields(entry.record):
        label, text = shorten(label, 100), shorten(text, room)
        yield {"label": _text(label), "value": _text(text)}
        if (room := room - len(label) - len(text) - 50) < 50:
            return


def _thumbnail(app: App, file: File, page: int) -> Json:
    url = media_url(app, links.thumbnail_path(file.id, page))
    return {"id": url, "type": "Image", "format": "image/jpeg"}


def _canvas_id(app: App, file_id: str, page: int) -> str:
    return site_url(app, links.page_path(file_id, page))


def _canvases(app: App, file: File, among_others: bool) -> Iterator[Json]:
    labels = page_labels(app.mirror.database, file.sha256 or "")
    name = shorten(file.name, 100)
    for page, size in enumerate(viewing.page_sizes(desk_of(app), file.id), 1):
        label = shorten(labels.get(page, str(page)), 100)
        yield _canvas(app, file, page, size, f"{name}, {label}" if among_others and name else label)


def _canvas(app: App, file: File, page: int, size: Size, label: str) -> Json:
    id = _canvas_id(app, file.id, page)
    service = media_url(app, links.image_service_path(file.id, page))
    width, height = largest(size)
    painting = {
        "id": f"{id}/painting",
        "type": "Annotation",
        "motivation": "painting",
        "target": id,
        "body": {
            "id": media_url(app, links.image_path(file.id, page)),
            "type": "Image",
            "format": "image/jpeg",
            "width": width,
            "height": height,
            "service": [{"id": service, "type": "ImageService3", "profile": "level2"}],
        },
    }
    return {
        "id": id,
        "type": "Canvas",
        "label": _text(label),
        "width": size[0],
        "height": size[1],
        "items": [{"id": f"{id}/paintings", "type": "AnnotationPage", "items": [painting]}],
        "annotations": [
            {"id": site_url(app, links.annotations_path(file.id, page)), "type": "AnnotationPage"}
        ],
    }


def text_annotations(app: App, file_id: str, page: int) -> Json:
    """A page's text, which viewers show beside its canvas."""
    read = page_text(app.mirror, file_id, page)
    canvas = _canvas_id(app, read.file_id, page)
    annotation = {
        "id": f"{canvas}/text",
        "type": "Annotation",
        "motivation": "supplementing",
        "body": {"type": "TextualBody", "format": "text/plain", "value": read.text},
        "target": canvas,
    }
    return {
        "@context": CONTEXT,
        "id": site_url(app, links.annotations_path(read.file_id, page)),
        "type": "AnnotationPage",
        "items": [annotation] if read.text.strip() else [],
    }
