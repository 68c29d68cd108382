import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement

from harvest.files.ocr import OcrRun
from harvest.files.step import tidy_files
from index.errors import SheafError
from index.files.model import File
from index.files.tables import files
from serve.app import App
from serve.cli.output import AsJson, count, emit
from serve.cli.progress import progress_for_terminal
from serve.documents.desk import desk_of


class OcrReport(BaseModel):
    pages: int = Field(description="How many were read.")
    left: dict[str, int] = Field(description="How many could not be read, by reason.")


def command(
    catalogues: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Only these catalogues.")
    ] = None,
    record: Annotated[str | None, typer.Option(metavar="ID", help="Only this record.")] = None,
    language: Annotated[
        str, typer.Option(help="Tesseract's languages, such as deu+eng, in place of the records'.")
    ] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many pages.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read scanned pages that have no text, with Tesseract, in each record's language.

    It can be stopped at any moment, and carries on from there the next time.

    Example: sheaf ocr town --limit 500
    """
    app = App()
    mirror = app.mirror
    conditions: list[ColumnElement[bool]] = []
    if catalogues:
        conditions.append(files.c.catalogue.in_([mirror.catalogue(n).name for n in catalogues]))
    if record:
        conditions.append(files.c.entry == mirror.find(record).number)

    def refetch(file: File) -> None:
        with suppress(SheafError):
            desk = desk_of(app)
            desk.path(desk.open(file.id))

    try:
        with FileLock(app.home / "ocr.lock", timeout=0), progress_for_terminal() as progress:
            run = OcrRun(
                mirror, app.settings, progress("pages"), refetch, re.findall(r"[^+, ]+", language)
            )
            run.run(*conditions, limit=limit)
    except Timeout:
        raise SheafError("Another `sheaf ocr` is running. Let it finish.") from None
    tidy_files(mirror)
    mirror.index.catch_up(wait=False)
    emit(OcrReport(pages=run.read, left=dict(run.left)), as_json, _lines)
    if run.left:
        raise typer.Exit(1)


def _lines(report: OcrReport) -> Iterator[str]:
    if report.pages or report.left:
        yield f"Read {count(report.pages, 'page')}."
    else:
        yield "No page is waiting for OCR."
    for reason, pages in report.left.items():
        yield f"Left {count(pages, 'page')}: {reason}."
