"""The corpus's mirror, harvested once for each size, and the copies that cases may change."""

import json
import shutil
import sqlite3
from contextlib import closing

from tests.benchmarks.harvest import SHEAF, Cost, cost_of, sheaf
from tests.sheaf import Sheaf


def harvested(folder, url, size):
    """Give the cost of the first harvest into `folder`, which an earlier run may have made."""
    home, noted = folder / "home", folder / "harvest.json"
    if noted.exists():
        print(f"Reusing {home}, with the cost of its harvest", flush=True)
    else:
        assert not home.exists(), f"{home} is not a finished mirror of this benchmark. Delete it."
        sheaf(home, "add", url, "--name", "corpus", "--rate", "0")
        cost = cost_of("First harvest", [*SHEAF, "harvest"], home)
        assert sheaf(home, "search", "")["total"] == size
        noted.write_text(json.dumps(cost))
    return Cost(*json.loads(noted.read_text()))


def working_copy(folder, home, url):
    """Copy the mirror to `home`, as if it had come from `url`: the port differs between runs."""
    shutil.copytree(folder / "home", home)
    with closing(sqlite3.connect(home / "mirror.db")) as database, database:
        database.execute("UPDATE catalogues SET scope = replace(scope, url, ?1), url = ?1", [url])
    with Sheaf(home) as driver:
        driver.configure("corpus", url=url, schedule="off")
