"""The one protocol between a platform and the harvest.

A source only reports what a visitor sees. The run decides what to store, recheck and remove.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Protocol, Self

from harvest.catalogue import Catalogue
from harvest.client import Client
from index.records import Item, Record


class Visibility(Enum):
    PUBLIC = "public"
    HIDDEN = "hidden"
    UNKNOWN = "unknown"


HIDDEN_STATUSES = frozenset({401, 403, 404, 410})


def is_mass(vanished: int, held: int) -> bool:
    """So much gone at once can mean that the catalogue is broken, not that it was withdrawn."""
    return vanished > 50 and vanished > held / 5


@dataclass(frozen=True, slots=True)
class Check:
    """The answer to asking for one item as a visitor."""

    visibility: Visibility
    item: Item | None = None
    """Missing from a public answer only if there is nothing to read, which changes nothing."""
    reason: str = ""
    nominated: Sequence[str] = ()
    """Ids to check too if they are not held. Its authorities with a page need no mention."""
    order: Sequence[str] = ()
    """Its siblings and itself in the catalogue's order, if learnt on the way."""

    @classmethod
    def public(cls, item: Item, nominated: Sequence[str] = (), order: Sequence[str] = ()) -> Self:
        return cls(Visibility.PUBLIC, item, nominated=nominated, order=order)

    @classmethod
    def hidden(cls) -> Self:
        return cls(Visibility.HIDDEN)

    @classmethod
    def unknown(cls, reason: str) -> Self:
        return cls(Visibility.UNKNOWN, reason=reason)


@dataclass(slots=True)
class Batch:
    """One page of a walk. It is committed whole, together with `resume`."""

    items: list[Item] = field(default_factory=list)
    """Read in full and known to be public."""
    listed: list[tuple[str, str]] = field(default_factory=list)
    """(upstream id, stamp), only nominated: checked after the walk if new or restamped."""
    blank: list[str] = field(default_factory=list)
    """Present, but with nothing to read. Neither stored nor removed."""
    hidden: list[str] = field(default_factory=list)
    """Announced as deleted, or seen to be closed."""
    orders: list[Sequence[str]] = field(default_factory=list)
    """For some parents, the ids of their children in the catalogue's order."""
    resume: str | None = None
    """Given back to `read` to carry on after this batch."""
    mark: str | None = None
    """The next run's `since`. The last one given is kept, once the whole walk is in."""
    expected: int | None = None
    """The catalogue's own count for the whole walk. It drives the progress bar only."""
    gap: str | None = None
    """Why the walk may have skipped something. The run then lists the catalogue again."""
    short: bool = False
    """The walk ended below the catalogue's own count, so absence from it proves even less."""
    optional: bool = False
    """A sweep would find every change in this walk, which may be dropped if it brings none."""
    notes: list[str] = field(default_factory=list)
    """Things to tell the operator, counted by wording. They name no record."""


@dataclass(frozen=True, slots=True)
class Found:
    """What `sheaf add` learnt about an address."""

    url: str
    """The base address to harvest."""
    title: str
    platform: str
    """For people: "DSpace 7.6"."""
    settings: dict[str, Any] = field(default_factory=dict)
    """`Catalogue` fields worked out on the way, such as `format`."""
    needs: str = ""
    """What the operator must supply before a harvest can work, such as a service key."""
    notes: Sequence[str] = ()


class Source(Protocol):
    """A walk that ends without raising is whole, unless one of its batches names a gap.

    Whatever is held but missing from a whole walk is checked, and leaves only if hidden.
    """

    recheck_days: float | None = None
    """Where a listing cannot show every change, check each held item again this often."""

    hides_fields: bool = False
    """Whether a setting can take a field from every record's `details`, and move no stamp."""

    listing_proves_public: bool = False
    """Whether a set-aside item that is listed again, unchanged, may return without a check."""

    def __init__(self, catalogue: Catalogue, client: Client) -> None: ...

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        """Say whether `wanted.url`, which may be any page of a site, is this platform."""

    def begin(self) -> None:
        """Prepare for walks and checks. Raise if going on is unsafe, as with a staff key."""

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        """Walk what changed since an earlier mark, or everything when there is none.

        A source that has nothing cheaper than its listing walks that, and gives no mark.
        """

    def listing(self) -> Iterator[Batch]:
        """Walk every id, as cheaply as the platform allows."""

    def gather(self, wanted: Mapping[str, str]) -> Iterator[Batch]:
        """Read listed ids, given with their stamps, in bulk if that is cheaper than checking.

        Whatever this leaves out is checked one by one.
        """
        return iter(())

    def suspects(self) -> Sequence[str]:
        """After the listing: ids that should not wait out `recheck_days`. A check decides."""
        return ()

    def check(self, upstream_id: str, held: Record | None) -> Check:
        """Ask for one item as a visitor. `held` is the mirror's copy, if it has one.

        The run reads an `UpstreamError` as unknown, and stops at a `BlockedError`.
        """
