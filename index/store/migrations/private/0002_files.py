"""Files that were closed and may reopen, and those of records that are set aside."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "closed_files",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("catalogue", "digest")),
        sa.Column("checked_at", sa.Double, nullable=False),
        sa.Column("file", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "kept_files",
        sa.Column("id", sa.Text, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("catalogue", "record_id", "item", "sha256")
        ),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("file", "document")),
    )
