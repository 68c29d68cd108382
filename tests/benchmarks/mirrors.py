"""The corpus in a Sheaf mirror and in the baseline's database, for benchmarks that only read."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks import baseline
from tests.benchmarks.corpus import SIZE, as_dublin_core, corpus_records, corpus_server
from tests.benchmarks.harvest import sheaf


def add_mirror_options(parser):
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep both mirrors in, or that holds them already"
    )


@contextmanager
def both_mirrors(options, with_baseline=True):
    """Give Sheaf's home, harvested over OAI-PMH, and the baseline's database."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        home, database = folder / "home", folder / "baseline.db"
        if not home.exists():
            with corpus_server(options.size) as (url, _):
                sheaf(home, "add", url, "--name", "corpus", "--rate", "0", "--files", "none")
                sheaf(home, "harvest")
        assert sheaf(home, "search", "")["total"] == options.size, f"{home} is of another size"
        if with_baseline and not database.exists():
            baseline.store(map(_row, corpus_records(options.size)), database)
        yield home, database


def _row(record):
    fields = {name: v if isinstance(v, list) else [v] for name, v in as_dublin_core(record).items()}
    return baseline.row_of(f"oai:corpus:{record['id']}", fields)
