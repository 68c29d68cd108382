import pytest

from tests.harvest.deposits.desks import Person
from tests.upstreams.invenio_writes import Storage, WritableInvenio


@pytest.fixture(autouse=True)
def toolsets(own_home, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "read,deposit,curate")


@pytest.fixture
def invenio(sheaf):
    with WritableInvenio() as repository:
        repository.community("Estuary studies", slug="estuary")
        sheaf.add(repository.origin, "--kind", "invenio")
        yield repository


@pytest.fixture
def elsewhere():
    with Storage() as storage:
        yield storage


@pytest.fixture
def ana(sheaf, invenio):
    return Person(sheaf, "ana-key")


@pytest.fixture
def admin(sheaf, invenio):
    return Person(sheaf, "admin-key")
