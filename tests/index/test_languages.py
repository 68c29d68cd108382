import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from iso639 import iter_langs

from index.languages import language_name, read_languages, three_letter_code

ENGLISH = ["en", "EN", "eng", "Eng", "en_US", "en-US", "English", "English.", " english\n"]
ENGLISH += ["English, Latin script", "http://id.loc.gov/vocabulary/iso639-1/en", "en-Latn-GB"]
ENGLISH += ["English (United States)", "Collection material in English"]

READINGS = {
    **dict.fromkeys(ENGLISH, ("en",)),
    "fre": ("fr",),
    "fra": ("fr",),
    "Français": ("fr",),
    "ger": ("de",),
    "dut": ("nl",),
    "chi": ("zh",),
    "gre": ("el",),
    "Greek": ("el",),
    "Greek, Modern (1453-)": ("el",),
    "grc": ("grc",),
    "iw": ("he",),
    "eng, fre": ("en", "fr"),
    "eng; spa": ("en", "es"),
    "English; Spanish": ("en", "es"),
    "en fr": ("en", "fr"),
    "eng; Cajun French; , and Spanish": ("en", "frc", "es"),
    "Ga; Lao": ("gaa", "lo"),
    "Recordings in Pennsylvania German; some are in English.": ("pdc", "en"),
    "se": ("se",),
    **dict.fromkeys(["other", "Multiple", "und", "mul", "Latn", "zxx", "N/A", ""], ()),
    "http://id.loc.gov/vocabulary/iso639-2/und": (),
    "Finish": ("Finish",),
    "GE": ("GE",),
    "Occitan (post 1500)": ("oc",),
    "Mon-Khmer": ("Mon-Khmer",),
    "no data": ("no data",),
}


@pytest.mark.parametrize(("text", "codes"), READINGS.items())
def test_languages_read_as_codes_and_are_never_guessed(text, codes):
    assert read_languages([text]) == codes


def test_each_language_comes_once_in_the_order_given():
    assert read_languages(["fre", "English", "fr", "und"]) == ("fr", "en")
    assert read_languages([]) == ()


@pytest.mark.parametrize(
    ("code", "name", "three_letters"),
    [
        ("se", "Northern Sami", "sme"),
        ("de", "German", "deu"),
        ("el", "Greek", "ell"),
        ("sw", "Swahili", "swa"),
        ("grc", "Ancient Greek", "grc"),
        ("Finish", "Finish", None),
        ("GE", "GE", None),
    ],
)
def test_codes_have_names(code, name, three_letters):
    assert (language_name(code), three_letter_code(code)) == (name, three_letters)


def test_every_major_language_reads_the_same_by_each_code_and_by_its_shown_name():
    for language in iter_langs():
        if language.pt1:
            spellings = [language.pt1, language.pt2b, language.pt3, language_name(language.pt1)]
            assert read_languages(spellings) == (language.pt1,)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.text("enfrGE ,;-_./()é") | st.sampled_from(list(READINGS)), max_size=4))
def test_any_values_give_distinct_tidy_readings(values):
    codes = read_languages(values)
    assert len(set(codes)) == len(codes)
    assert all(code and code == code.strip() for code in codes)


def test_common_languages_need_no_tables():
    program = """
import sys
from index.languages import language_name, read_languages
assert list(map(language_name, read_languages(["en_US", "ger; French"])))[2] == "French"
assert "iso639" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
