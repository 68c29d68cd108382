"""Search from the command line and from an assistant."""

import pytest

from index.records import AuthorityLink, Record


@pytest.fixture(autouse=True)
def stored(sheaf):
    reid = AuthorityLink("reid", "Reid, Anne", "person")
    sheaf.store(
        Record(
            "reid", "Reid, Anne", entity="person", other_titles=["Annie Réid"], date="1850-1920"
        ),
        Record("board", "Harbour Board", "https://town.example/board", level="fonds"),
        Record(
            "dues",
            "Harbour \x1b[31mdues",
            "https://town.example/dues",
            parent="board",
            date="1890",
            creators=["Reid, Anne"],
            languages=["eng"],
            descriptions=["What ships paid."],
            authorities=[reid, AuthorityLink("leith", "Leith", "place", has_page=False)],
        ),
    )


def test_the_command_prints_hits_as_plain_text(sheaf):
    printed = sheaf("search", "ships", "paid", "--facet", "language,decade").stdout
    assert printed.splitlines() == [
        "1 record",
        "",
        "Harbour [31mdues",
        "  in Harbour Board",
        "  Reid, Anne · 1890",
        "  What ships paid.",
        "  town:dues  https://town.example/dues",
        "",
        "language",
        "          1  English",
        "",
        "decade",
        "          1  1890s",
    ]


def test_the_command_and_the_tool_give_one_answer(sheaf):
    options = ["--within", "town:board", "--filter", "language=English", "--to-year", "1900"]
    answer = sheaf.json("search", "harbour", *options, "--facet", "language")
    assert answer == sheaf.mcp(
        "search_records",
        query="harbour",
        within="town:board",
        filters={"language": ["English"]},
        to_year=1900,
        facets=["language"],
    )
    assert [hit["id"] for hit in answer["hits"]] == ["town:dues"]
    assert answer["facets"] == {"language": [{"value": "en", "count": 1, "name": "English"}]}


def test_wrong_usage_gets_one_line(sheaf):
    assert "FACET=VALUE" in sheaf("search", "--filter", "language", code=2).stderr
    assert "values are: en" in sheaf.mcp.error("search_records", filters={"language": "fr"})
    assert "--authorities" in sheaf("search", "--authorities", "--to-year", "1900", code=2).stderr


def test_authorities_and_records_are_searched_apart(sheaf):
    def ids(tool, **arguments):
        return [hit["id"] for hit in sheaf.mcp(tool, **arguments)["hits"]]

    assert ids("search_records", query="reid") == ["town:dues"]
    assert ids("search_authorities") == ["town:leith", "town:reid"]
    assert ids("search_authorities", type="place") == ["town:leith"]
    [hit] = sheaf.mcp("search_authorities", query="annie reid")["hits"]
    assert (hit["title"], hit["type"], hit["record_count"]) == ("Reid, Anne", "person", 1)
    assert "named by 1 record" in sheaf("search", "--authorities", "reid").stdout


def test_chatgpts_search_gives_links_to_cite(sheaf):
    [link] = sheaf.mcp("search", query="ships")["results"]
    assert (link["id"], link["url"]) == ("town:dues", "https://town.example/dues")
