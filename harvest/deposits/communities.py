"""Communities: the groups that review submissions and hold records."""

from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field

from harvest.deposits.account import Account
from harvest.deposits.following import follow_now
from harvest.deposits.listing import Listing, search
from harvest.deposits.repositories import CommunityId, Query, Repositories, Repository
from harvest.deposits.saving import Openness
from harvest.deposits.vocabularies import require_term
from harvest.markup import plain_text
from harvest.sources.json_api import Json, text_at
from index.reading.common import TITLE_CHARACTERS, Cursor, Limit, Result, shorten

POLICY_CHARACTERS = 8000


class Community(Result):
    id: str
    slug: str
    title: str
    url: str
    description: str
    visibility: str
    submission_policy: str = Field(description="closed: only members may submit.")
    review_policy: str

    @classmethod
    def of(cls, account: Account, community: Json, **more: object) -> Self:
        slug = text_at(community, "slug")
        return cls(
            id=account.id_of(text_at(community, "id")),
            slug=slug,
            title=shorten(text_at(community, "metadata", "title"), TITLE_CHARACTERS),
            url=account.page_url("communities", slug or text_at(community, "id")),
            description=_text(community, "description", TITLE_CHARACTERS),
            visibility=text_at(community, "access", "visibility"),
            submission_policy=text_at(community, "access", "record_submission_policy"),
            review_policy=text_at(community, "access", "review_policy"),
            **more,
        )


class WholeCommunity(Community):
    about: str
    curation_policy: str


class NewCommunity(Community):
    note: str


def search_communities(
    repositories: Repositories,
    query: Query = "",
    mine: Annotated[bool, Field(description="Only those that you are a member of.")] = False,
    catalogue: Repository = None,
    limit: Limit = 10,
    cursor: Cursor = None,
) -> Listing[Community]:
    """Find a community to submit to. search_records(within=id) lists its public records."""
    with repositories.account(catalogue) as account:
        path = ["user", "communities"] if mine else ["communities"]
        return search(account, path, partial(Community.of, account), limit, cursor, {"q": query})


def get_community(
    repositories: Repositories, community: CommunityId, catalogue: Repository = None
) -> WholeCommunity:
    """Read a community's description and curation policy, before you submit to it."""
    with repositories.holding(community, catalogue) as (account, name):
        found = account.get("communities", name)
        return WholeCommunity.of(
            account,
            found,
            about=_text(found, "page", POLICY_CHARACTERS),
            curation_policy=_text(found, "curation_policy", POLICY_CHARACTERS),
        )


def create_community(
    repositories: Repositories,
    slug: Annotated[str, Field(description="Its name in addresses: letters, digits, - and _.")],
    title: str,
    description: str = "",
    community_type: Annotated[
        str, Field(description="A term of the communitytypes vocabulary.")
    ] = "topic",
    visibility: Openness = "public",
    review_policy: Annotated[
        Literal["closed", "open", "members"],
        Field(description="Who may skip review: nobody (closed), curators (open) or members."),
    ] = "closed",
    catalogue: Repository = None,
) -> NewCommunity:
    """Create a community, with you as its owner. A public one is visible at once."""
    metadata = {"title": title, "type": {"id": community_type}}
    body = {
        "slug": slug,
        "metadata": metadata | ({"description": description} if description else {}),
        "access": {"visibility": visibility, "review_policy": review_policy},
    }
    with repositories.account(catalogue) as account:
        require_term(account, "communitytypes", community_type)
        made = account.change("POST", "communities", body=body)
        note = follow_now(repositories, account, text_at(made, "id"))
        return NewCommunity.of(account, made, note=f"Created. {note}")


def _text(community: Json, field: str, limit: int) -> str:
    return shorten(plain_text(text_at(community, "metadata", field)), limit)
