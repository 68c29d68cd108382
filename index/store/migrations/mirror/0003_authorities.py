"""An index of the authorities alone, so that listing them does not read every record."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    only = sa.text("entity != 'record'")
    columns = ["entity", "catalogue"]
    op.create_index(
        "authorities_by_type", "entries", columns, sqlite_where=only, postgresql_where=only
    )
