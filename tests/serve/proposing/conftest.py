from dataclasses import dataclass

import pytest

from tests.upstreams.atom import FakeAtom
from tests.upstreams.atom_ahg import SERVICE_KEY
from tests.upstreams.review_queues import (
    ANN_KEY,
    AhgWithQueue,
    HeratioWithQueue,
    WorkspaceWithQueue,
)

SERVERS = {"ahg": AhgWithQueue, "heratio": HeratioWithQueue, "workspace": WorkspaceWithQueue}
SCOPE = "Deed of sale of the mill."


@dataclass
class Town:
    """A harvested catalogue with one deed, which has a file, two creators and a place."""

    server: object
    deed: object
    id: str
    ann: str
    sam: str
    riverton: str

    def rescope(self, text):
        if hasattr(self.deed, "scope"):
            self.server.edit(self.deed, scope=text)
        else:
            self.deed.values["rico:scopeAndContent"] = text

    def hide(self):
        vars(self.deed).update(draft=True, state="draft")


@pytest.fixture(autouse=True)
def toolsets(own_home, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "read,propose")


@pytest.fixture
def use_key(monkeypatch):
    return lambda key: monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", key)


@pytest.fixture
def harvested(sheaf, monkeypatch, use_key):
    def harvested(server):
        sheaf.enter_context(server)
        options = ["--files", "on-demand"]
        if isinstance(server, FakeAtom):
            creators = [server.actor("Dube, Ann"), server.actor("Dube, Sam")]
            fields = {"scope": SCOPE, "identifier": "F1-2", "places": ["Riverton"]}
            deed = server.publish("Mill deed", creators=creators, pdf=b"%PDF-", **fields)
        else:
            links = [("rico:hasCreator", server.agent(name)) for name in ("Dube, Ann", "Dube, Sam")]
            links.append(("rico:hasOrHadSubject", server.place("Riverton")))
            fields = {"values": {"rico:scopeAndContent": SCOPE}, "copies": [{"content": b"%PDF-"}]}
            deed = server.publish("Mill deed", relations=links, **fields)
        if hasattr(server, "keys"):
            monkeypatch.setenv("TOWN_KEY", SERVICE_KEY)
            options += ["--key-env", "TOWN_KEY"]
        if hasattr(server, "queue"):
            use_key(ANN_KEY)
        sheaf.add(server.url, *options)
        sheaf("harvest")
        ids = {e.record.title: e.id for page in sheaf.mirror.store.scan() for e in page}
        server.requests.clear()
        names = ("Mill deed", "Dube, Ann", "Dube, Sam", "Riverton")
        return Town(server, deed, *map(ids.get, names))

    return harvested


@pytest.fixture(params=SERVERS)
def town(request, harvested):
    """Each platform that has a review queue."""
    return harvested(SERVERS[request.param]())


@pytest.fixture
def ahg(harvested):
    return harvested(AhgWithQueue())


@pytest.fixture
def workspace(harvested):
    return harvested(WorkspaceWithQueue())


@pytest.fixture
def atom(harvested):
    return harvested(FakeAtom())
