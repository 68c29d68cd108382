"""What a user would assemble: stock Sickle into sqlite-utils with FTS5, behind the MCP SDK.

python -m tests.benchmarks.baseline harvest URL DATABASE
python -m tests.benchmarks.baseline mcp DATABASE
"""

import re
import sqlite3
import sys
import threading

FACETS = ("type", "language", "decade")
TEXT = ("title", "creator", "subject", "description")


def row_of(identifier, fields):
    """`fields` maps Dublin Core names to lists of values."""
    names = (*TEXT, "date", "type", "language", "rights", "relation", "identifier")
    row = {name: "; ".join(filter(None, fields.get(name) or ())) or None for name in names}
    year = re.search(r"\d{4}", row["date"] or "")
    return {"id": identifier, **row, "decade": year and f"{year[0][:3]}0s"}


def store(rows, path):
    import sqlite_utils

    database = sqlite_utils.Database(path)
    database["records"].insert_all(rows, pk="id", replace=True, batch_size=1000)
    database["records"].enable_fts(list(TEXT), fts_version="FTS5")
    database.close()


def harvest(url, path):
    from sickle import Sickle

    records = Sickle(url).ListRecords(metadataPrefix="oai_dc", ignore_deleted=True)
    store((row_of(record.header.identifier, record.metadata) for record in records), path)


def search(connection, query, facets=(), limit=10):
    match = " ".join('"' + word.replace('"', '""') + '"' for word in query.split())
    joined = "FROM records_fts JOIN records ON records.rowid = records_fts.rowid"
    where = "WHERE records_fts MATCH ?"
    hits = connection.execute(
        "SELECT id, records.title, date, records.creator, identifier, "
        f"snippet(records_fts, -1, '', '', '…', 24) {joined} {where} ORDER BY rank LIMIT ?",
        (match, limit),
    )
    names = ("id", "title", "date", "creators", "url", "snippet")
    counted = "SELECT {0}, count(*) {1} {2} AND {0} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
    return {
        "hits": [dict(zip(names, hit, strict=True)) for hit in hits],
        "total": connection.execute(
            f"SELECT count(*) FROM records_fts {where}", (match,)
        ).fetchone()[0],
        "facets": {
            facet: [
                {"value": value, "count": count}
                for value, count in connection.execute(
                    counted.format(facet, joined, where), (match,)
                )
            ]
            for facet in facets
            if facet in FACETS
        },
    }


def mcp(path):
    from mcp.server.mcpserver import MCPServer
    from pydantic import BaseModel

    class Result(BaseModel):
        total: int
        hits: list[dict]
        facets: dict[str, list[dict]]

    server, local = MCPServer("baseline", log_level=None), threading.local()

    @server.tool()
    def search_records(query: str, facets: list[str], limit: int = 10) -> Result:
        if not hasattr(local, "connection"):
            local.connection = sqlite3.connect(path)
        return Result(**search(local.connection, query, facets, limit))

    server.run("stdio")


if __name__ == "__main__":
    {"harvest": harvest, "mcp": mcp}[sys.argv[1]](*sys.argv[2:])
