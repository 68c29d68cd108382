import pytest
from sqlalchemy import update

from index.files.tables import files
from index.search.folder import Folder
from index.store.private import set_aside
from index.store.writer import writing
from tests.render.pdfs import text_pdf
from tests.upstreams.library import SIGN_IN, cached_files, only_file, pages_with
from tests.upstreams.server import Response

TOOLS = {
    "download_file": {},
    "inspect_pdf": {},
    "render_pdf_pages": {"pages": [1]},
    "render_pdf_page_tiles": {"page": 1},
    "get_render_manifest": {},
}


@pytest.fixture
def secret(sheaf, library):
    """A harvested record whose file has been read, rendered and searched."""
    record = library.deposit("Minutes", ["Informant zanzibar"], name="quokka.pdf", linked=False)
    library.fill(3)
    sheaf("harvest")
    record.file_id = only_file(sheaf, record)["id"]
    sheaf.mcp("render_pdf_page_tiles", file_id=record.file_id, page=1, region=[0, 0, 99, 99])
    assert pages_with(sheaf, "zanzibar")
    return record


def assert_gone(sheaf, record):
    assert pages_with(sheaf, "zanzibar") == []
    assert sheaf.mcp("search_records", query="zanzibar")["total"] == 0
    for tool, arguments in TOOLS.items():
        hidden = sheaf.mcp.error(tool, file_id=record.file_id, **arguments)
        missing = sheaf.mcp.error(tool, file_id="file_0", **arguments)
        assert hidden.replace(record.file_id, "file_0") == missing
    assert cached_files(sheaf) == []
    held = sheaf.public_bytes()
    assert b"zanzibar" not in held and b"quokka" not in held


@pytest.mark.parametrize(
    "answer",
    [Response("", 403), Response("", 404), SIGN_IN, Response("", 302, {"Location": "/login"})],
    ids=["403", "404", "sign-in", "redirect"],
)
def test_a_file_closed_without_notice_leaves_in_one_harvest(sheaf, library, secret, answer):
    library.pages |= {secret.path: answer, "/login": SIGN_IN}
    sheaf("harvest")
    assert_gone(sheaf, secret)
    assert sheaf.mcp("list_files", id=secret.id)["files"] == []


def test_a_hidden_record_takes_its_file_though_that_still_answers(sheaf, library, secret):
    library.hide(secret)
    sheaf("harvest")
    assert_gone(sheaf, secret)


@pytest.mark.parametrize("command", ["withdraw", "remove"])
def test_the_operator_takes_files_down_at_once(sheaf, secret, command):
    sheaf(command, *([secret.id] if command == "withdraw" else ["town", "--yes"]))
    assert_gone(sheaf, secret)


@pytest.mark.both_stores
def test_a_file_leaves_when_its_landing_page_drops_it(sheaf, library, secret):
    library.pages["/item/1"] = Response("<html>Minutes</html>")
    library.edit(secret, description="Closed")
    sheaf("harvest")
    assert_gone(sheaf, secret)


def test_a_redacted_file_replaces_the_old_one(sheaf, library, secret):
    library.serve(secret.path, ["Informant withheld"])
    sheaf("harvest")
    assert pages_with(sheaf, "withheld") == [(secret.id, 1)]
    assert b"zanzibar" not in sheaf.public_bytes()


@pytest.mark.both_stores
def test_a_closed_file_returns_when_its_embargo_ends(sheaf, library, secret):
    opened, library.pages[secret.path] = library.pages[secret.path], SIGN_IN
    sheaf("harvest")
    sheaf("harvest", "--full")
    assert_gone(sheaf, secret)
    library.pages[secret.path] = opened
    sheaf("harvest")
    assert pages_with(sheaf, "zanzibar") == [(secret.id, 1)]


@pytest.mark.parametrize(
    "answer", [Response("", 503), Response("<title>Just a moment...</title>", 403)]
)
def test_no_clear_answer_removes_nothing_until_it_lasts_too_long(sheaf, library, secret, answer):
    library.pages[secret.path] = answer
    assert "could not be fetched or checked" in sheaf("harvest", code=1).stderr
    assert pages_with(sheaf, "zanzibar")
    with sheaf.mirror.database.writing() as connection:
        connection.execute(update(files).values(seen_at=files.c.seen_at - 31 * 24 * 3600))
    sheaf("harvest")
    assert_gone(sheaf, secret)


