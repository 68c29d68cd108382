"""Rendering, text extraction and page search, each beside its plain counterpart.

python -m tests.benchmarks.pdf [--pages 200000] [--only render|text|search]
"""

import argparse
import io
import os
import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path

import pypdfium2 as pdfium
from msgspec import structs

from harvest.files.threads import side_by_side
from index.files import queries, writing
from index.files.model import PDF, Document, Page
from index.files.page_index import page_index
from index.records import FileLink, Record
from index.store import writer as store
from render.renderer import Renderer
from tests.benchmarks.corpus import CORPUS, corpus_records
from tests.sheaf import Sheaf
from tests.upstreams.library import FakeLibrary

SAMPLES = CORPUS.parent / "samples" / "pdf"
SCANS = ("jpeg-scan-*", "newspaper-*", "ccitt-*", "jbig2-*")
TEXTS = ("born-digital-*", "newspaper-jpeg-*", "*-ocr-6p.pdf")
PAGES_A_DOCUMENT = 100
WORDS_A_PAGE = 350


def samples(patterns):
    return [path for pattern in patterns for path in sorted(SAMPLES.glob(pattern))]


def milliseconds(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


@contextmanager
def scratch_sheaf():
    with tempfile.TemporaryDirectory() as folder, Sheaf(Path(folder)) as sheaf:
        os.environ["SHEAF_HOME"] = folder
        yield sheaf


def plain_render(path, width, out):
    with closing(pdfium.PdfDocument(path)) as document:
        page = document[0]
        image = page.render(scale=width / page.get_width(), rev_byteorder=True).to_pil()
        image.save(out, "JPEG", quality=100, subsampling=0)
        image.thumbnail((1568, 1568))
        image.save(io.BytesIO(), "JPEG")


def rendering(rounds):
    print("First render of page 1, in ms (median): plain pypdfium2, Sheaf over stdio, a repeat")
    with scratch_sheaf() as sheaf, FakeLibrary() as library:
        records = {path: library.deposit(path.stem, path.read_bytes()) for path in samples(SCANS)}
        sheaf.add(library.url)
        sheaf("harvest")
        assistant, medians = sheaf.assistant(stdio=True), []
        for path, record in records.items():
            asked = {
                "file_id": assistant("list_files", id=record.id)["files"][0]["id"],
                "pages": [1],
            }
            (page,) = assistant("render_pdf_pages", **asked)["pages"]
            times = []
            for _ in range(rounds):
                for render in Path(page["path"]).parent.glob("p*"):
                    render.unlink()
                plain = milliseconds(plain_render, path, page["width"], sheaf.home / "plain.jpg")
                first = milliseconds(assistant, "render_pdf_pages", **asked)
                times.append((plain, first, milliseconds(assistant, "render_pdf_pages", **asked)))
            plain, first, again = map(statistics.median, zip(*times, strict=True))
            medians.append((plain, first))
            print(f"  {path.stem:36}{plain:7.0f}{first:7.0f}{again:7.1f}{plain / first:7.1f}x")
    plain, first = map(sum, zip(*medians, strict=True))
    typical = statistics.geometric_mean(a / b for a, b in medians)
    print(f"  in all {plain / first:.1f}x, geometric mean {typical:.1f}x")
    if sys.platform == "linux":
        for name, number in (("newspaper-ccitt-400dpi-4p", 1), ("assorted-6p", 2)):
            with closing(Renderer(1)) as renderer:
                renderer.render(SAMPLES / f"{name}.pdf", number, 650_000)
                status = Path(f"/proc/{renderer.process_ids[0]}/status").read_text()
            peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
            print(f"  worker's peak memory for {name}, page {number}: {peak:.0f} MB")


def plain_text(paths):
    for path in paths:
        with closing(pdfium.PdfDocument(path)) as document:
            for page in document:
                page.get_textpage().get_text_range()


def pooled_text(paths):
    """As a harvest does it, the start of the workers included."""
    with closing(Renderer()) as renderer:
        list(side_by_side(renderer.read_text, paths, renderer.size + 1))


def extraction(rounds):
    paths = samples(TEXTS) * 4 * rounds
    pages = sum(len(pdfium.PdfDocument(path)) for path in paths)
    times = [(milliseconds(plain_text, paths), milliseconds(pooled_text, paths)) for _ in range(3)]
    plain, pooled = map(statistics.median, zip(*times, strict=True))
    print(
        f"Text of {pages:,} pages (median of 3): plain loop {plain:.0f} ms, "
        f"Sheaf {pooled:.0f} ms, {plain / pooled:.2f}x"
    )


def corpus_pages(count):
    """Pages of real catalogue prose, which repeat only when the corpus runs out."""
    texts = (f"{r['title']} {r['description'] or ''}" for r in corpus_records(count * 2))
    words = cycle(" ".join(texts).split())
    return (" ".join(islice(words, WORDS_A_PAGE)) for _ in range(count))


def searching(count):
    chance, asked, texts = random.Random(1), [], corpus_pages(count)
    with scratch_sheaf() as sheaf:
        links, mirror = [FileLink("https://town.example/a.pdf")], sheaf.mirror
        volumes = range(count // PAGES_A_DOCUMENT)
        sheaf.store(*(Record(str(n), f"Volume {n}", files=links) for n in volumes))
        for file in queries.find_files(mirror.database, limit=count):
            numbered = enumerate(islice(texts, PAGES_A_DOCUMENT), 1)
            pages = [Page(n, "", "pdf", False, text) for n, text in numbered]
            with store.writing(mirror.database, "town") as writer:
                document = Document(f"{file.entry:064x}", PDF, 1, len(pages))
                writing.hold(writer, structs.replace(file, seen_at=writer.now), document, pages)
            for page in chance.sample(pages, 1 + 300 // len(volumes)):
                if words := re.findall(r"[^\W\d_]{3,}", page.text):
                    asked.append(" ".join(chance.choices(words, k=chance.choice((1, 2)))))
        built = milliseconds(page_index(mirror).catch_up, wait=True) / 1000
        assistant = sheaf.assistant(stdio=True)
        assistant("search_pages", query="warm")
        times = [
            milliseconds(assistant, "search_pages", query=q) for q in chance.sample(asked, 300)
        ]
    print(
        f"search_pages over stdio, {count:,} pages of {WORDS_A_PAGE} words (indexed in "
        f"{built:.0f} s): median {statistics.median(times):.1f} ms, "
        f"p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200_000, help="pages to search, 1,000 or more")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=["render", "text", "search"])
    options = parser.parse_args()
    for name, part, size in (
        ("render", rendering, options.rounds),
        ("text", extraction, options.rounds),
        ("search", searching, options.pages),
    ):
        if options.only in (None, name):
            part(size)


if __name__ == "__main__":
    main()
