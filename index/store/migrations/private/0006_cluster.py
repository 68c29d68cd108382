"""What the nodes of a cluster tell each other: unfinished runs, and the secret that they share."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "unfinished_runs",
        sa.Column("catalogue", sa.Text, primary_key=True),
        sa.Column("starts", sa.Integer, nullable=False),
    )
    op.create_table("installation", sa.Column("secret", sa.Text, primary_key=True))