def test_an_audit_fails_on_a_held_file_that_is_closed(sheaf, library, secret):
    sheaf("audit", "--all")
    library.pages[secret.path] = SIGN_IN
    sheaf("audit", "--all", code=1)


def test_a_file_stays_while_another_public_record_holds_it(sheaf, library):
    first, second = (library.deposit(title, ["herring"]) for title in ("First", "Second"))
    sheaf("harvest")
    assert len(cached_files(sheaf)) == 1
    library.hide(first)
    sheaf("harvest")
    assert pages_with(sheaf, "herring") == [(second.id, 1)]
    assert only_file(sheaf, second)["cached"]


def test_an_index_that_lags_counts_no_page_that_has_left(sheaf, library, secret):
    with Folder(sheaf.home / "search" / "pages").lock(wait=True):
        with writing(sheaf.mirror.database, "town") as writer:
            writer.remove([secret.id])
        assert sheaf.mcp("search_pages", query="zanzibar")["total"] == 0


@pytest.fixture
def vanished(sheaf, library):
    """Two records with files, set aside with many others."""
    library.page_size = 100
    papers = [
        library.deposit("Linked", text_pdf(["herring"])),
        library.deposit("On its page", ["herring salted"], linked=False),
    ]
    everything = [*papers, *library.fill(60)]
    sheaf("harvest")
    library.hide(*everything)
    sheaf("harvest", code=1)
    assert pages_with(sheaf, "herring") == []
    assert len(cached_files(sheaf)) == 2
    return everything


@pytest.mark.both_stores
def test_records_set_aside_return_without_a_download(sheaf, library, vanished):
    for record in vanished:
        record.state = "public"
    library.requests.clear()
    sheaf("harvest")
    assert sorted(pages_with(sheaf, "herring")) == [(record.id, 1) for record in vanished[:2]]
    assert library.downloads() == []


def test_files_set_aside_go_after_seven_days(sheaf, vanished):
    with sheaf.mirror.private.writing() as connection:
        connection.execute(update(set_aside).values(expires_at=0))
    sheaf("harvest", code=None)
    assert cached_files(sheaf) == []


def test_many_files_are_rechecked_in_turn_unless_the_run_is_full(sheaf, library, monkeypatch):
    monkeypatch.setattr("harvest.catalogue.Catalogue.nightly_rechecks", 2)
    paths = [library.deposit(f"Paper {number}", ["herring"]).path for number in range(4)]
    sheaf("harvest")
    nights = []
    for options in ([], [], ["--full"]):
        library.requests.clear()
        sheaf("harvest", *options)
        nights.append(sorted(library.besides_oai()))
    assert len(nights[0]) == 2
    assert sorted(nights[0] + nights[1]) == nights[2] == paths


def test_a_refusal_that_quotes_a_title_is_no_maintenance_notice(sheaf, library, secret):
    refusal = "<html><title>Restricted: Road maintenance, a challenge</title></html>"
    library.pages[secret.path] = Response(refusal, 403)
    sheaf("harvest")
    assert pages_with(sheaf, "zanzibar") == []


def test_a_file_that_its_page_no_longer_links_leaves_though_it_downloads(sheaf, library, secret):
    library.pages["/item/1"] = Response("<html>No file here</html>")
    sheaf("harvest")
    assert_gone(sheaf, secret)


@pytest.mark.parametrize("first_answer", [Response("<html/>"), Response("<html/>", 403)])
def test_a_file_that_a_page_gains_is_found(sheaf, library, first_answer):
    record = library.deposit("Thesis", ["herring"], linked=False)
    linking, library.pages["/item/1"] = library.pages["/item/1"], first_answer
    sheaf("harvest")
    library.pages["/item/1"] = linking
    if first_answer.status == 200:
        library.edit(record)
    sheaf("harvest")
    assert pages_with(sheaf, "herring") == [(record.id, 1)]


def test_a_file_redacted_far_from_its_start_is_noticed_without_validators(sheaf, library):
    record = library.deposit("Minutes", ["x"])
    for word in ("zanzibar", "redacted"):
        body = b" " * 1000 + text_pdf([f"page {n} " * 40 for n in range(200)] + [word])
        library.faults.clear()
        library.fail(lambda r: r.path == record.path, lambda _, b=body: Response(iter([b])))
        library.edit(record)
        sheaf("harvest")
        assert pages_with(sheaf, "zanzibar OR redacted") == pages_with(sheaf, word) != []
