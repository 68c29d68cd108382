"""Sending a draft's content, and saying what the repository would not take."""

import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FutureDate, model_validator

from harvest.deposits.account import Account, RefusedError, messages_of
from harvest.deposits.describing import Deposit, content_of
from harvest.deposits.ownership import note_written
from harvest.deposits.vocabularies import VOCABULARY_OF, terms_in, valid_values, vocabulary_at
from harvest.sources.json_api import Json, dig, objects_at, text_at
from index.errors import UsageError
from index.reading.common import Result, shorten

MAX_PROBLEMS = 25
Openness = Literal["public", "restricted"]


class Access(BaseModel):
    """Who may see it once it is published. What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    record: Openness | None = None
    files: Openness | None = Field(None, description="Without embargo_until, it ends an embargo.")
    embargo_until: FutureDate | None = Field(
        None, description="The day on which what is restricted opens. It restricts the files."
    )
    embargo_reason: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.files == "public" and (self.record == "restricted" or self.embargo_until):
            raise ValueError("the files of a restricted or embargoed record cannot be public")
        if self.embargo_reason and not self.embargo_until:
            raise ValueError("embargo_reason needs embargo_until")
        return self

    def over(self, current: Json) -> Json:
        access = current | self.model_dump(include={"record", "files"}, exclude_none=True)
        if self.embargo_until:
            reason = self.embargo_reason or dig(current, "embargo", "reason")
            until = self.embargo_until.isoformat()
            access["embargo"] = {"active": True, "until": until, "reason": reason}
        # An embargo would in time open what is now being restricted for good.
        elif self.files or self.record == "restricted":
            access["embargo"] = {"active": False}
        if self.embargo_until or access["record"] == "restricted":
            if self.files == "public":
                raise UsageError(
                    "A restricted record's files cannot be public. Open the record too."
                )
            access["files"] = "restricted"
        return access


class Problem(Result):
    field: str
    message: str
    valid_values: list[str] = Field(default=[], description='Give one as {"id": "..."}.')


class Saved(Deposit):
    problems: list[Problem] = Field(description="Fields that were not saved, or are missing.")
    note: str


def body_of(draft: Json) -> Json:
    """A PUT replaces the whole draft, so whatever is not sent back is lost."""
    body = content_of(draft) | {k: draft[k] for k in ("pids", "internal_notes") if k in draft}
    for part in ("files", "media_files"):
        if settings := draft.get(part):
            kept = ("enabled", "default_preview", "order")
            body[part] = {key: settings[key] for key in kept if settings.get(key) is not None}
    return body


def save(account: Account, draft: Json | None, body: Json) -> Json:
    """Create a draft, or replace one unless it has changed since it was read."""
    try:
        if draft is None:
            saved = account.change("POST", "records", body=body)
        else:
            path = ("records", text_at(draft, "id"), "draft")
            saved = account.change("PUT", *path, body=body, revision=draft["revision_id"])
    except RefusedError as error:
        raise _with_valid_values(account, error, body["metadata"]) from error
    note_written(account, saved)
    return saved


def rejected(saved: Json) -> list[Json]:
    """A community's checks come as errors too, with a severity, and drop nothing."""
    return [error for error in objects_at(saved, "errors") if "severity" not in error]


def report(account: Account, saved: Json, errors: list[Json], sent: Json, note: str) -> Saved:
    problems, explained = [], set()
    for error in errors[:MAX_PROBLEMS]:
        field = text_at(error, "field")
        problem = Problem(field=shorten(field, 100), message=shorten(messages_of(error), 300))
        if (vocabulary := vocabulary_at(field)) and vocabulary not in explained:
            explained.add(vocabulary)
            problem.valid_values = valid_values(account, vocabulary, _text_under(sent, field))
        problems.append(problem)
    if errors:
        more = f" ({len(errors)} in all)" if len(errors) > len(problems) else ""
        note += f" Correct the problems{more} with update_record before you submit or publish."
    return Saved.of(account, saved, problems=problems, note=note)


def _with_valid_values(account: Account, error: RefusedError, metadata: Json) -> UsageError:
    """An unknown term fails the whole request, with a message that names no field."""
    named = re.search(r"Invalid value (.*)\.", str(error))
    for field, term in terms_in(metadata):
        if named and term["id"] == named[1]:
            vocabulary = VOCABULARY_OF[field]
            valid = valid_values(account, vocabulary, named[1])
            if named[1] not in valid:
                hint = f"Valid values: {', '.join(valid)}. " if valid else ""
                return UsageError(
                    f"Nothing was saved: metadata.{field} cannot be {named[1][:100]!r}. "
                    f"{hint}Search them with list_vocabulary({vocabulary!r})."
                )
    return error


def _text_under(node: object, field: str) -> str:
    for name in field.split("."):
        if isinstance(node, list) and name.isdigit() and int(name) < len(node):
            node = node[int(name)]
        elif isinstance(node, dict):
            node = node.get(name)
    return node if isinstance(node, str) else ""
