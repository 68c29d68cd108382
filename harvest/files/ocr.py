"""Reading the pages that have no usable text. Each is stored as it is done, so a run resumes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from sqlalchemy import ColumnElement, func, select

from harvest.files.settings import FileSettings
from harvest.files.threads import side_by_side
from harvest.job import Progress
from index.errors import SheafError, UsageError
from index.files import queries, writing
from index.files.cache import cache_of
from index.files.model import File
from index.files.tables import files, pages
from index.languages import language_name, three_letter_code
from index.mirror import Mirror
from index.search.documents import languages_of
from index.store import writer as store
from render.errors import OcrMissingError, UnreadableError, WorkerLostError
from render.ocr import Tesseract
from render.renderer import Renderer

# Where Tesseract's names for its data are not the ISO 639-3 codes.
DATA_NAMES = {
    "zho": ("chi_sim", "chi_tra"),
    "cmn": ("chi_sim", "chi_tra"),
    "nob": ("nor",),
    "nno": ("nor",),
    "srp": ("srp", "srp_latn"),
    "kur": ("kmr",),
    "tgl": ("fil",),
}
NO_LANGUAGE = frozenset({"und", "mul", "mis", "zxx"})
MAX_LANGUAGES = 4


class OcrUnavailableError(SheafError):
    pass


class Scan(NamedTuple):
    file: File
    path: Path
    page: int
    languages: Sequence[str]


@dataclass
class OcrRun:
    mirror: Mirror
    settings: FileSettings
    progress: Progress
    refetch: Callable[[File], object]
    """Brings back a file whose bytes were evicted, if it can."""
    languages: Sequence[str] = ()
    """Tesseract's names for languages to use in place of each record's own."""
    pause: Callable[[float], None] = time.sleep
    """Called between pages. A harvest's raises once the run is asked to stop."""
    read: int = 0
    left: Counter[str] = field(default_factory=Counter)
    """How many pages could not be read, by reason."""

    def run(self, *conditions: ColumnElement[bool], limit: int | None = None) -> None:
        """Read the waiting pages of the files that meet the conditions."""
        try:
            self._tesseract = Tesseract()
        except OcrMissingError as error:
            raise OcrUnavailableError(str(error)) from error
        if unknown := set(self.languages) - self._tesseract.languages:
            installed = ", ".join(sorted(self._tesseract.languages))
            raise UsageError(f"Tesseract has no data for {min(unknown)!r}. It has: {installed}.")
        query = (
            select(func.min(files.c.id), func.count(pages.c.page.distinct()))
            .join_from(pages, files, files.c.sha256 == pages.c.sha256)
            .where(pages.c.needs_ocr, *conditions)
            .group_by(pages.c.sha256)
            .order_by(func.min(files.c.entry))
        )
        with self.mirror.database.reading() as connection:
            waiting = connection.execute(query).all()
        total = sum(count for _, count in waiting)
        self.progress.step("OCR", min(total, limit or total))
        with closing(Renderer()) as self._renderer:
            scans = islice(self._scans([identifier for identifier, _ in waiting]), limit)
            for failure in side_by_side(self._read, scans, self._renderer.size):
                if failure:
                    self.left[failure] += 1
                else:
                    self.read += 1
                self.progress.advance(1)
                self.pause(0)

    def _scans(self, file_ids: Sequence[str]) -> Iterator[Scan]:
        database, cache = self.mirror.database, cache_of(self.mirror.home)
        for identifier in file_ids:
            file = queries.get_file(database, identifier)
            document = file and queries.get_document(database, file.sha256)
            if not (file and document):
                continue
            numbers = queries.awaiting_ocr(database, document.sha256)
            try:
                languages = self._languages(file)
            except OcrMissingError as error:
                self.left[str(error)] += len(numbers)
                continue
            if not cache.use(path := cache.path(document)):
                self.refetch(file)
            if not path.exists():
                self.left["the file is not in the cache and could not be fetched"] += len(numbers)
                continue
            yield from (Scan(file, path, number, languages) for number in numbers)

    def _languages(self, file: File) -> Sequence[str]:
        if self.languages:
            return self.languages
        held = self.mirror.store.by_number([file.entry])
        stated = (
            languages_of(held[0], self.mirror.store.ancestors(held)[file.entry]) if held else ()
        )
        codes = [c for each in stated if (c := three_letter_code(each)) and c not in NO_LANGUAGE]
        wanted = [name for code in codes for name in DATA_NAMES.get(code, (code,))]
        wanted = wanted or self.settings.ocr_languages or ["eng"]
        if installed := [name for name in wanted if name in self._tesseract.languages]:
            return installed[:MAX_LANGUAGES]
        # Another language's data would give plausible nonsense, and hide that the page is unread.
        package = f"tesseract-ocr-{wanted[0].replace('_', '-')}"
        raise OcrMissingError(
            f"Tesseract has no data for {language_name(codes[0] if codes else wanted[0])}; "
            f"install it (on Debian: {package}) or choose another with `sheaf ocr --language`"
        )

    def _read(self, scan: Scan) -> str | None:
        """Returns why the page was left unread, if it was."""
        text, words, failure = "", "", None
        try:
            image = self._renderer.ocr_image(scan.path, scan.page)
            reading = self._tesseract.read(image, scan.languages)
            text, words = reading.text, json.encode(reading.words).decode()
        except WorkerLostError as error:
            return str(error)
        except UnreadableError as error:
            if not scan.path.exists():
                return "the file left the cache meanwhile"
            failure = str(error)
        with store.writing(self.mirror.database, scan.file.catalogue) as writer:
            writing.set_ocr(writer, scan.file.sha256 or "", scan.page, text, words)
        return failure
