"""Catalogues spell things one way, and people type them another."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.query.tree import Phrase
from index.reading.search import search_records
from index.records import Record
from index.text.folding import fold, words
from index.text.snippets import Highlighter

pytestmark = pytest.mark.both_engines

# What the catalogue wrote, what is typed, and the part that must be highlighted.
SPELLINGS = [
    ("Le Café de Flore", "CAFE", "Café"),
    ("Un re\u0301sume\u0301 bref", "résumé", "re\u0301sume\u0301"),
    ("Plan miasta Łódź", "lodz", "Łódź"),
    ("Kart over Tromsø", "tromso", "Tromsø"),
    ("Die große Straße am Hafen", "strasse", "Straße"),
    ("Diyarbakır surları", "DIYARBAKIR", "Diyarbakır"),
    ("İzmir limanı", "izmir", "İzmir"),
    ("Новогодняя ёлка", "ЕЛКА", "ёлка"),
    ("Старый хлѣбъ", "хлебъ", "хлѣбъ"),
    ("The oﬃce of the Encyclopædia", "encyclopaedia", "Encyclopædia"),
    ("A ﬁne ſhipwreck", "shipwreck", "ſhipwreck"),
    ("Letters of O’Brien", "o'brien", "O’Brien"),
    ("Notes by O'Neill", "oneill", "O'Neill"),
    ("Tafsīr al-Qurʼān", "quran", "Qurʼān"),
    ("Essai sur l’électricité", "electricite", "électricité"),
    ("Ὁ λόγος τῆς πόλεως", "ΛΟΓΟΣ", "λόγος"),
    ("Ἡ ᾠδή", "ωδη", "ᾠδή"),
    ("سيرة مُحَمَّد", "محمد", "مُحَمَّد"),
    ("رسائل أحمد", "احمد", "أحمد"),
    ("سنة ١٩٥٥", "1955", "١٩٥٥"),
    ("ברכת שָׁלוֹם", "שלום", "שָׁלוֹם"),
    ("გაზეთი ᲘᲕᲔᲠᲘᲐ", "ივერია", "ᲘᲕᲔᲠᲘᲐ"),
    ("ႼႨႢႬႨ", "წიგნი", "ႼႨႢႬႨ"),
    ("ⴑⴀⴞⴀⴐⴄⴁⴀ", "სახარება", "ⴑⴀⴞⴀⴐⴄⴁⴀ"),
    ("大唐開元釋教廣品歷章", "釋教", "釋教"),
    ("東京のｶﾞｲﾄﾞブック", "ガイド", "ｶﾞｲﾄﾞ"),
    ("ประวัติศาสตร์กรุงเทพมหานคร", "กรุงเทพ", "กรุงเทพ"),
    ("서울의 역사", "서울", "서울"),
    ("भारत का इतिहास", "इतिहास", "इतिहास"),
    ("A light\u00adhouse", "lighthouse", "light\u00adhouse"),
    ("Kodak™ film", "kodak", "Kodak"),
]


def test_text_is_found_as_typed_and_highlighted_as_written(sheaf):
    sheaf.store(
        *(
            Record(str(n), written, descriptions=[f"Maß … {'word ' * 60}{written}. The end."])
            for n, (written, _, _) in enumerate(SPELLINGS)
        )
    )
    for written, typed, marked in SPELLINGS:
        results = search_records(sheaf.mirror, typed)
        assert (results.relaxed, [hit.title for hit in results.hits]) == (None, [written]), typed
        hit = results.hits[0]
        assert [hit.title[a:b] for a, b in hit.title_highlights] == [marked]
        assert [hit.snippet[a:b] for a, b in hit.highlights] == [marked]


def test_letters_that_change_the_word_are_kept_apart(sheaf, find):
    sheaf.store(Record("key", "かぎ"), Record("work", "काम"), Record("order", "教釋"))
    assert find("かぎ") == ["key"]
    assert find("かき") == find("कम") == find("釋教") == []


# A language, what the catalogue wrote, and another form of it.
FORMS = [
    ("tr", "Ağaçlar", "ağaç"),
    ("eng", "cities", "city"),
    ("", "dredging", "dredged"),
    ("German", "Häuser", "Haus"),
    ("fr", "chevaux", "cheval"),
    ("es", "informaciones", "información"),
    ("pt", "navios", "navio"),
    ("it", "porti", "porto"),
    ("sv", "flickorna", "flicka"),
    ("fi", "kirjastossa", "kirjasto"),
    ("tr", "kitapları", "kitap"),
    ("ru", "нового", "новый"),
    ("ar", "والمدرسة", "مدرسة"),
    ("ar", "القرآن", "قران"),
    ("ka", "თბილისში", "თბილისი"),
]


def test_a_word_finds_its_other_forms_in_each_language(sheaf):
    sheaf.store(*(Record(form, form, languages=[language]) for language, form, _ in FORMS))
    for _, written, typed in FORMS:
        for query in (typed, f"title:{typed}"):
            results = search_records(sheaf.mirror, query)
            assert (results.relaxed, [hit.title for hit in results.hits]) == (None, [written]), (
                query
            )
            assert results.hits[0].title_highlights == [(0, len(written))]


@pytest.mark.parametrize("commonest", ["en", "de", "fr", "pl"])
def test_stemming_follows_the_language_of_the_record(sheaf, find, commonest):
    sheaf.store(
        *(Record(f"other{n}", "Other", languages=[commonest]) for n in range(5)),
        *(
            Record(language, "Kinder chevaux dredging", languages=[language])
            for language in ("en", "de", "fr", "pl")
        ),
    )
    assert (find("kindern"), find("cheval"), find("dredged")) == (["de"], ["fr"], ["en"])
    assert len(find("kinder")) == 4


def test_a_component_takes_its_language_from_above(sheaf, find):
    sheaf.store(Record("top", "Nachlass", languages=["ger"]), Record("a", "Bücher", parent="top"))
    assert find("Buch") == ["a"]


def test_the_form_that_was_typed_ranks_higher_and_quotes_allow_no_other(sheaf, find):
    sheaf.store(Record("many", "Old harbours of Fife"), Record("one", "Old harbour of Fife"))
    assert find("harbour") == ["one", "many"]
    assert find("harbours") == ["many", "one"]
    assert find('"harbours"') == ["many"]


MIXED = st.text(
    st.sampled_from("aB ß’'é\u0301ﬁİ-1Ж漢がｶﾞ한\u00adًمᲘ½…\n") | st.characters(), max_size=30
)


@given(MIXED)
def test_folding_is_stable_and_blind_to_composition(text):
    assert words(fold(text)) == words(text)
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))


@given(MIXED, MIXED)
def test_a_highlight_lands_on_its_word_whatever_surrounds_it(before, after):
    text = f"{before} Zürich {after}"
    spans = Highlighter(Phrase(("zurich",))).highlights(text)
    assert spans == [(len(before) + 1, len(before) + 7)]
