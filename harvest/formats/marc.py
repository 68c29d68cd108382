"""MARC 21 bibliographic records in MARCXML."""

import re
from typing import NamedTuple

from harvest.formats.draft import Draft
from harvest.formats.elements import select, text_of
from harvest.formats.errors import UnreadFormatError
from harvest.formats.links import file_link, is_pdf_or_image
from harvest.formats.roles import name_field
from harvest.xml import Element
from index.records import Record

MARC = "http://www.loc.gov/MARC21/slim"

# The allow-list: a tag, its field and its public subfields. It has no local note (59X), no
# action note (583), no non-public note ($x), and no donor's address or price (541 $b, $h).
_JOINED = {
    "130": ("other_titles", "anp"),
    "240": ("other_titles", "anp"),
    "242": ("other_titles", "abnp"),
    "245": ("titles", "abknps"),
    "246": ("other_titles", "abnp"),
    "250": ("Edition", "ab"),
    "255": ("Scale", "abc"),
    "300": ("Extent", "3abcefg"),
    "340": ("Medium", "abcde"),
    "351": ("Arrangement", "3ab"),
    "440": ("Series", "anpv"),
    "490": ("Series", "av"),
    "500": ("Note", "3a"),
    "501": ("Note", "a"),
    "502": ("Thesis", "abcd"),
    "504": ("Note", "a"),
    "505": ("Contents", "agrt"),
    "506": ("rights", "3af"),
    "510": ("Referenced by", "ac"),
    "520": ("descriptions", "3ab"),
    "524": ("Citation", "a"),
    "535": ("Location of originals", "3a"),
    "536": ("Funding", "ac"),
    "540": ("rights", "a"),
    "541": ("Source of acquisition", "3acd"),
    "544": ("Related material", "3adn"),
    "545": ("Biographical or historical note", "ab"),
    "546": ("Language note", "3ab"),
    "555": ("Finding aids", "3au"),
    "561": ("Provenance", "3a"),
    "563": ("Binding", "a"),
    "581": ("Publications", "a"),
    "786": ("Source", "atn"),
    "787": ("Relation", "iatn"),
    "830": ("Series", "anpv"),
}
_EACH = {
    "020": ("identifiers", "a"),
    "022": ("ISSN", "a"),
    "024": ("identifiers", "ao"),
    "037": ("identifiers", "a"),
    "041": ("languages", "a"),
    "088": ("identifiers", "a"),
    "336": ("types", "a"),
    "653": ("subjects", "a"),
    "655": ("types", "a"),
}
_NAMES = frozenset({"100", "110", "111", "700", "710", "711", "720"})
_SUBJECTS = frozenset({"600", "610", "611", "630", "647", "648", "650", "651"})
_RECORD_TYPES = {
    **dict.fromkeys("at", "Text"),
    **dict.fromkeys("cd", "Notated music"),
    **dict.fromkeys("ef", "Map"),
    **dict.fromkeys("ij", "Sound"),
    "g": "Moving image",
    "k": "Still image",
    "m": "Computer file",
    "p": "Mixed materials",
    "r": "Physical object",
}
_LEAD_ON = re.compile(r"(?: [/;=]| ?[:,])$")
# A full stop after an initial or a short word may be an abbreviation's.
_FINAL_STOP = re.compile(r"(?:(?<=\w{4})|(?<=[)\]?]))\.$")
_INVENIO_FILE = re.compile(r"(.+/records?/[\w-]+)/files/")
_PREVIEW = re.compile(r"thumbnail|icon|cover image")


class _Field(NamedTuple):
    tag: str
    first: str
    second: str
    subfields: list[tuple[str, str]]

    def each(self, codes: str) -> list[str]:
        return [text for code, text in self.subfields if code and code in codes]

    def joined(self, codes: str, glue: str = " ") -> str:
        """Join subfields, with `glue` where the cataloguer left the punctuation out."""
        parts = self.each(codes)
        leading = (part + (" " if part[-1] in ".,:;/=+" else glue) for part in parts[:-1])
        return "".join([*leading, *parts[-1:]])


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    draft = Draft()
    return [draft.finish(upstream_id, base_url)] if gather(payload, draft) else []


def gather(payload: Element, draft: Draft) -> bool:
    """Read the record into the draft, or say False if it is deleted or suppressed."""
    record = next(payload.iter("{*}record"), payload)
    fields = [_field(element) for element in select(record, "datafield")]
    leader = next((element.text or "" for element in select(record, "leader")), "")
    leader = leader if len(leader) == 24 else ""
    if leader[5:6] == "d" or any(map(_suppresses, fields)):
        return False
    tags = {field.tag for field in fields}
    if "200" in tags and "245" not in tags:
        raise UnreadFormatError("UNIMARC")
    for field in fields:
        if not _is_private(field):
            _read_field(field, draft)
    _read_codes(record, leader, draft)
    return True


def _field(element: Element) -> _Field:
    subfields = [
        (s.get("code", ""), text) for s in select(element, "subfield") if (text := text_of(s))
    ]
    tag = element.get("tag", "")
    if tag == "880":
        # The same field in its original script.
        tag = next((text[:3] for code, text in subfields if code == "6"), "")
    return _Field(tag, element.get("ind1", " "), element.get("ind2", " "), subfields)


def _suppresses(field: _Field) -> bool:
    """Koha and FOLIO can send records that their public catalogues hide, with a flag."""
    koha = field.tag == "942" and field.each("n") == ["1"]
    return koha or (field[:3] == ("999", "f", "f") and field.each("t") == ["1"])


