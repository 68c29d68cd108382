"""Catalogues, their records and authorities, and the feed of changes."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

RECORDS_VIEW = """
CREATE VIEW records AS SELECT
    id, catalogue,
    json_extract(body, '$.title') AS title,
    json_extract(body, '$.date') AS date,
    year_from, year_to,
    json_extract(body, '$.creators') AS creators,
    json_extract(body, '$.subjects') AS subjects,
    json_extract(body, '$.places') AS places,
    (SELECT group_concat(value, char(10, 10)) FROM json_each(body, '$.descriptions'))
        AS description,
    json_extract(body, '$.types') AS types,
    json_extract(body, '$.languages') AS languages,
    json_extract(body, '$.rights') AS rights,
    json_extract(body, '$.collections') AS collections,
    json_extract(body, '$.identifiers') AS identifiers,
    json_extract(body, '$.reference_code') AS reference_code,
    json_extract(body, '$.level') AS level,
    parent_id, position,
    json_extract(body, '$.url') AS url,
    strftime('%Y-%m-%dT%H:%M:%SZ', added_at, 'unixepoch') AS added_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', changed_at, 'unixepoch') AS changed_at
FROM entries WHERE entity = 'record'
"""

AUTHORITIES_VIEW = """
CREATE VIEW authorities AS SELECT
    id, catalogue, entity AS type,
    json_extract(body, '$.title') AS name,
    json_extract(body, '$.other_titles') AS other_names,
    json_extract(body, '$.date') AS dates,
    json_extract(body, '$.url') AS url
FROM entries WHERE entity != 'record'
"""

# The same views on PostgreSQL, whose JSON operators refuse an escaped NUL anywhere in a text.
POSTGRESQL_VIEWS = r"""
CREATE FUNCTION fields(body text) RETURNS jsonb LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(body, '\\', '\u005c'), '\u0000', '\ufffd')::jsonb;

CREATE VIEW records AS SELECT
    id, catalogue,
    fields(body) ->> 'title' AS title,
    fields(body) ->> 'date' AS date,
    year_from, year_to,
    fields(body) -> 'creators' AS creators,
    fields(body) -> 'subjects' AS subjects,
    fields(body) -> 'places' AS places,
    (SELECT string_agg(value, E'\n\n')
        FROM jsonb_array_elements_text(fields(body) -> 'descriptions')) AS description,
    fields(body) -> 'types' AS types,
    fields(body) -> 'languages' AS languages,
    fields(body) -> 'rights' AS rights,
    fields(body) -> 'collections' AS collections,
    fields(body) -> 'identifiers' AS identifiers,
    fields(body) ->> 'reference_code' AS reference_code,
    fields(body) ->> 'level' AS level,
    parent_id, position,
    fields(body) ->> 'url' AS url,
    to_timestamp(floor(added_at)) AS added_at,
    to_timestamp(floor(changed_at)) AS changed_at
FROM entries WHERE entity = 'record';

CREATE VIEW authorities AS SELECT
    id, catalogue, entity AS type,
    fields(body) ->> 'title' AS name,
    fields(body) -> 'other_titles' AS other_names,
    fields(body) ->> 'date' AS dates,
    fields(body) ->> 'url' AS url
FROM entries WHERE entity != 'record'
"""


def upgrade() -> None:
    state = op.create_table(
        "state",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("unscrubbed", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(state, [{"identity": uuid.uuid4().hex, "sequence": 0, "unscrubbed": 0}])
    op.create_table(
        "catalogues",
        sa.Column("name", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("title", "url", "kind")),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("records", "authorities")),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("mark", sa.Text),
        sa.Column("resume", sa.Text),
        sa.Column("reread_before", sa.Double),
        sa.Column("sweep_owed", sa.Boolean, nullable=False),
        *(
            sa.Column(name, sa.Double)
            for name in ("verified_at", "attempted_at", "succeeded_at", "swept_at")
        ),
        sa.Column("error", sa.Text),
    )
    op.create_table(
        "entries",
        sa.Column("number", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("id", ID, nullable=False),
        sa.Column("catalogue", sa.Text, nullable=False),
        sa.Column("entity", sa.Text, nullable=False),
        sa.Column("stamp", sa.Text),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("part_of", ID),
        sa.Column("parent_id", ID),
        sa.Column("awaited_parent", sa.Text),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("year_from", sa.Integer),
        sa.Column("year_to", sa.Integer),
        *(
            sa.Column(name, sa.Double, nullable=False)
            for name in ("added_at", "changed_at", "verified_at")
        ),
        sa.Column("doubted_at", sa.Double),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("entries_by_id", "entries", ["id"], unique=True)
    op.create_index("entries_by_sequence", "entries", ["sequence"])
    op.create_index(
        "entries_by_change", "entries", ["changed_at", "catalogue", "entity", "added_at"]
    )
    for name, columns in {
        "entries_by_whole": ["part_of"],
        "entries_by_parent": ["parent_id", "position", "number"],
        "entries_by_awaited_parent": ["awaited_parent"],
        "entries_by_doubt": ["doubted_at"],
    }.items():
        present = sa.text(f"{columns[0]} IS NOT NULL")
        op.create_index(name, "entries", columns, sqlite_where=present, postgresql_where=present)
    op.create_table(
        "authority_links",
        sa.Column("authority_id", ID, primary_key=True),
        sa.Column(
            "number", NUMBER, sa.ForeignKey("entries.number", ondelete="CASCADE"), primary_key=True
        ),
    )
    op.create_index("authority_links_by_entry", "authority_links", ["number"])
    op.create_table(
        "removals",
        sa.Column("sequence", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("catalogue", sa.Text),
        sa.Column("removed_at", sa.Double, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.get_bind().exec_driver_sql(POSTGRESQL_VIEWS)
    else:
        op.execute(RECORDS_VIEW)
        op.execute(AUTHORITIES_VIEW)
