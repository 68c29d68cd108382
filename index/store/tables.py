"""The tables of `mirror.db`. Times are seconds since 1970, UTC."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()

# Only a key that is spelt INTEGER is SQLite's row id.
Number = BigInteger().with_variant(Integer, "sqlite")
# Ids are compared as bytes, so that one catalogue's ids form one range.
Id = Text().with_variant(Text(collation="C"), "postgresql")


def partial_index(name: str, *columns: str) -> Index:
    """Index only the rows that have the first column, so flat catalogues pay nothing."""
    # Only the migrations say `postgresql_where`, which would import that dialect at every start.
    return Index(name, *columns, sqlite_where=text(f"{columns[0]} IS NOT NULL"))


state = Table(
    "state",
    metadata,
    # Tells this store from one that replaced it, so that a derived index can notice.
    Column("identity", Text, primary_key=True),
    Column("sequence", BigInteger, nullable=False),
    # Counts the commits that deleted or replaced something since the file was last rewritten.
    Column("unscrubbed", BigInteger, nullable=False),
)

catalogues = Table(
    "catalogues",
    metadata,
    Column("name", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("records", BigInteger, nullable=False),
    Column("authorities", BigInteger, nullable=False),
    Column("scope", Text, nullable=False),
    Column("mark", Text),
    Column("resume", Text),
    Column("reread_before", Double),
    Column("sweep_owed", Boolean, nullable=False),
    Column("verified_at", Double),
    Column("attempted_at", Double),
    Column("succeeded_at", Double),
    Column("swept_at", Double),
    Column("error", Text),
)

entries = Table(
    "entries",
    metadata,
    # The sequence number that it was first stored with: lasting, and never used again.
    Column("number", Number, primary_key=True, autoincrement=False),
    Column("sequence", BigInteger, nullable=False),
    Column("id", Id, nullable=False),
    Column("catalogue", Text, nullable=False),
    Column("entity", Text, nullable=False),
    # Null for what no listing holds: parts, and authorities that live by their links.
    Column("stamp", Text),
    Column("digest", Text, nullable=False),
    Column("part_of", Id),
    Column("parent_id", Id),
    # A hash stands in for a parent that is not held, so that a child never names a hidden one.
    Column("awaited_parent", Text),
    Column("position", BigInteger, nullable=False),
    Column("year_from", Integer),
    Column("year_to", Integer),
    Column("added_at", Double, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("verified_at", Double, nullable=False),
    # Set when its last check had no clear answer: the catalogue's sweeps no longer vouch for it.
    Column("doubted_at", Double),
    Column("body", Text, nullable=False),
    Index("entries_by_id", "id", unique=True),
    Index("entries_by_sequence", "sequence"),
    Index("entries_by_change", "changed_at", "catalogue", "entity", "added_at"),
    Index("authorities_by_type", "entity", "catalogue", sqlite_where=text("entity != 'record'")),
    partial_index("entries_by_whole", "part_of"),
    partial_index("entries_by_parent", "parent_id", "position", "number"),
    partial_index("entries_by_awaited_parent", "awaited_parent"),
    partial_index("entries_by_doubt", "doubted_at"),
)

authority_links = Table(
    "authority_links",
    metadata,
    Column("authority_id", Id, primary_key=True),
    Column("number", Number, ForeignKey("entries.number", ondelete="CASCADE"), primary_key=True),
    Index("authority_links_by_entry", "number"),
)

removals = Table(
    "removals",
    metadata,
    Column("sequence", Number, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
    # The catalogue whose count of withdrawn records it adds to, if any.
    Column("catalogue", Text),
    Column("removed_at", Double, nullable=False),
)
