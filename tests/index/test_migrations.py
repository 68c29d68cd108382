import importlib
import pkgutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import harvest
import index
import serve
from index.store import private, tables

pytestmark = pytest.mark.both_stores


@pytest.mark.parametrize(("name", "module"), [("database", tables), ("private", private)])
def test_the_migrations_build_the_tables_that_the_code_declares(sheaf, name, module):
    for package in (index, harvest, serve):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            # These need the `cluster` extra, and declare no table.
            if "opensearch" not in found.name and "postgres" not in found.name:
                importlib.import_module(found.name)
    with getattr(sheaf.mirror, name).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), module.metadata) == []


def test_a_mirror_from_a_newer_version_is_refused_untouched(sheaf):
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "newer Sheaf" in sheaf("status", code=1).stderr


def test_commands_that_start_together_share_one_new_mirror(sheaf):
    processes = [sheaf.spawn("status") for _ in range(3)]
    assert [process.communicate(timeout=120)[1] for process in processes] == [""] * 3
