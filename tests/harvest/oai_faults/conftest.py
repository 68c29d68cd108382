"""A catalogue for the tests of what OAI-PMH servers really do, one for each known fault."""

import pytest


@pytest.fixture
def town(sheaf, oai):
    """35 records on four pages, added but not harvested."""
    oai.fill(35)
    sheaf.add(oai.url)
    return oai
