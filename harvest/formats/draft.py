"""What every format gathers, and the one way from there to a `Record`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from typing import Any

from lxml import etree

from harvest.formats.links import (
    PDF,
    file_link,
    is_pdf_or_image,
    landing_page,
    with_reference_image,
)
from harvest.formats.privacy import holds_email, is_workflow_note
from harvest.markup import plain_text, tidy_lines
from harvest.xml import Element
from index.records import FileLink, Record

_LISTS = frozenset(
    {"creators", "contributors", "subjects", "places", "types", "languages", "rights"}
    | {"publishers", "identifiers", "collections"}
)
_SINGLE = frozenset({"reference_code", "level", "repository"})
_DATES = ("dates", "created", "issued", "copyrighted")
_ONE_LINE = (_LISTS - {"rights"}) | _SINGLE | {"titles", "other_titles", *_DATES}
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")


class Draft:
    """Values gathered under field names, in the catalogue's order.

    A name is a field of `Record`, or one of:

    - `titles`: the first is the title, and the rest join `other_titles`;
    - `dates`, `created`, `issued`, `copyrighted`: the work's date, in falling order of trust;
    - `pages`: addresses that may be the landing page, but that do not identify the work;
    - a label with a capital, such as `Extent`, which goes into `details`.
    """

    __slots__ = ("files", "values")

    def __init__(self) -> None:
        self.values: dict[str, list[str]] = {}
        self.files: list[FileLink] = []

    def add(self, field: str, value: str) -> None:
        if value := _cleaned(field, value):
            self.values.setdefault(field, []).append(value)

    def add_children(self, parent: Element, fields: Mapping[object, str]) -> None:
        """Add each child's text under its tag's field. Most of a harvest's time is spent here."""
        values = self.values
        for child in parent:
            if not (field := fields[child.tag]):
                continue
            text = child.text or ""
            if len(child):
                # Markup that was not escaped: its paragraphs count all the same.
                self.add(field, etree.tostring(child, encoding=str, with_tail=False))
            elif "<" in text or "&" in text or "\n" in text or "  " in text:
                self.add(field, text)
            elif text := text.strip():
                if field in values:
                    values[field].append(text)
                else:
                    values[field] = [text]

    def add_all(self, field: str, values: Iterable[str]) -> None:
        for value in values:
            self.add(field, value)

    def add_file(self, file: FileLink | None) -> None:
        if file is not None:
            self.files.append(file)

    def add_link(self, url: str, media_type: str = "") -> None:
        """Take an address as a file if it is a PDF or a picture, and otherwise as a page."""
        file = file_link(url, media_type=media_type)
        if file is not None and is_pdf_or_image(file):
            self.files.append(file)
        else:
            self.add("pages", url)

    def finish(self, upstream_id: str, base_url: str) -> Record:
        """Build the record. The draft is used up."""
        fields: dict[str, Any] = {}
        details: list[tuple[str, str]] = []
        values = self.values
        if self.files:
            fields["files"] = with_reference_image(self.files)
            self._forget_file_addresses()
        if titles := values.pop("titles", None):
            if "other_titles" in values:
                titles += values.pop("other_titles")
        else:
            titles = values.pop("other_titles", None)
        if titles:
            fields["title"] = titles[0]
            if len(titles) > 1 and (others := _unique(titles)[1:]):
                fields["other_titles"] = others
        pages = values.pop("pages", None)
        dates = 0
        for name, found in values.items():
            if name in _LISTS:
                fields[name] = _unique(found) if len(found) > 1 else found
            elif name in _DATES:
                dates += len(found)
                fields["date"] = found[0]
            elif name == "descriptions":
                if public := list(filterfalse(is_workflow_note, found)):
                    fields[name] = _unique(public) if len(public) > 1 else public
            elif name in _SINGLE:
                fields[name] = found[0]
            else:
                for text in dict.fromkeys(found) if len(found) > 1 else found:
                    if not (is_workflow_note(text) or (name == "Provenance" and holds_email(text))):
                        details.append((name, text))
        if dates > 1 or (dates and fields["date"].startswith("info:")):
            fields["date"] = self._work_date(details)
        if details:
            fields["details"] = details
        addresses = fields.get("identifiers", ())
        if pages:
            addresses = [*pages, *addresses]
        fields["url"] = landing_page(addresses, base_url)
        return Record(upstream_id, **fields)

    def _forget_file_addresses(self) -> None:
        """A file has its own visibility, so its address is kept nowhere else."""
        addresses = {file.url for file in self.files}

        def is_address(value: str) -> bool:
            return value.removeprefix(f"{PDF} ").replace(" ", "%20") in addresses

        for name, found in list(self.values.items()):
            found[:] = [value for value in found if not is_address(value)]
            if not found:
                del self.values[name]

    def _work_date(self, details: list[tuple[str, str]]) -> str:
        """Choose the date of the work, and add the others to `details`."""
        given = (date for name in _DATES for date in self.values.get(name, ()))
        dates = [date for date in given if not date.startswith("info:")]
        if days := _unique([date for date in dates if not _TIME.match(date)]):
            details += [("Other date", date) for date in days[1:]]
            return days[0]
        # DSpace gives the moment of deposit twice, as accessioned and as available. A third
        # time, it is also the date of issue.
        counts = Counter(dates)
        details += [("Deposited", date[:10]) for date in counts if counts[date] == 2][:1]
        return min((date for date in counts if counts[date] != 2), default="")


def _cleaned(field: str, value: str) -> str:
    value = plain_text(value)
    return " ".join(value.split()) if field in _ONE_LINE else tidy_lines(value)


def _unique(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))
