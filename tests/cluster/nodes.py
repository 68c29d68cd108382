"""Nodes of one cluster: homes of their own, one sheaf.toml, and the test's PostgreSQL database."""

import os
import time
from contextlib import contextmanager

import pytest

from tests.sheaf import Sheaf

on_postgresql = pytest.mark.parametrize("store", ["postgresql"], indirect=True)


class Node(Sheaf):
    def __call__(self, *arguments, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SHEAF_HOME", str(self.home))
            return super().__call__(*arguments, **options)


def another_node(sheaf):
    home = sheaf.home.with_name("other-home")
    home.mkdir()
    (home / "sheaf.toml").symlink_to(sheaf.home / "sheaf.toml")
    return sheaf.enter_context(Node(home))


@contextmanager
def administrator():
    import psycopg

    url = os.environ["SHEAF_DATABASE_URL"].replace("+psycopg", "")
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


def cut_connections(condition="true"):
    """End Sheaf's sessions with the test's own database, as a restart or a failover would."""
    with administrator() as connection:
        ended = connection.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
            f"WHERE datname = current_database() AND application_name = 'sheaf' AND {condition}"
        )
        assert ended.fetchall()


def until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
