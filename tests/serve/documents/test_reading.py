import pytest

from index.records import Record
from tests.render.pdfs import text_pdf
from tests.upstreams.library import only_file, pages_with


def lines(page, count=60):
    return "\n".join(f"page{page} line{line} of the harbour ledger" for line in range(count))


def test_text_is_paged_whole_and_in_order(sheaf, library):
    texts = [lines(page, 15) for page in range(1, 61)]
    ledger = library.deposit("Ledger", texts, description="Dues received")
    sheaf("harvest")

    read, cursor = [], None
    while True:
        result = sheaf.mcp.result("get_record_text", id=ledger.id, cursor=cursor)
        assert len(result.structured_content["pages"]) < 60
        read += [page["text"] for page in result.structured_content["pages"]]
        if not (cursor := result.structured_content["next_cursor"]):
            break
    assert read == texts
    assert sheaf.mcp("get_record_text", id=ledger.id, page=19)["pages"][0]["text"] == texts[18]
    assert "pages 1 to 60" in sheaf.mcp.error("get_record_text", id=ledger.id, page=61)
    assert pages_with(sheaf, "page60") == [(ledger.id, 60)]

    parts, next_id = [], ledger.id
    while next_id:
        fetched = sheaf.mcp("fetch", id=next_id)
        parts.append(fetched["text"])
        next_id = fetched["metadata"].get("next_id")
    assert "Dues received" in parts[0] and len(parts) > 1 and max(map(len, parts)) < 20_000
    assert all("".join(parts).count(text) == 1 for text in texts)


@pytest.mark.parametrize("word", ["ledger ", "ივერია\n", "港"])
def test_one_long_text_is_cut_to_fit_and_loses_nothing(sheaf, word):
    sheaf.store(Record("1", "Diary", text=(text := word * 9000)))
    pieces, cursor = [], None
    while cursor or not pieces:
        answer = sheaf.mcp("get_record_text", id="town:1", cursor=cursor)
        pieces.append(answer["pages"][0]["text"])
        cursor = answer["next_cursor"]
    assert "".join(pieces) == text
    assert max(len(piece.encode()) for piece in pieces) < 20_000


def test_page_search_narrows_sorts_and_pages(sheaf, library):
    labels = "/PageLabels<</Nums[0<</S/r>>]>>"
    late = library.deposit(
        "Late", text_pdf(["herring", "Salt HERRING"], catalog=labels), date="1901"
    )
    early = library.deposit("Early", ["coal", "herring and salt"], date="1874-03-01")
    sheaf("harvest")

    in_order = [(early.id, 2), (late.id, 1), (late.id, 2)]
    assert pages_with(sheaf, "herring", sort="oldest") == in_order
    assert pages_with(sheaf, "herring", sort="oldest", limit=1, cursor="1") == in_order[1:2]
    assert pages_with(sheaf, "herring", within=early.id) == in_order[:1]
    assert pages_with(sheaf, "herrlng~", file_id=only_file(sheaf, early)["id"]) == in_order[:1]
    assert pages_with(sheaf, "salt", from_year=1900) == in_order[2:]
    assert pages_with(sheaf, "coal herring") == []
    (hit,) = sheaf.mcp("search_pages", query='"salt herring"')["hits"]
    assert (hit["label"], hit["snippet"], hit["highlights"]) == ("ii", "Salt HERRING", [[0, 12]])
    assert hit["url"] == f"{library.origin}{late.path}#page=2"
    assert sheaf.json("pages", '"salt herring"')["hits"] == [hit]


def test_a_lost_page_index_is_rebuilt(sheaf, library):
    paper = library.deposit("Courier", ["herring"])
    sheaf("harvest")
    (sheaf.home / "search/pages/state.json").write_text("damaged")
    assert pages_with(sheaf, "herring") == [(paper.id, 1)]
    sheaf("reindex")
    assert pages_with(sheaf, "herring") == [(paper.id, 1)]
