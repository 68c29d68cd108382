"""The harvest's work on files. The run calls these."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress

from sqlalchemy import select

from harvest.errors import UpstreamError
from harvest.files import withheld
from harvest.files.download import RefusedError, is_unchanged
from harvest.files.ocr import OcrRun, OcrUnavailableError
from harvest.files.visit import Visit
from harvest.job import Job
from harvest.source import Visibility
from index.files import queries
from index.files.cache import cache_of
from index.files.model import File
from index.files.page_index import page_index
from index.files.tables import documents, files
from index.mirror import Mirror
from index.search.engine import SearchUnavailableError
from index.store.database import chunks
from render.renderer import Renderer


def harvest_files(job: Job) -> None:
    """After the metadata: fetch what is new, and recheck what is held."""
    mirror = job.mirror
    withheld.settle_kept(mirror)
    withheld.prune_closed(mirror)
    try:
        with closing(Renderer()) as renderer:
            visit = Visit(job, renderer, lambda: _index_pages(mirror))
            visit.run()
            if job.settings.ocr:
                _run_ocr(job, visit)
    finally:
        drop_unheld_bytes(mirror)
    cache_of(mirror.home).trim(job.settings.cache_bytes)


def recheck_files(job: Job, numbers: Sequence[int]) -> None:
    """Ask again for the held files of these entries, and remove those that are closed."""
    with closing(Renderer()) as renderer:
        visit = Visit(job, renderer, lambda: None)
        outcomes = {visit.check(file).kind for file in _held(job.mirror, numbers)}
    if outcomes - {"unchanged"}:
        tidy_files(job.mirror)


def audit_files(job: Job, numbers: Sequence[int]) -> Counter[Visibility]:
    """What a visitor gets of these entries' held files. It changes nothing."""
    found: Counter[Visibility] = Counter()
    for file in _held(job.mirror, numbers):
        try:
            is_unchanged(job.client, file)
            found[Visibility.PUBLIC] += 1
        except RefusedError:
            found[Visibility.HIDDEN] += 1
        except UpstreamError:
            found[Visibility.UNKNOWN] += 1
    return found


def set_files_aside(mirror: Mirror, catalogue: str, numbers: Sequence[int]) -> None:
    """These entries are about to be removed, but may return within seven days."""
    withheld.keep(mirror, numbers)


def tidy_files(mirror: Mirror) -> None:
    """After any removal: delete the bytes, text and renders that no public record holds."""
    drop_unheld_bytes(mirror)
    withheld.prune_closed(mirror)
    _index_pages(mirror)


def drop_unheld_bytes(mirror: Mirror) -> None:
    cache = cache_of(mirror.home)
    on_disk = cache.hashes()
    with mirror.database.reading() as connection:
        unheld = on_disk.difference(connection.scalars(select(documents.c.sha256)))
    unheld -= withheld.settle_kept(mirror)
    for chunk in chunks(sorted(unheld), 100):
        # Downloads are admitted under the same lock, so none can arrive between look and delete.
        with mirror.database.writing() as connection:
            held = select(documents.c.sha256).where(documents.c.sha256.in_(chunk))
            for sha256 in set(chunk).difference(connection.scalars(held)):
                cache.remove(sha256)
    cache.sweep()


def rebuild_page_index(mirror: Mirror) -> None:
    if _has_pages(mirror):
        page_index(mirror).rebuild()


def scrub_page_index(mirror: Mirror) -> None:
    """Erase the words of removed pages from the index's files now, not within the week."""
    if _has_pages(mirror):
        page_index(mirror).scrub()


def _index_pages(mirror: Mirror) -> None:
    # Withdrawals must go on through an outage. The index of records reports it.
    with suppress(SearchUnavailableError):
        if _has_pages(mirror):
            page_index(mirror).catch_up(wait=True)


def _has_pages(mirror: Mirror) -> bool:
    return queries.any_documents(mirror.database) or page_index(mirror).engine.exists()


def _held(mirror: Mirror, numbers: Sequence[int]) -> list[File]:
    listed = queries.files_of(mirror.database, numbers).values()
    return [file for each in listed for file in each if file.state == "held"]


def _run_ocr(job: Job, visit: Visit) -> None:
    def refetch(file: File) -> None:
        if job.catalogue.files != "none":
            visit.fetcher.fetch(file)

    ocr = OcrRun(job.mirror, job.settings, job.progress, refetch, pause=job.client.pause)
    try:
        ocr.run(files.c.catalogue == job.catalogue.name)
    except OcrUnavailableError as error:
        job.problems.append(str(error))
    for reason, count in ocr.left.items():
        job.notes[f"Pages left without OCR ({reason})"] += count
