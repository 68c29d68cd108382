"""Takedowns, and records set aside after a mass disappearance."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "takedowns",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("catalogue", sa.Text, nullable=False),
        sa.Column("item_id", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("withdrawn_at", sa.Double, nullable=False),
    )
    op.create_table(
        "set_aside",
        sa.Column("catalogue", sa.Text, primary_key=True),
        sa.Column("upstream_id", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("item", sa.LargeBinary, nullable=False),
    )
