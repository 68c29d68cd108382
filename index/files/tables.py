"""The tables of the file cache. Whether a document's bytes are on disk is the disk's to say."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)

from index.store import private
from index.store.tables import Number, metadata, partial_index

files = Table(
    "files",
    metadata,
    Column("id", Text, primary_key=True),
    Column("entry", BigInteger, nullable=False),
    Column("catalogue", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("url", Text, nullable=False),
    # The URL's scheme and host, so that a night can pass over foreign files without reading them.
    Column("origin", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", BigInteger),
    Column("checksum", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("from_page", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("sha256", Text),
    Column("fingerprint", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Index("files_by_entry", "entry", "position"),
    Index("files_by_state", "catalogue", "state", "origin"),
    partial_index("files_by_content", "sha256"),
)

documents = Table(
    "documents",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("media_type", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("page_count", Integer, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("needs_ocr", Boolean, nullable=False),
    Column("text", Text, nullable=False),
    # Where OCR found each word, as JSON. A PDF's own words are placed from the PDF.
    Column("words", Text),
    Index("pages_for_ocr", "sha256", "page", sqlite_where=text("needs_ocr = 1")),
)

landing_pages = Table(
    "landing_pages",
    metadata,
    Column("entry", Number, primary_key=True, autoincrement=False),
    Column("catalogue", Text, nullable=False),
    # The record as it was when its page was queued.
    Column("digest", Text, nullable=False),
    Column("read_at", Double),
    Index("landing_pages_by_age", "catalogue", "read_at"),
)

landing_marks = Table(
    "landing_marks",
    metadata,
    Column("catalogue", Text, primary_key=True),
    # The store's sequence number up to which records were looked over for landing pages.
    Column("sequence", BigInteger, nullable=False),
)

closed_files = Table(
    "closed_files",
    private.metadata,
    Column("id", Text, primary_key=True),
    Column("catalogue", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("file", LargeBinary, nullable=False),
)

kept_files = Table(
    "kept_files",
    private.metadata,
    Column("id", Text, primary_key=True),
    Column("catalogue", Text, nullable=False),
    Column("record_id", Text, nullable=False),
    # The upstream id under which its record was set aside.
    Column("item", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("file", LargeBinary, nullable=False),
    Column("document", LargeBinary, nullable=False),
)