def _is_private(field: _Field) -> bool:
    # Donors are named only where the cataloguer said that they may be.
    return (field.tag == "541" and field.first != "1") or (field[:2] == ("561", "0"))


def _unpunctuated(text: str) -> str:
    """Drop the punctuation that only leads on to the next subfield."""
    return _FINAL_STOP.sub("", _LEAD_ON.sub("", text))


def _read_field(field: _Field, draft: Draft) -> None:
    tag = field.tag
    if tag == "520" and field.second in {"1", "2"}:
        # InvenioRDM's formats and sizes.
        draft.add("Format" if field.second == "1" else "Extent", field.joined("a"))
    elif tag in _JOINED:
        name, codes = _JOINED[tag]
        glue = ": " if name.endswith("titles") else ", "
        draft.add(name, _LEAD_ON.sub("", field.joined(codes, glue)))
        if tag == "245":
            draft.add("Statement of responsibility", field.joined("c"))
            draft.add("created", _unpunctuated(field.joined("f")))
        elif tag in {"506", "540"}:
            draft.add_all("rights", field.each("u"))
    elif tag in _EACH:
        name, codes = _EACH[tag]
        draft.add_all(name, map(_unpunctuated, field.each(codes)))
    elif tag in _NAMES:
        roles = field.each("4j" if tag.endswith("11") else "4e") if tag[0] == "7" else []
        name = _unpunctuated(field.joined("abcdnq"))
        draft.add("contributors" if field.each("t") else name_field(roles), name)
    elif tag in _SUBJECTS:
        _subject(field, draft)
    elif tag in {"260", "264"}:
        _imprint(field, draft)
    elif tag == "269":
        draft.add_all("copyrighted", (date for date in field.each("ac") if date[:1].isdigit()))
    elif tag == "773":
        _host_item(field, draft)
    elif tag == "852":
        # $a may be a library's code.
        draft.add_all("repository", (name for name in field.each("a") if " " in name))
        draft.add("reference_code", field.joined("hij"))
    elif tag == "856":
        _link(field, draft)
    elif tag == "980":
        draft.add_all("types", (kind for kind in field.each("a") if kind.startswith("info:")))


def _subject(field: _Field, draft: Draft) -> None:
    # InvenioRDM repeats the licence as a subject, with the scheme that names it.
    if {"spdx", "opendefinition.org"} & set(field.each("2")):
        return
    heading, subdivisions = field.joined("abcdnpqt"), field.each("vxyz")
    terms = [_unpunctuated(term) for term in (heading, *subdivisions) if term]
    places = field.each("az" if field.tag == "651" else "z")
    draft.add_all("places", map(_unpunctuated, places))
    if field.tag != "651" or subdivisions:
        draft.add("Period" if field.tag == "648" else "subjects", " -- ".join(terms))


def _imprint(field: _Field, draft: Draft) -> None:
    # The second indicator of 264: production, publication, distribution, manufacture, copyright.
    primary = field.tag == "260" or field.second not in {"2", "3", "4"}
    dates = (date.rstrip(" .,;") for date in field.each("c"))
    draft.add_all("dates" if primary else "copyrighted", dates)
    if primary:
        draft.add_all("Place of publication", map(_unpunctuated, field.each("a")))
        draft.add_all("publishers", map(_unpunctuated, field.each("b")))


def _host_item(field: _Field, draft: Draft) -> None:
    if field.each("i"):
        draft.add("Relation", field.joined("iat", ": "))
    elif field.each("p"):
        # Invenio's own subfields.
        for label, code in (("Published in", "p"), ("Volume", "v"), ("Issue", "n"), ("Pages", "c")):
            draft.add(label, field.joined(code))
    else:
        draft.add("Published in", _unpunctuated(field.joined("at", ". ")))
        draft.add("Part", field.joined("g", ", "))


def _link(field: _Field, draft: Draft) -> None:
    label = field.joined("3xy").lower()
    for url in field.each("u"):
        file = file_link(
            url,
            media_type=field.joined("q"),
            size=field.joined("s"),
            checksum=field.joined("z"),
            restricted=field.joined("7") == "1",
            preview=_PREVIEW.match(label) is not None,
        )
        if file is None:
            continue
        if field.second == "2" and file.role != "image":
            draft.add("Relation", url)
        elif file.role == "image" or file.size is not None or is_pdf_or_image(file):
            draft.add_file(file)
            if page := _INVENIO_FILE.match(url):
                draft.add("pages", page[1])
        else:
            draft.add("pages", url)


def _read_codes(record: Element, leader: str, draft: Draft) -> None:
    """Fill what the fields left empty from the leader and the fixed field."""
    controls = {field.get("tag"): field.text or "" for field in select(record, "controlfield")}
    fixed = controls.get("008", "")
    if len(fixed) == 40:
        first, last, language = fixed[7:11], fixed[11:15], fixed[35:38]
        if first.isdigit() and first != "0000" and not {"dates", "created"} & draft.values.keys():
            ranged = fixed[6] in "dikmq" and last.isdigit() and first < last < "9999"
            draft.add("dates", f"{first}-{last}" if ranged else first)
        if language.isalpha() and "languages" not in draft.values:
            draft.add("languages", language)
    if "types" not in draft.values:
        draft.add("types", _RECORD_TYPES.get(leader[6:7], ""))
