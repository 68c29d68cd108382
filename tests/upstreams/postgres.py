"""A real PostgreSQL server on loopback, in a temporary folder."""

import importlib.util
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def programs():
    """The folder that holds initdb and pg_ctl. Debian keeps it off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(debian, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    return Path(initdb).resolve().parent if initdb else None


def why_unavailable():
    if importlib.util.find_spec("psycopg") is None:
        return "psycopg is not installed (the `postgres` extra)"
    if programs() is None:
        return "PostgreSQL's initdb is not installed"
    return None


def _account():
    """PostgreSQL refuses to run as root."""
    if os.name != "posix" or os.geteuid() != 0:
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_postgres():
    """Yields a superuser's SQLAlchemy URL, password included."""
    account, password = _account(), secrets.token_hex(12)
    # Not pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="sheaf-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        if account:
            for path in folder, folder / "password":
                os.chown(path, account["user"], account["group"])

        def run(program, *arguments):
            command = [programs() / program, "-D", folder / "data", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **account)
            if done.returncode:
                log = "".join(path.read_text() for path in folder.glob("log"))
                raise RuntimeError(f"{program} failed: {done.stderr}{log}")

        access = ["--username=sheaf", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *access, "--encoding=UTF8", "--locale=C", "--no-sync")
        port = _free_port()
        with (folder / "data/postgresql.conf").open("a") as conf:
            conf.write(f"port={port}\nlisten_addresses='127.0.0.1'\n")
            conf.write("unix_socket_directories=''\nfsync=off\n")
        run("pg_ctl", "start", "--wait", "--log=log")
        try:
            yield f"postgresql+psycopg://sheaf:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextmanager
def new_database(server_url):
    """Yields the URL of an empty database on that server, and drops it afterwards."""
    import sqlalchemy as sa

    name = f"test_{secrets.token_hex(6)}"
    admin = sa.create_engine(server_url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield admin.url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_url():
    """The server is shared, so a test that writes takes its own `new_database(postgres_url)`."""
    if reason := why_unavailable():
        pytest.skip(reason)
    with running_postgres() as url:
        yield url
