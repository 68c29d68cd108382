"""The files that records list, their documents and pages, and landing pages to read."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "files",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("entry", sa.BigInteger, nullable=False),
        sa.Column("catalogue", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        *(sa.Column(n, sa.Text, nullable=False) for n in ("url", "origin", "name", "media_type")),
        sa.Column("size", sa.BigInteger),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("checksum", "role")),
        sa.Column("from_page", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("state", "reason")),
        sa.Column("sha256", sa.Text),
        sa.Column("fingerprint", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("checked_at", "seen_at")),
    )
    op.create_index("files_by_entry", "files", ["entry", "position"])
    op.create_index("files_by_state", "files", ["catalogue", "state", "origin"])
    held = sa.text("sha256 IS NOT NULL")
    op.create_index(
        "files_by_content", "files", ["sha256"], sqlite_where=held, postgresql_where=held
    )
    op.create_table(
        "documents",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("page_count", sa.Integer, nullable=False),
    )
    op.create_table(
        "pages",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("page", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("label", "source")),
        sa.Column("needs_ocr", sa.Boolean, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("words", sa.Text),
    )
    op.create_index(
        "pages_for_ocr",
        "pages",
        ["sha256", "page"],
        sqlite_where=sa.text("needs_ocr = 1"),
        postgresql_where=sa.text("needs_ocr"),
    )
    op.create_table(
        "landing_pages",
        sa.Column("entry", NUMBER, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("catalogue", "digest")),
        sa.Column("read_at", sa.Double),
    )
    op.create_index("landing_pages_by_age", "landing_pages", ["catalogue", "read_at"])
    op.create_table(
        "landing_marks",
        sa.Column("catalogue", sa.Text, primary_key=True),
        sa.Column("sequence", sa.BigInteger, nullable=False),
    )
