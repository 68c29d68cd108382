"""The saved queries that `/data/` offers, as Datasette's metadata spells them."""

MOST_COUNTED = 500_000
"""Counting a field reads each record, and much more than this would not end within the limit."""


def _commonest(field: str, heading: str) -> dict[str, str]:
    return {
        "title": f"The commonest {field}",
        "description": f"Past {MOST_COUNTED:,} records, counts are estimates from an even sample. "
        "The search page's facets are always exact.",
        "sql": "WITH sample(one_in) AS MATERIALIZED (\n"
        f"  SELECT (sum(records) - 1) / {MOST_COUNTED} + 1 FROM catalogues"
        " WHERE :catalogue IN ('', name)\n)\n"
        f"SELECT value AS {heading}, count(*) * (SELECT one_in FROM sample) AS records,\n"
        "  (SELECT one_in FROM sample) AS counted_one_in\n"
        f"FROM entries, json_each(body, '$.{field}') WHERE number IN (\n"
        "  SELECT number FROM entries WHERE number % (SELECT one_in FROM sample) = 0\n"
        "  AND entity = 'record' AND :catalogue IN ('', catalogue)\n)\n"
        "GROUP BY value ORDER BY records DESC LIMIT 200",
    }


SAVED_QUERIES = {
    "by-decade": {
        "title": "Records by decade",
        "sql": "SELECT year_from / 10 * 10 AS decade, catalogue, count(*) AS records\n"
        "FROM records WHERE year_from >= 0\n"
        "GROUP BY decade, catalogue ORDER BY decade",
    },
    "subjects": _commonest("subjects", "subject"),
    "creators": _commonest("creators", "creator"),
    "largest-series": {
        "title": "The fonds and series with most records directly below them",
        "sql": "SELECT parent.id, parent.title, below.records FROM (\n"
        "  SELECT parent_id, count(*) AS records FROM entries WHERE parent_id IS NOT NULL\n"
        "  GROUP BY parent_id ORDER BY records DESC LIMIT 200\n"
        ") AS below JOIN records AS parent ON parent.id = below.parent_id\n"
        "ORDER BY below.records DESC",
    },
    "pages-holding": {
        "title": "Pages that hold an exact string",
        "sql": "SELECT entries.id, files.name, pages.page,\n"
        "  substr(text, max(instr(text, :string) - 60, 1), 200) AS passage\n"
        "FROM pages JOIN files USING (sha256) JOIN entries ON entries.number = files.entry\n"
        "WHERE :string != '' AND instr(text, :string)",
    },
    "undated": {
        "title": "Records whose date is missing or cannot be read",
        "sql": "SELECT id, title, date, url FROM records\n"
        "WHERE year_from IS NULL AND :catalogue IN ('', catalogue)",
    },
    "latest-changes": {
        "title": "The latest additions and changes",
        "sql": "SELECT id, title, added_at, changed_at, url FROM records\n"
        "WHERE id IN (SELECT id FROM entries ORDER BY changed_at DESC LIMIT 200)\n"
        "ORDER BY changed_at DESC",
    },
}
