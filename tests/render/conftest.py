from contextlib import closing
from itertools import count

import pytest

from render.renderer import Renderer


@pytest.fixture(scope="session")
def renderer():
    with closing(Renderer(2)) as pool:
        yield pool


@pytest.fixture
def saved(tmp_path):
    numbers = count()

    def save(data, suffix=".pdf"):
        path = tmp_path / f"{next(numbers)}{suffix}"
        path.write_bytes(data)
        return path

    return save
