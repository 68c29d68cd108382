import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

from render.errors import BusyError, UnreadableError, WorkerLostError
from render.renderer import Renderer
from tests.render.pdfs import text_pdf

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes and signals")


@pytest.fixture
def endless(tmp_path):
    """A file that a worker waits on for as long as nobody writes to it."""
    os.mkfifo(path := tmp_path / "endless.png")
    return path


def test_a_worker_stays_warm_and_outlives_a_damaged_file(saved):
    with closing(Renderer(1)) as renderer:
        renderer.read_text(saved(text_pdf(["One"])))
        first = renderer.process_ids
        with pytest.raises(UnreadableError):
            renderer.read_text(saved(b"%PDF-"))
        assert renderer.process_ids == first


def test_a_hang_is_stopped(endless):
    with closing(Renderer(1, seconds=0.5)) as renderer:
        with pytest.raises(WorkerLostError, match=r"over 0\.5 s"):
            renderer.read_text(endless)
        assert renderer.process_ids == []


def test_a_crash_costs_one_file_and_a_full_queue_refuses_at_once(saved, endless):
    with closing(Renderer(1, max_waiting=0)) as renderer, ThreadPoolExecutor(2) as threads:
        jobs = as_completed([threads.submit(renderer.read_text, endless) for _ in range(2)])
        assert isinstance(next(jobs).exception(), BusyError)
        with endless.open("wb"):
            os.kill(renderer.process_ids[0], signal.SIGSEGV)
            assert "crashed" in str(next(jobs).exception())
        assert renderer.read_text(saved(text_pdf(["Next"]))).pages[0].text == "Next"
