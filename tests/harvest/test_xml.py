import html.entities
from concurrent.futures import ThreadPoolExecutor
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harvest.errors import BadReplyError, TooLargeError
from harvest.xml import MAX_DEPTH, NotXmlError, parse_xml

OPEN = b'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
NOTICE = b"<br />\n<b>Notice</b>: Undefined index in <b>/srv/oai.php</b> on line <b>7</b><br />\n"


def page(value):
    return DECLARATION + OPEN + b"<value>" + value + b"</value><token>next</token></OAI-PMH>"


def test_a_sound_page_is_not_counted_as_repaired():
    root, repaired = parse_xml(b"\xef\xbb\xbf" + page("Ré <!-- note -->&amp; co".encode()))
    assert (root[0].text, repaired) == ("Ré & co", False)


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        (b"line\x0bbreak", "line break"),
        (b"e\x03n\x00d\xef\xbf\xbf", "end"),
        (b"line&#11;break&#x3;", "line break"),
        (b"&#55349;&#56320; &#xD835;&#xDC00;", "𝐀 𝐀"),
        (b"half &#55349; pair", "half \ufffd pair"),
        (b"&#99999999;", "\ufffd"),
        (b"caf\xe9 \xc3\xa9", "caf\ufffd é"),
        (b"R&D & more &amp; &#38; &#60;", "R&D & more & & <"),
        (b"set=a&from=2020&copy=1", "set=a&from=2020&copy=1"),
        (b"&eacute;&nbsp;&mdash;&LT;", "é\xa0—<"),
        (b"&unknown; &#; &#xZ;", "&unknown; &#; &#xZ;"),
        (b"& <![CDATA[a & b &eacute; &#3;]]>", "& a & b &eacute; &#3;"),
        (b"<!-- <![CDATA[ --> & after", " & after"),
    ],
)
def test_faulty_text_is_kept_and_counted(sent, meant):
    root, repaired = parse_xml(page(sent))
    assert (root[0].text, root[1].text, repaired) == (meant, "next", True)


@pytest.mark.parametrize("before", [b"", b"\r\n\r\n", NOTICE, b"\xef\xbb\xbf\xef\xbb\xbf"])
@pytest.mark.parametrize("after", [NOTICE, b"\x00\x00", b"Execution time: 2s"])
def test_junk_around_the_document_is_dropped(before, after):
    root, repaired = parse_xml(before + page(b"kept") + after)
    assert (root[0].text, repaired) == ("kept", True)


def test_a_repair_keeps_the_declared_encoding():
    data = page(b"caf\xe9 & th\xe9").replace(b"UTF-8", b"ISO-8859-1")
    assert parse_xml(data).root[0].text == "café & thé"


def test_a_well_known_prefix_is_declared_without_overriding_the_page():
    root, _ = parse_xml(page(b'<dc:title/><dc:title xmlns:dc="urn:own"/>'))
    assert [e.tag for e in root[0]] == ["{http://purl.org/dc/elements/1.1/}title", "{urn:own}title"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"error": "gone"}', "not XML"),
        (b"<!DOCTYPE html><html><p>Checking your browser<br>", "web page"),
        (b'<html xmlns="http://www.w3.org/1999/xhtml"><body/></html>', "web page"),
        (b"<html><textarea>" + page(b"an example") + b"</textarea></html>", "web page"),
        (NOTICE, "not well-formed"),
        (page(b"<odd:title/>"), "not well-formed"),
        (page(b"cut")[:-30] + page(b"sent again"), "cut short"),
        (page(b"&").replace(b"UTF-8", b"klingon"), "unknown encoding"),
        (page(b"&").decode().replace("UTF-8", "UTF-16").encode("utf-16"), "not XML"),
    ],
)
def test_what_cannot_be_read_is_refused_in_one_line(data, cause):
    with pytest.raises(NotXmlError, match=cause) as refusal:
        parse_xml(data)
    assert isinstance(refusal.value, BadReplyError)
    assert "\n" not in str(refusal.value)


def test_entities_of_a_dtd_are_never_loaded_or_expanded(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("private words")
    doctype = f'<!DOCTYPE ead [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY a "<b>x</b>">]>'
    root, _ = parse_xml(f"{doctype}<ead>&file; &a;</ead>".encode())
    assert root.text == "&file; &a;"


def test_html_entities_survive_a_dtd_that_is_not_read():
    root, _ = parse_xml(b'<!DOCTYPE ead SYSTEM "ead.dtd"><ead a="&eacute;">&eacute;t&eacute;</ead>')
    assert (root.text, root.get("a")) == ("été", "é")


@pytest.mark.parametrize("fault", [b"", b"&"])
def test_a_record_over_16_mb_is_read_whole(fault):
    assert len(parse_xml(page(b"x" * 17_000_000 + fault)).root[0].text) == 17_000_000 + len(fault)


@pytest.mark.parametrize("padding", [0, 4_000_000])
def test_nesting_is_read_up_to_the_limit_and_refused_beyond(padding):
    def nested(depth):
        return b"<a>" * depth + b"x" * padding + b"</a>" * depth

    assert len(list(parse_xml(nested(MAX_DEPTH)).root.iter())) == MAX_DEPTH
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(TooLargeError, match=f"more than {MAX_DEPTH} deep"):
            parse_xml(nested(depth))


def test_threads_parse_side_by_side():
    def read(number):
        return parse_xml(page(b"%d" % number + b"&" * (number % 2))).root[0].text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(400))) == [f"{n}{'&' * (n % 2)}" for n in range(400)]


def surrogate_references(character):
    units = character.encode("utf-16-be")
    return f"&#x{units[:2].hex()};&#{int.from_bytes(units[2:])};".encode(), character


sound_text = st.text(st.characters(codec="utf-8", categories=["L", "N", "P", "S", "Zs"]))
pieces = st.lists(
    st.one_of(
        sound_text.map(lambda text: (escape(text).encode(), text)),
        st.characters(min_codepoint=0x10000).map(surrogate_references),
        st.sampled_from(sorted(name for name in html.entities.html5 if name.endswith(";"))).map(
            lambda name: (f"&{name}".encode(), html.entities.html5[name])
        ),
        st.sampled_from(
            [
                (b"& ", "& "),
                (b"\x02", ""),
                (b"&#2;", ""),
                (b"\x0c", " "),
                (b"\xff", "\ufffd"),
                (b"<![CDATA[&amp; </OAI-PMH>]]>", "&amp; </OAI-PMH>"),
            ]
        ),
    ),
    max_size=8,
)


@given(pieces, st.sampled_from([b"", NOTICE]))
def test_any_mix_of_faults_gives_the_text_that_was_meant(pieces, junk):
    root, _ = parse_xml(junk + page(b"".join(sent for sent, _ in pieces)) + junk)
    assert (root[0].text or "") == "".join(meant for _, meant in pieces)
    assert root[1].text == "next"


@settings(max_examples=30)
@given(pieces, st.sampled_from([b"", NOTICE]))
def test_a_page_cut_at_any_byte_never_parses(pieces, junk):
    whole = page(b"".join(sent for sent, _ in pieces))
    for end in range(len(whole)):
        with pytest.raises(NotXmlError):
            parse_xml(junk + whole[:end] + junk)


@given(st.binary(max_size=30), st.integers(0, len(page(b"text"))))
def test_stray_bytes_give_a_whole_page_or_a_refusal(stray, place):
    whole = page(b"text")
    try:
        root, _ = parse_xml(whole[:place] + stray + whole[place:])
    except NotXmlError as refusal:
        assert str(refusal).startswith("The reply")
    else:
        assert len(root) == 2
