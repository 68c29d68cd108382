"""A query that finds nothing is retried, and the answer says so."""

import pytest

from index.errors import UsageError
from index.reading.search import matching_entries, search_records
from index.records import Record

pytestmark = pytest.mark.both_engines


@pytest.fixture
def search(sheaf):
    sheaf.store(
        Record("dues", "Harbour dues at Leith", date="1914"),
        Record("form", "Customs form for Leith"),
        Record("letter", "Letter from Aberdeen"),
        Record("photos", "Photographs of the dredger", types=["Image"]),
    )

    def search(query, **arguments):
        results = search_records(sheaf.mirror, query, **arguments)
        return results.relaxed, [hit.id[5:] for hit in results.hits], results.spellings

    return search


def test_a_typo_is_respelt_and_the_answer_says_so(sheaf, search):
    assert search("harbuor dues") == ("near_spellings", ["dues"], {"harbuor": ["harbour"]})
    results = search_records(sheaf.mirror, "harbuor dues")
    assert "harbour for harbuor" in results.note
    assert results.hits[0].title_highlights == [(0, 7), (8, 12)]


def test_a_long_word_may_have_two_slips(search):
    assert search("fotographs") == ("near_spellings", ["photos"], {"fotographs": ["photographs"]})


def test_a_typo_that_makes_another_word_is_respelt(search):
    assert search("letter form aberdeen") == ("near_spellings", ["letter"], {"form": ["from"]})


def test_fewer_words_are_tried_last_and_keep_as_many_as_they_can(sheaf, search):
    assert search("what are the harbour dues of Leith in winter") == ("fewer_words", ["dues"], {})
    assert search("harbuor dues xylophone") == ("fewer_words", ["dues"], {"harbuor": ["harbour"]})
    assert "fewer words" in search_records(sheaf.mirror, "harbour xylophone").note


def test_loosening_never_changes_the_question(search):
    nothing = (None, [], {})
    assert search("1915") == search('"harbuor dues"') == search("the xylophone") == nothing
    assert search("leith xylophone zebra quagga") == nothing
    assert search("harbuor", filters={"type": "Image"}) == search("harbuor NOT leith") == nothing


def test_a_query_that_finds_something_is_left_alone(search):
    assert search("form") == (None, ["form"], {})


def test_an_export_is_loosened_only_on_request(sheaf, search):
    assert list(matching_entries(sheaf.mirror, "harbuor")) == []
    assert [e.id for e in matching_entries(sheaf.mirror, "harbuor", relax=True)] == ["town:dues"]


def test_an_empty_answer_says_what_the_mirror_covers(sheaf):
    assert "mirror is empty" in search_records(sheaf.mirror, "xylophone").note
    sheaf.store(Record("a", "Minutes"), Record("b", "Maps"))
    assert "Town (town: 2 records" in search_records(sheaf.mirror, "xylophone").note


def test_years_that_no_record_spells_are_matched_against_dates(sheaf, search):
    for query in ("leith 1910-1920", "leith 1912-18", "leith 1913/5"):
        assert search(query)[:2] == ("dates", ["dues"]), query
    assert search("lieth 1910-1920") == ("near_spellings", ["dues"], {"lieth": ["leith"]})
    assert "dates cover 1912-18" in search_records(sheaf.mirror, "leith 1912-18").note


def test_a_range_of_dates_is_never_loosened(search):
    for query in ("date:1600-1650", "leith date:1600-1650", "leith zzzzzz date:1600-1650"):
        assert search(query)[:2] == (None, []), query


def test_a_word_that_was_typed_as_two_is_joined(sheaf, search):
    sheaf.store(Record("will", "Will of Ann McDonald"))
    assert search("ann Mc Donald") == ("near_spellings", ["will"], {"mc donald": ["mcdonald"]})


def test_a_question_loses_its_small_words_rather_than_having_several_real_words_respelt(
    sheaf, search
):
    sheaf.store(Record("near", "That mid harbour dies"), Record("what", "What did he say?"))
    assert search("what did harbour dues") == ("fewer_words", ["dues"], {})


def test_a_telling_word_is_kept_though_it_is_a_small_one_in_another_language(sheaf, search):
    sheaf.store(Record("war", "War memorial"), Record("other", "Memorial to a dog"))
    assert search("war memorial xylophone") == ("fewer_words", ["war"], {})


def test_the_note_says_how_the_query_was_read(sheaf, search):
    def note(query, **arguments):
        return search_records(sheaf.mirror, query, **arguments).note or ""

    assert "leaving out: the, xylophone." in note("the harbour xylophone")
    assert "only 2 of the 3 words" in note("harbour dues aberdeen")
    assert "Without the filters, it has 2 matches." in note("leith", filters={"type": "Image"})
    assert "undated" in note("aberdeen", from_year=1900)
    assert "it is OR" in note("leith or aberdeen")
    assert "start of a word" in note("*leith")
    assert note("leith OR aberdeen") == note("leith", from_year=1900) == ""


def test_a_filter_that_is_nearly_right_gets_the_values_that_hold_its_words(sheaf):
    sheaf.store(*(Record(f"n{n}", "Map", creators=[f"Bell {n // 2}"]) for n in range(60)))
    sheaf.store(Record("reid", "Diary", creators=["Reid, Anne, 1850-1921", "Reid, John"]))
    with pytest.raises(UsageError, match=r"hold its words: Reid, Anne, 1850-1921\.$"):
        search_records(sheaf.mirror, filters={"creator": "Anne Reid"})
