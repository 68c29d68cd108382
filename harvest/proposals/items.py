"""What a person can propose.

The limits are the review queues' own. They cut or drop what is over them without a word, so it is
refused here instead.
"""

import json
import re
import unicodedata
from datetime import date
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)

from harvest.proposals.relations import Relation, forward, is_mutual
from index.export.text import one_line, printable
lazy from index.languages import language_name, read_languages

NAME_CHARACTERS = 500
TITLE_CHARACTERS = 1024
FIELD_CHARACTERS = 20_000
TRANSCRIPT_BYTES = 65_000
EVIDENCE_CHARACTERS = 4000

FieldName = Literal[
    "title",
    "scope_and_content",
    "archival_history",
    "extent_and_medium",
    "arrangement",
    "access_conditions",
    "reproduction_conditions",
]

_LANGUAGE_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_]([A-Za-z]{2}|[A-Za-z]{4}))?")


def _paragraphs(text: str) -> str:
    return printable(re.sub(r"\r\n?", "\n", text)).strip()


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError("it is blank")
    return text


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://\S+", text := one_line(text), re.IGNORECASE):
        raise ValueError("give an http(s) address, and cite anything else in `evidence`")
    return text


def _day(text: str) -> str:
    return date.fromisoformat(text.strip()).isoformat() if text.strip() else ""


Line = Annotated[str, AfterValidator(one_line)]
Prose = Annotated[str, AfterValidator(_paragraphs)]
Name = Annotated[
    str, Field(max_length=NAME_CHARACTERS), AfterValidator(one_line), AfterValidator(_not_blank)
]
Day = Annotated[str, AfterValidator(_day)]
Evidence = Annotated[
    str,
    Field(
        max_length=EVIDENCE_CHARACTERS,
        description="For the reviewer: the words or page that this rests on, and any doubt.",
    ),
    AfterValidator(_paragraphs),
]
Sources = Annotated[
    tuple[Annotated[str, Field(max_length=500), AfterValidator(_web_address)], ...],
    Field(max_length=10, description="Addresses of the pages that you consulted."),
]
AuthorityId = Annotated[
    str | None, Field(description="Its id from search_authorities, if it has an authority record.")
]


def folded(name: str) -> str:
    """The queues compare names without regard to case."""
    return unicodedata.normalize("NFC", one_line(name)).casefold()


class _Item(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    evidence: Evidence = ""
    sources: Sources = ()

    @property
    def authority_ids(self) -> list[str]:
        return []


class AccessPoint(_Item):
    kind: Literal["person", "organisation", "place", "date"]
    value: Name = Field(description="The name in the catalogue's own style, or the date.")
    existing_id: AuthorityId = None
    link_reason: Prose = Field("", max_length=1000, description="Why it is that very authority.")
    dates_of_existence: Line = Field("", max_length=255, description="Of a new person or body.")
    history: Prose = Field("", max_length=8000, description="Of a new person or body.")
    places: Prose = Field("", max_length=1000, description="Of a new person or body.")

    @model_validator(mode="after")
    def _details_fit_the_kind(self) -> Self:
        if self.kind == "date" and self.existing_id:
            raise ValueError("a date has no authority record, so leave out `existing_id`")
        if self.details and self.kind in ("place", "date"):
            raise ValueError(f"only a person or organisation has {', '.join(self.details)}")
        if self.link_reason and not self.existing_id:
            raise ValueError("`link_reason` goes with `existing_id`")
        return self

    @property
    def details(self) -> dict[str, str]:
        """What a new authority record would start from."""
        names = ("dates_of_existence", "history", "places")
        return {name: text for name in names if (text := getattr(self, name))}

    @property
    def authority_ids(self) -> list[str]:
        return [self.existing_id] if self.existing_id else []


class Relationship(_Item):
    kind: Literal["relationship"] = "relationship"
    subject: Name = Field(description="Named as in its authority record, or as you proposed it.")
    relation: Relation = Field(description="It reads: subject, relation, object.")
    object: Name
    subject_existing_id: AuthorityId = None
    object_existing_id: AuthorityId = None
    date: Line = Field("", max_length=255, description="In words, such as `married 1898`.")
    start_date: Day = Field("", description="YYYY-MM-DD, only if the day is known.")
    end_date: Day = Field("", description="YYYY-MM-DD, only if the day is known.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.start_date and self.end_date and self.end_date < self.start_date:
            raise ValueError("`end_date` is before `start_date`")
        subject = self.subject_existing_id or folded(self.subject)
        if subject == (self.object_existing_id or folded(self.object)):
            raise ValueError("`subject` and `object` are the same")
        return self

    @property
    def value(self) -> str:
        return f"{self.subject} {self.relation} {self.object}"

    @property
    def authority_ids(self) -> list[str]:
        return [id for id in (self.subject_existing_id, self.object_existing_id) if id]


class _Text(_Item):
    text: Annotated[Prose, AfterValidator(_not_blank)]

    @property
    def value(self) -> str:
        return self.text


class _FieldText(_Text):
    field: FieldName

    @model_validator(mode="after")
    def _fits_the_field(self) -> Self:
        limit = TITLE_CHARACTERS if self.field == "title" else FIELD_CHARACTERS
        if len(self.text) > limit:
            raise ValueError(f"{self.field} takes at most {limit:,} characters")
        return self


class DescriptionChange(_FieldText):
    kind: Literal["description"] = "description"


class Translation(_FieldText):
    kind: Literal["translation"] = "translation"
    language: str = Field(max_length=60)

    @field_validator("language")
    @classmethod
    def _as_tag(cls, language: str) -> str:
        tag = _LANGUAGE_TAG.fullmatch(language.strip())
        codes = read_languages([tag[1] if tag else language])
        if len(codes) != 1 or language_name(codes[0]) == codes[0]:
            raise ValueError("give a language's code, such as af or pt-BR")
        variety = (tag[2] or "") if tag else ""
        variety = variety.upper() if len(variety) == 2 else variety.title()
        return f"{codes[0]}-{variety}" if variety else codes[0]


class Transcription(_Text):
    kind: Literal["transcription"] = "transcription"
    file_id: str | None = None

    @model_validator(mode="after")
    def _fits_the_queue(self) -> Self:
        if len(self.text.encode()) > TRANSCRIPT_BYTES:
            raise ValueError(f"a transcription takes at most {TRANSCRIPT_BYTES:,} bytes of UTF-8")
        return self


Text = DescriptionChange | Translation | Transcription
Item = AccessPoint | Relationship | Text

_ITEM: TypeAdapter[Item] = TypeAdapter(
    Annotated[Item, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)


def read_item(stored: str) -> Item:
    return _ITEM.validate_json(stored)


def field_of(item: Item) -> str:
    """The part of the record that a text is for. Other items have none."""
    return "transcript" if isinstance(item, Transcription) else getattr(item, "field", "")


def fingerprint(item: Item) -> str:
    """Equal for two items that propose the same thing, whatever their evidence."""
    if isinstance(item, AccessPoint):
        parts = [folded(item.value)]
    elif isinstance(item, Relationship):
        first, relation, second = forward(folded(item.subject), item.relation, folded(item.object))
        parts = [relation, *(sorted([first, second]) if is_mutual(relation) else [first, second])]
    else:
        # Case stays, since putting it right is a change worth proposing.
        text = unicodedata.normalize("NFC", one_line(item.text))
        parts = [field_of(item), getattr(item, "language", ""), text]
    return sha256(json.dumps([item.kind, *parts]).encode()).hexdigest()
