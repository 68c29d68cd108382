"""A takedown removes exactly the record that was meant, and says what still shows."""

import pytest

from index.records import AuthorityLink, Item, Record

AID = "https://town.example/aid"


@pytest.fixture
def finding_aid(sheaf):
    parts = [Record(f"aid~{n}", f"File {n}", f"{AID}#c{n}", parent="aid") for n in (1, 2)]
    sheaf.store(Item(Record("aid", "Fonds", AID), "1", parts))


def test_repeating_a_components_takedown_leaves_its_finding_aid(sheaf, finding_aid):
    sheaf("withdraw", f"{AID}#c1")
    for again in (f"{AID}#c1", "town:aid~1"):
        assert "town:aid~1 was already withdrawn" in sheaf("withdraw", again).stdout
    assert sheaf.held() == {"town:aid", "town:aid~2"}


def test_a_mistyped_component_is_not_taken_for_its_finding_aid(sheaf, finding_aid):
    assert "town:aid," in sheaf("withdraw", f"{AID}#c9", code=2).stderr
    assert len(sheaf.held()) == 3
    sheaf("withdraw", AID)
    assert sheaf.held() == set()


def test_a_place_on_a_records_own_page_still_names_it(sheaf):
    sheaf.store(Record("1", "Letter", "https://town.example/1"))
    sheaf("withdraw", "https://town.example/1#files")
    assert sheaf.held() == set()


def test_a_record_that_two_catalogues_hold_is_not_half_withdrawn_in_silence(sheaf):
    for name in ("town", "county"):
        paper = Record("1", "Paper", f"https://{name}.example/1", identifiers=["10.1234/paper"])
        sheaf.store(paper, catalogue=name)
    refusal = sheaf("withdraw", "https://doi.org/10.1234/paper", code=2).stderr
    assert "town:1, county:1" in refusal
    assert "still served: county:1" in sheaf("withdraw", "town:1").stdout
    assert sheaf.held() == {"county:1"}


def test_withdrawing_a_person_says_how_many_records_still_name_them(sheaf):
    letter = Record("1", "Letter", authorities=[AuthorityLink("ann", "Bell, Ann")])
    sheaf.store(letter, Record("ann", "Bell, Ann", entity="person"))
    assert "still in 1 record." in sheaf("withdraw", "town:ann").stdout
