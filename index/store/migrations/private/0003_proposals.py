"""Proposals, which also count against each person's allowance."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    texts = ("catalogue", "record_id", "person", "fingerprint", "item", "status")
    op.create_table(
        "proposals",
        sa.Column("id", sa.Text, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in (*texts, "catalogue_status", "review_note")
        ),
        sa.Column("posted", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("proposed_at", "busy_until")),
    )
    op.create_index("proposals_by_record", "proposals", ["record_id"])
    op.create_index("proposals_by_person", "proposals", ["person", "proposed_at"])
