import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tools():
    """The folder that install-tools.sh filled."""
    if not (folder := os.environ.get("WEB_TEST_TOOLS")):
        pytest.skip("needs WEB_TEST_TOOLS: see tests/serve/web/install-tools.sh")
    return Path(folder)
