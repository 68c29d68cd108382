import hashlib
import random
import threading

import pytest

from index.records import FileLink, Record
from tests.render.pdfs import jpeg, locked_pdf, sheet, text_pdf
from tests.upstreams.library import SIGN_IN, FakeLibrary, cached_files, only_file, pages_with
from tests.upstreams.server import Response


def bulky(text, size=300_000):
    return text_pdf(
        [text], objects=[b"<" + random.Random(text).randbytes(size // 2).hex().encode() + b">"]
    )


def test_a_harvested_pdf_is_searched_by_page_with_the_catalogue_gone(sheaf, library):
    paper = library.deposit("Courier", ["The herring season", "The dredger sank."])
    sheaf("harvest")
    library.stop()

    assert pages_with(sheaf, "dredgers") == [(paper.id, 2)]
    assert [hit["id"] for hit in sheaf.mcp("search_records", query="dredger")["hits"]] == [paper.id]
    assert "The dredger sank." in sheaf("pages", "dredger").stdout
    (stored,) = cached_files(sheaf)
    assert stored.parent.name == hashlib.sha256(stored.read_bytes()).hexdigest()


def test_records_without_files_or_own_pages_cost_no_request(sheaf, library):
    library.publish(
        "Elsewhere", identifier=["https://else.example/1", "https://else.example/1.pdf"]
    )
    library.fill(3)
    sheaf("harvest")
    assert library.besides_oai() == []
    assert not (sheaf.home / "search" / "pages").exists()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_quiet_night_downloads_nothing(sheaf, library, ranges):
    library.honours_ranges = ranges
    papers = [library.deposit("One", bulky("one")), library.deposit("Two", ["two"], linked=False)]
    library.deposit("Damaged", b"%PDF-1.4 and no more")
    sheaf("harvest")
    assert pages_with(sheaf, "one OR two", sort="page") == [(paper.id, 1) for paper in papers]
    library.requests.clear()

    sheaf("harvest")
    assert library.downloads() == []
    assert sum(path.startswith("/files/") for path in library.besides_oai()) == 3


def test_landing_pages_obey_robots_txt(sheaf, library):
    library.pages["/robots.txt"] = Response("User-agent: *\nDisallow: /item/1")
    library.deposit("Forbidden", ["herring"], linked=False)
    allowed = library.deposit("Allowed", ["herring salted"], linked=False)
    sheaf("harvest")
    assert pages_with(sheaf, "herring") == [(allowed.id, 1)]
    assert "/item/1" not in library.besides_oai()


def test_bad_files_are_recorded_with_their_reasons_and_the_run_goes_on(sheaf, library, monkeypatch):
    monkeypatch.setenv("SHEAF_MAX_FILE_MB", "0.1")
    answers = {
        "sign-in": SIGN_IN,
        "403": Response("No", 403),
        "password-protected": Response(locked_pdf()),
        "damaged": Response(text_pdf(["cut"])[:60]),
        "not a PDF": Response(b"PK\x03\x04", headers={"Content-Type": "application/pdf"}),
        "limit of 0.1 MiB": Response(iter([bulky("streamed")])),
        "500": Response("Oops", 500),
        "file_hosts": Response("", 302, {"Location": "https://sso.example/login"}),
    }
    records = {reason: library.deposit(reason, b"") for reason in answers}
    for reason, record in records.items():
        library.pages[record.path] = answers[reason]
    good = library.deposit("Good", ["herring"])
    assert "answered 500" in sheaf("harvest", code=1).stderr

    for reason, record in records.items():
        assert reason in only_file(sheaf, record)["reason"]
    assert only_file(sheaf, records["sign-in"])["access"] == "restricted"
    assert pages_with(sheaf, "") == [(good.id, 1)]
    assert len(cached_files(sheaf)) == 1
    assert "Warning" in sheaf("harvest").stderr


def test_a_cut_download_is_tried_again(sheaf, library):
    paper = library.deposit("Courier", data := bulky("herring"))
    cut = Response(iter([data[:50_000]]), headers={"Content-Length": len(data)})
    library.fail(lambda request: request.path == paper.path, cut, times=1)
    sheaf("harvest")
    assert only_file(sheaf, paper)["sha256"] == hashlib.sha256(data).hexdigest()


def test_an_outage_ends_the_run_but_files_that_are_always_broken_do_not(sheaf, library):
    for number in range(6):
        library.pages[library.deposit(f"Broken {number}", b"").path] = Response("Oops", 500)
    assert "files stopped early" in sheaf("harvest", code=1).stderr
    good = library.deposit("Good", ["herring"])
    assert "stopped early" not in sheaf("harvest", code=None).stderr
    assert pages_with(sheaf, "herring") == [(good.id, 1)]
    sheaf("harvest")


def test_checksums_are_checked_and_closed_files_never_asked_for(sheaf, library):
    library.serve("/files/a.pdf", data := text_pdf(["herring"]))
    url = f"{library.origin}/files/a.pdf"
    links = [
        FileLink(f"{url}?right", checksum=f"md5:{hashlib.md5(data).hexdigest()}"),
        FileLink(f"{url}?wrong", checksum=f"sha256:{'0' * 64}"),
        FileLink(f"{url}?closed", restricted=True),
        FileLink(f"{url}?sound", "talk.mp3", "audio/mpeg"),
    ]
    sheaf.store(Record("1", "Listed", files=links))
    right, *others = (file["id"] for file in sheaf.mcp("list_files", id="town:1")["files"])

    assert sheaf.mcp("download_file", file_id=right)["page_count"] == 1
    for file_id, reason in zip(others, ("checksum", "closed", "only PDFs"), strict=True):
        assert reason in sheaf.mcp.error("download_file", file_id=file_id)
    assert len(library.downloads()) == 2


def test_another_host_is_asked_only_once_it_is_a_file_host(sheaf, library):
    with FakeLibrary() as store:
        store.serve("/files/a.pdf", ["herring"])
        paper = library.publish("Courier", identifier=f"{store.origin}/files/a.pdf")
        sheaf("harvest")
        assert "file_hosts" in sheaf.mcp.error(
            "download_file", file_id=only_file(sheaf, paper)["id"]
        )
        assert store.requests == []

        sheaf.configure(file_hosts=[store.origin])
        sheaf("harvest")
    assert pages_with(sheaf, "herring") == [(paper.id, 1)]


def test_on_demand_fetches_when_asked_and_none_never_does(sheaf, library):
    sheaf.configure(files="on-demand")
    asked = library.deposit("Asked", ["herring"], linked=False)
    other = library.deposit("Other", ["salt"])
    sheaf("harvest")
    assert library.besides_oai() == []

    assert sheaf.mcp("get_record_text", id=asked.id)["pages"][0]["text"] == "herring"
    assert pages_with(sheaf, "herring") == [(asked.id, 1)]
    sheaf.configure(files="none")
    sheaf("harvest")
    assert "does not fetch" in sheaf.mcp.error("inspect_pdf", file_id=only_file(sheaf, other)["id"])
    assert library.downloads() == [asked.path]


def test_the_budget_evicts_the_least_used_bytes_and_keeps_their_text(sheaf, library, monkeypatch):
    monkeypatch.setenv("SHEAF_CACHE_GB", str(750_000 / 2**30))
    used, unused = (library.deposit(word, bulky(word)) for word in ("used", "unused"))
    sheaf("harvest")
    sheaf.mcp("download_file", file_id=only_file(sheaf, used)["id"])
    new = library.deposit("New", bulky("new"))
    sheaf("harvest")
    sheaf("harvest")

    assert [only_file(sheaf, r)["cached"] for r in (used, unused, new)] == [True, False, True]
    assert pages_with(sheaf, "unused") == [(unused.id, 1)]
    assert len(library.downloads()) == 3
    assert sheaf.mcp("download_file", file_id=only_file(sheaf, unused)["id"])["cached"]
    assert sum(path.stat().st_size for path in cached_files(sheaf)) <= 750_000


def test_a_reference_image_is_fetched_and_shown(sheaf, library):
    library.serve("/files/a.jpg", data := jpeg(sheet()))
    sheaf.store(
        Record("1", "Photo", files=[FileLink(f"{library.origin}/files/a.jpg", role="image")])
    )
    image = sheaf.mcp("get_record_image", id="town:1")
    assert (image["kind"], image["width"]) == ("reference_image", 600)
    assert [path.read_bytes() for path in cached_files(sheaf) if path.suffix == ".jpg"] == [data]


def test_a_download_that_was_killed_leaves_nothing_behind(sheaf, library):
    paper, begun = library.deposit("Courier", data := bulky("herring")), threading.Event()

    def stalling():
        yield data[:100_000]
        begun.set()
        library.closing.wait()

    library.fail(lambda request: request.path == paper.path, Response(stalling()), times=1)
    harvest = sheaf.spawn("harvest")
    assert begun.wait(120)
    harvest.kill()
    harvest.wait()

    sheaf("harvest")
    assert [path.read_bytes() for path in cached_files(sheaf)] == [data]


def test_too_many_fetches_at_once_are_refused(sheaf, library, monkeypatch):
    monkeypatch.setattr("serve.documents.desk._fetches", threading.Semaphore(1))
    sheaf.configure(files="on-demand")
    slow, other = (library.deposit(word, [word]) for word in ("slow", "other"))
    sheaf("harvest")
    slow_id, other_id = (only_file(sheaf, record)["id"] for record in (slow, other))
    refusals = []

    def meanwhile(request):
        refusals.append(sheaf.mcp.error("download_file", file_id=other_id))
        return library.answer(request)

    library.fail(lambda request: request.path == slow.path, meanwhile)
    assert sheaf.mcp("download_file", file_id=slow_id)["cached"]
    assert "Try again in 10 s" in refusals[0]
    assert sheaf.mcp("download_file", file_id=other_id)["cached"]
