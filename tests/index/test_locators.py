import pytest

from index.errors import NotFoundError
from index.locators import locator
from index.records import Record

SAME = [
    ("https://doi.org/10.1234/Ab.C", "10.1234/ab.c"),
    ("http://dx.doi.org/10.1234/a%2Fb", "DOI: 10.1234/a/b"),
    ("http://hdl.handle.net/1813/42", "hdl:1813/42"),
    ("http://hdl.handle.net/1813/42", "1813/42"),
    ("http://hdl.handle.net/20.500.1/42", "https://a.example/jspui/handle/20.500.1/42?mode=full"),
    ("https://www.a.example/records/x-1", "<http://A.example:80/records/x-1/>"),
    ("https://a.example/records/x-1", "a.example/records/x-1?utm_source=mail"),
    ("https://a.example/index.php/café", "https://a.example/index.php/caf%C3%A9?sf_culture=fr"),
    ("http://127.0.0.1:8000/r/1", "127.0.0.1:8000/r/1"),
    ("URN:NBN:fi-fe2020", "urn:nbn:fi-fe2020"),
]
DIFFERENT = [
    ("https://a.example/view?id=1", "https://a.example/view?id=2"),
    ("https://a.example/x", "https://b.example/x"),
    ("https://a.example/x#c1", "https://a.example/x#c2"),
    ("http://10.0.0.1/x", "hdl:10.0.0.1/x"),
]


@pytest.mark.parametrize(("held", "typed"), SAME)
def test_spellings_of_one_address_meet(held, typed):
    assert locator(held) == locator(typed) is not None


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_different_addresses_stay_apart(one, other):
    assert locator(one) != locator(other)


@pytest.mark.parametrize("text", ["", "harbour dues", "MS 12/4-b", "town:12"])
def test_other_text_is_no_address(text):
    assert locator(text) is None


def test_a_record_is_found_by_any_of_its_addresses(sheaf):
    sheaf.store(
        Record("a", "A", "https://a.example/handle/123456789/7", identifiers=["doi:10.1234/A"]),
        Record("b", "B", "https://b.example/handle/123456789/7"),
        Record("c", "C", "https://c.example/c", identifiers=["1920/21"]),
    )
    assert sheaf.mirror.find("https://doi.org/10.1234/a").id == "town:a"
    assert sheaf.mirror.find("123456789/7").id == "town:a"
    assert sheaf.mirror.find("b.example/handle/123456789/7").id == "town:b"
    assert sheaf.mirror.find("https://c.example/c#top").id == "town:c"
    with pytest.raises(NotFoundError):
        sheaf.mirror.find("https://c.example/handle/123456789/7")
