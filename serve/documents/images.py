"""Inspecting pages, and showing them to an assistant within what its client accepts."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from pydantic import Field

from index.errors import NotFoundError, SheafError
from index.files import queries
from index.files.model import PDF, SUFFIXES, File
from index.reading.common import (
    TITLE_CHARACTERS,
    Cursor,
    RecordId,
    cursor_after,
    offset_of,
    shorten,
)
from index.reading.files import FileId, PageNumber, files_of
from render.results import PageFacts, Picture
from serve.documents import renders
from serve.documents.addresses import located
from serve.documents.desk import BusyError, Desk, Opened
from serve.documents.image_results import (
    Illustrated,
    InspectedPage,
    Inspection,
    Manifest,
    PageImage,
    RecordImage,
)
from serve.web.links import file_path, stored_page_path

MAX_PAGES = 8
ITEMS_AN_ANSWER = 20


def inspect_pdf(desk: Desk, file_id: FileId, cursor: Cursor = None) -> Inspection:
    """Say what each page of a PDF is: a scan or drawn, its size and dpi, and whether it has text.

    The cursor is the number of pages to skip.
    """
    opened, skipped = desk.open(file_id), offset_of(cursor)
    count = opened.document.page_count
    first, last = min(skipped, count) + 1, min(skipped + ITEMS_AN_ANSWER, count)
    stored = queries.get_pages(desk.mirror.database, opened.document.sha256, first, last)
    labels = {page.page: page.label for page in stored}
    sources = {page.page: page.source for page in stored if page.text and not page.needs_ocr}
    pages = [
        InspectedPage(
            **_about_page(facts, labels),
            width_points=facts.width_points,
            height_points=facts.height_points,
            image_count=facts.image_count,
            has_text=facts.has_text,
            has_drawings=facts.has_drawings,
            crop_applied=facts.crop_applied,
            dominant_extension=facts.dominant_extension,
            dominant_coverage=facts.dominant_coverage,
            direct_jpeg_eligible=facts.exact and facts.dominant_extension == "jpeg",
            native_raster_extract_eligible=facts.exact and facts.dominant_extension != "jpeg",
            over_pixel_limit=not facts.grid.within_limits,
            text_source=sources.get(facts.page, "none"),
        )
        for facts in renders.facts_of(desk, opened, first, last)
    ]
    after = cursor_after(skipped, len(pages), count)
    return Inspection(**about_file(opened), pages=pages, next_cursor=after)


def render_pdf_pages(
    desk: Desk,
    file_id: FileId,
    pages: Annotated[
        list[PageNumber],
        Field(min_length=1, max_length=MAX_PAGES, description="Fewer pages show in more detail."),
    ],
) -> Illustrated[Manifest]:
    """See pages of a PDF. Each is stored at full fidelity, and shown here as a smaller overview.

    For small print, go on to render_pdf_page_tiles.
    """
    numbers = list(dict.fromkeys(pages))
    opened, budget = desk.open(file_id, *numbers), renders.INLINE_BYTES // len(numbers)

    def render(page: int) -> tuple[renders.StoredPage, Picture] | SheafError:
        try:
            stored = renders.full_page(desk, opened, page, budget)
            return stored, renders.overview(desk, opened, page, budget)
        except BusyError, NotFoundError:
            raise
        except SheafError as error:
            return error

    with ThreadPoolExecutor(desk.renderer.size) as threads:
        made = dict(
            zip(numbers, (threads.map if numbers[1:] else map)(render, numbers), strict=True)
        )
    done = {page: each for page, each in made.items() if not isinstance(each, SheafError)}
    failures = " ".join(f"Page {page}: {each}" for page, each in made.items() if page not in done)
    if "megapixels" in failures:
        failures += " render_pdf_page_tiles may still show a `region` of it."
    if not done:
        raise SheafError(failures)
    images = _page_images(desk, opened, [stored for stored, _ in done.values()])
    shown = [
        (f"Page {page}, shown at {small.width} x {small.height} pixels:", small)
        for page, (_, small) in done.items()
    ]
    return Illustrated(Manifest(**about_file(opened), pages=images, note=failures or None), shown)


def get_render_manifest(desk: Desk, file_id: FileId, cursor: Cursor = None) -> Manifest:
    """List the pages of a file that are already rendered, with how each was made and its link."""
    opened, offset = desk.open(file_id), offset_of(cursor)
    numbers = renders.rendered_pages(desk, opened)
    asked = numbers[offset : offset + ITEMS_AN_ANSWER]
    kept = [stored for page in asked if (stored := renders.kept_page(desk, opened, page))]
    return Manifest(
        **about_file(opened),
        pages=_page_images(desk, opened, kept),
        next_cursor=cursor_after(offset, len(asked), len(numbers)),
        note=None if numbers else "No page is rendered yet. render_pdf_pages makes them.",
    )


def get_record_image(desk: Desk, id: RecordId) -> Illustrated[RecordImage]:
    """See a record's reference image or, if it has none, the first page of its first PDF."""
    entry = desk.mirror.find(id)
    desk.look_for_files(entry)
    candidates = sorted(
        filter(_can_be_shown, files_of(desk.mirror, entry)),
        key=lambda file: (file.role != "image", file.state != "held"),
    )
    failure: SheafError = NotFoundError("This record has no public image or PDF in the mirror.")
    for file in candidates[:2]:
        try:
            opened = desk.open(file.id, 1)
            picture, grid = renders.overview(desk, opened, 1), renders.grid_of(desk, opened, 1)
        except SheafError as error:
            failure = error
            continue
        image = RecordImage(
            **located(desk, file_path(file.id), desk.cache.path(opened.document)),
            record_id=entry.id,
            title=shorten(entry.record.title, TITLE_CHARACTERS),
            record_url=entry.record.url,
            file_id=file.id,
            kind="first_page" if opened.document.media_type == PDF else "reference_image",
            width=grid.width,
            height=grid.height,
            source_url=file.url,
        )
        return Illustrated(
            image, [(f"Shown at {picture.width} x {picture.height} pixels:", picture)]
        )
    raise failure


