import pytest

from tests.serve.auth.keyed import keyed_catalogue, register_probes


@pytest.fixture
def town(sheaf):
    return keyed_catalogue(sheaf)


@pytest.fixture
def probes(monkeypatch):
    """Stands in for the `propose` toolset."""
    monkeypatch.setattr("serve.mcp.tools.propose.register", register_probes)
