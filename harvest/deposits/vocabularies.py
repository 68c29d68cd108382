"""The repository's controlled terms, and which fields of a record take them."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Annotated

from pydantic import Field

from harvest.deposits.account import Account
from harvest.deposits.listing import Listing, search
from harvest.deposits.repositories import Repositories, Repository
from harvest.sources.json_api import Json, objects_at, text_at
from index.errors import NotFoundError, UsageError
from index.reading.common import Cursor, Limit, Result, shorten

VOCABULARY_OF = {
    "resource_type": "resourcetypes",
    "languages": "languages",
    "rights": "licenses",
    "creators.role": "creatorsroles",
    "creators.affiliations": "affiliations",
    "contributors.role": "contributorsroles",
    "contributors.affiliations": "affiliations",
    "additional_titles.type": "titletypes",
    "additional_titles.lang": "languages",
    "additional_descriptions.type": "descriptiontypes",
    "additional_descriptions.lang": "languages",
    "dates.type": "datetypes",
    "related_identifiers.relation_type": "relationtypes",
    "related_identifiers.resource_type": "resourcetypes",
    "subjects": "subjects",
    "funding.funder": "funders",
    "funding.award": "awards",
}
WITH_OWN_ROUTE = frozenset({"affiliations", "awards", "funders", "names", "subjects"})
MAX_VALID_VALUES = 60


class Term(Result):
    id: str
    title: str


class Vocabulary(Result):
    id: str
    terms: int | None
    used_in: list[str] = Field(description="The metadata fields that take its terms.")


def list_vocabulary_types(
    repositories: Repositories, catalogue: Repository = None, cursor: Cursor = None
) -> Listing[Vocabulary]:
    """List the repository's vocabularies, and the metadata fields that take their terms."""

    def read(hit: Json) -> Vocabulary:
        name, count = text_at(hit, "id"), hit.get("count")
        fields = [field for field, vocabulary in VOCABULARY_OF.items() if vocabulary == name]
        return Vocabulary(id=name, terms=count if type(count) is int else None, used_in=fields)

    with repositories.account(catalogue) as account:
        return search(account, ["vocabularies"], read, 100, cursor, {}, slash=True)


def list_vocabulary(
    repositories: Repositories,
    vocab_type: Annotated[
        str, Field(description="Such as resourcetypes, licenses, languages or removalreasons.")
    ],
    query: Annotated[str, Field(max_length=200, description="The start of a name or id.")] = "",
    catalogue: Repository = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Listing[Term]:
    """List or search a vocabulary's terms. In metadata, give a term as {"id": "..."}."""
    with repositories.account(catalogue) as account:
        try:
            return _terms(account, vocab_type, query, limit, cursor)
        except NotFoundError:
            known = objects_at(account.get("vocabularies", slash=True, size=100), "hits", "hits")
            names = ", ".join(text_at(hit, "id") for hit in known)
            raise UsageError(f"No vocabulary {vocab_type[:40]!r}. There are: {names}.") from None


def valid_values(account: Account, vocabulary: str, near: str = "") -> list[str]:
    """All the ids of a small vocabulary, or those of a large one that are like `near`."""
    try:
        found = _terms(account, vocabulary, "", MAX_VALID_VALUES, None)
        if found.next_cursor and near:
            found = _terms(account, vocabulary, near[:200], 10, None)
    except NotFoundError:
        return []
    return [term.id for term in found.items]


def require_term(account: Account, vocabulary: str, value: str) -> None:
    valid = valid_values(account, vocabulary, value)
    if value not in valid:
        raise UsageError(f"{value[:40]!r} is not in {vocabulary}. Use one of: {', '.join(valid)}.")


def vocabulary_at(field: str) -> str | None:
    """The vocabulary behind a field that an error names, like `metadata.creators.0.role.id`."""
    names = [name for name in field.split(".") if not name.isdigit()]
    if names[-1] in ("id", "_schema"):
        names.pop()
    return VOCABULARY_OF.get(".".join(names[1:])) if names[:1] == ["metadata"] else None


def terms_in(metadata: Json) -> Iterator[tuple[str, Json]]:
    """Each controlled term, with its field's name."""
    for field in VOCABULARY_OF:
        nodes = [metadata]
        for name in field.split("."):
            values = [node.get(name) for node in nodes]
            flat = [each for v in values for each in (v if isinstance(v, list) else [v])]
            nodes = [each for each in flat if isinstance(each, dict)]
        yield from ((field, node) for node in nodes if "id" in node)


def with_bare_terms(metadata: Json) -> Json:
    """Without the labels that the repository adds to a term, and complains of if sent back."""
    bare = deepcopy(metadata)
    for _, term in terms_in(bare):
        for label in term.keys() - {"id"}:
            del term[label]
    return bare


def _terms(
    account: Account, vocabulary: str, query: str, limit: int, cursor: str | None
) -> Listing[Term]:
    def read(hit: Json) -> Term:
        names = (text_at(hit, key) for key in ("title_l10n", "name", "subject"))
        title = next(filter(None, names), text_at(hit, "title", "en"))
        return Term(id=text_at(hit, "id"), title=shorten(title, 200))

    path = [vocabulary] if vocabulary in WITH_OWN_ROUTE else ["vocabularies", vocabulary]
    return search(account, path, read, limit, cursor, {"suggest": query})
