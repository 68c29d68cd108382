import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.rights import read_rights

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)

LABELS = {
    "http://creativecommons.org/licenses/by/4.0": "CC BY 4.0",
    "https://creativecommons.org/licenses/by/4.0/legalcode": "CC BY 4.0",
    "Creative Commons Attribution 4.0 International": "CC BY 4.0",
    "Attribution 4.0": "CC BY 4.0",
    "cc-by-4.0": "CC BY 4.0",
    "Creative Commons Attribution": "CC BY",
    "Creative Commons Attribution-Noncommercial-Share Alike": "CC BY-NC-SA",
    "Creative Commons Attribution Non Commercial No Derivatives 4.0": "CC BY-NC-ND 4.0",
    "Attribution-NonCommercial-NoDerivs 3.0 United States": "CC BY-NC-ND 3.0",
    "Creative Commons Attribution – Non-Commercial – Share Alike 2.5": "CC BY-NC-SA 2.5",
    "CC BY-NC-ND": "CC BY-NC-ND",
    "http://creativecommons.org/licenses/by-nc-sa/3.0": "CC BY-NC-SA 3.0",
    "http://creativecommons.org/publicdomain/zero/1.0/": "CC0",
    "Creative Commons Zero v1.0 Universal": "CC0",
    "Public Domain": "Public domain",
    "Public domain. Illinois state government document.": "Public domain",
    "https://creativecommons.org/publicdomain/mark/1.0/": "Public domain",
    "info:eu-repo/semantics/openAccess": "Open access",
    "openAccess": "Open access",
    "open": "Open access",
    "The collection is open for research.": "Open access",
    "info:eu-repo/semantics/restrictedAccess": "Restricted access",
    "info:eu-repo/semantics/embargoedAccess": "Embargoed",
    "All Rights Reserved": "In copyright",
    "Tous droits réservés": "In copyright",
    "Tous droits re\u0301serve\u0301s": "In copyright",
    "© The Author(s) 2014": "In copyright",
    "Copyright 1945, King Features Syndicate, Inc.": "In copyright",
    "http://rightsstatements.org/vocab/InC-EDU/1.0/": "In copyright",
    "http://rightsstatements.org/vocab/NKC/1.0/": "No known copyright",
    "Copyright not evaluated": "Copyright undetermined",
}

UNKNOWN = [
    *["default", "None stated", "PAN Biblioteka Kórnicka", "", "Attribution", "Open University"],
    "Metadata may be used without restrictions",
    "Metadata is released under CC0",
    "Not in the public domain",
    "Some items are in the public domain",
    "Public domain status has not been determined",
    "This item is not covered by the CC BY 4.0 licence",
    "Use with attribution, non-commercial only",
    "No copyright notice found with item.",
]


@pytest.mark.parametrize(("text", "label"), LABELS.items())
def test_a_statement_reads_as_its_label(text, label):
    assert read_rights([text]) == (label,)


@pytest.mark.parametrize("text", UNKNOWN)
def test_what_is_unknown_is_never_taken_for_open(text):
    assert read_rights([text]) == ()


def test_a_licence_replaces_in_copyright_and_its_own_unversioned_name():
    values = ["© The Author(s) 2014", "CC BY", "openAccess", "Attribution 4.0"]
    assert read_rights(values) == ("Open access", "CC BY 4.0")


def test_access_is_no_licence():
    assert read_rights(["open", "All Rights Reserved"]) == ("Open access", "In copyright")


def test_a_licence_that_is_not_fully_understood_is_not_read_as_a_looser_one():
    values = ["Creative Commons Attribution", "https://creativecommons.org/licenses/by-nc/4.0/"]
    assert read_rights(values) == ("CC BY-NC 4.0",)


@SEEDED
@given(
    st.sampled_from(["by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd"]),
    st.sampled_from(["1.0", "2.0", "2.5", "3.0", "4.0"]),
    st.sampled_from(["", "/", "/deed.fr", "/nl/legalcode"]),
)
def test_a_licence_reads_the_same_by_address_and_by_label(kind, version, tail):
    label = f"CC {kind.upper()} {version}"
    address = f"https://creativecommons.org/licenses/{kind}/{version}{tail}"
    assert read_rights([address]) == read_rights([label]) == (label,)


@SEEDED
@given(st.lists(st.sampled_from([*LABELS, *UNKNOWN]) | st.text(), max_size=5))
def test_the_order_of_values_does_not_change_the_labels(values):
    assert sorted(read_rights(values)) == sorted(read_rights(values[::-1]))
