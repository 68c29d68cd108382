"""What a DSpace holds, whichever version's fake serves it. All of it is invented."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import md5
from itertools import count
from uuid import UUID

from tests.upstreams.contract import Placed, Stage

PREFIX = "20.500.99"


@dataclass(eq=False)
class Bitstream:
    uuid: str
    sequence: int
    name: str
    content: bytes
    bundle: str = "ORIGINAL"
    open: bool = True

    @property
    def md5(self):
        return md5(self.content).hexdigest()

    @property
    def media_type(self):
        return "application/pdf" if self.name.endswith(".pdf") else "text/plain"


@dataclass(eq=False)
class Thing:
    kind: str
    """`community`, `collection` or `item`."""
    uuid: str
    handle: str
    fields: list
    """(name, value), or (name, value, authority key)."""
    parent: Thing | None
    modified: datetime
    state: str = "public"
    """Or `closed` (no anonymous READ), `private` (not discoverable), `withdrawn`, `deleted`."""
    files: list = field(default_factory=list)
    mapped: list = field(default_factory=list)
    primary: Bitstream | None = None

    @property
    def title(self):
        return next((each[1] for each in self.fields if each[0] == "dc.title"), "")

    @property
    def id(self):
        return f"town:{self.handle}"

    @property
    def ancestors(self):
        """The nearest first."""
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def groups(self):
        return [*self.ancestors, *(g for other in self.mapped for g in (other, *other.ancestors))]


class Content:
    def __init__(self):
        self.things = {}
        self.bitstreams = {}
        self._numbers = count(1)

    def _make(self, kind, title, parent, fields=(), days_ago=20):
        number = next(self._numbers)
        modified = datetime.now(UTC) - timedelta(days=days_ago) + timedelta(seconds=number)
        described = [("dc.title", title), *fields]
        thing = Thing(
            kind, str(UUID(int=number)), f"{PREFIX}/{number}", described, parent, modified
        )
        self.things[thing.handle] = thing
        return thing

    def community(self, title, parent=None, fields=()):
        return self._make("community", title, parent, fields)

    def collection(self, title, parent=None, fields=()):
        return self._make("collection", title, parent, fields)

    def item(self, title, parent=None, fields=(), *, pdf=None, days_ago=20):
        item = self._make("item", title, parent, fields, days_ago)
        if pdf:
            self.attach(item, "paper.pdf", pdf)
        return item

    def attach(self, item, name, content, **state):
        uuid = str(UUID(int=2**64 + len(self.bitstreams)))
        item.files.append(Bitstream(uuid, len(item.files) + 1, name, content, **state))
        self.bitstreams[uuid] = item, item.files[-1]
        return item.files[-1]

    def retitle(self, thing, title):
        thing.fields[0] = ("dc.title", title)
        thing.modified = datetime.now(UTC)

    def of_kind(self, kind):
        return [t for t in self.things.values() if t.kind == kind and t.state != "deleted"]

    def public_ids(self):
        return {thing.id for thing in self.things.values() if thing.state == "public"}


class ContentStage(Stage):
    """Hides by taking away anonymous READ, and closes a file without touching its item."""

    def _placed(self, thing):
        self.changed(thing)
        return Placed(thing.handle, f"{self.server.site}/handle/{thing.handle}", thing)

    def changed(self, thing):
        pass

    def group(self, title):
        return self._placed(self.server.content.collection(title))

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None):
        content = self.server.content
        fields = [("dc.date.issued", "1898")]
        if creator:
            fields.append(("dc.contributor.author", creator, md5(creator.encode()).hexdigest()))
        if private:
            fields += [(name, private) for name in self.server.hidden_fields]
        item = content.item(title, parent and parent.native, fields, pdf=pdf)
        if private:
            content.attach(item, f"{private}.pdf", b"%PDF-", bundle="PRESERVATION", open=False)
        if pdf:
            content.attach(item, "copy.pdf", pdf, bundle="TEXT")
        return self._placed(item)

    def retitle(self, placed, title):
        self.server.content.retitle(placed.native, title)
        self.changed(placed.native)

    def hide(self, placed):
        placed.native.state = "closed"

    def show(self, placed):
        placed.native.state = "public"

    def is_public(self, placed):
        return placed.native.state == "public"

    def close_file(self, placed):
        placed.native.files[0].open = False