def _can_be_shown(file: File) -> bool:
    return file.state in ("held", "wanted") or (
        file.state == "listed" and file.media_type in SUFFIXES
    )


def about_file(opened: Opened) -> dict[str, Any]:
    return {
        "file_id": opened.file.id,
        "record_id": opened.entry.id,
        "source_sha256": opened.document.sha256,
        "page_count": opened.document.page_count,
    }


def _about_page(facts: PageFacts, labels: dict[int, str]) -> dict[str, Any]:
    grid = facts.grid
    return {
        "page": facts.page,
        "label": labels.get(facts.page, ""),
        "width": grid.width,
        "height": grid.height,
        "rotation": facts.rotation,
        "classification": facts.classification,
        "effective_dpi_x": round(grid.dpi_x, 2),
        "effective_dpi_y": round(grid.dpi_y, 2),
        "resolution_source": "embedded_scan" if grid.from_scan else "fallback_400_dpi",
    }


def _page_images(desk: Desk, opened: Opened, pages: list[renders.StoredPage]) -> list[PageImage]:
    labels = queries.page_labels(desk.mirror.database, opened.document.sha256)
    images = []
    for stored in pages:
        image, how = stored.image, stored.conversion_path
        site_path = stored_page_path(opened.file.id, stored.facts.page)
        untouched = how in ("direct_extract", "native_raster_reencode")
        images.append(
            PageImage(
                **_about_page(stored.facts, labels),
                **located(desk, site_path, renders.path_of(desk, opened, image)),
                conversion_path=how,
                media_type=image.media_type,
                size=image.size,
                sha256=image.sha256,
                pixel_dimensions_preserved=stored.facts.grid.from_scan,
                renderer_resampling="none" if untouched else "possible",
                reencoded=how != "direct_extract",
                lossy_conversion=how != "direct_extract" and image.media_type == "image/jpeg",
            )
        )
    return images
