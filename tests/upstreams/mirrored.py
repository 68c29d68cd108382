"""What the mirror holds of the catalogue `town`, for the tests of archival sources."""


def harvest(sheaf, url=None, *options, code=0):
    """Add the catalogue if an address is given, harvest it, and give the report."""
    if url:
        sheaf.add(url, *options)
    (report,) = sheaf.json("harvest", code=code)["catalogues"]
    return report


def record(sheaf, upstream_id):
    return sheaf.mirror.store.get(f"town:{upstream_id}").record


def held(sheaf):
    return {identifier.removeprefix("town:") for identifier in sheaf.held()}


def children(sheaf, upstream_id):
    listed = sheaf.mcp("get_children", id=f"town:{upstream_id}")["children"]
    return [child["title"] for child in listed]


def traces(sheaf, word):
    return word.lower().encode() in sheaf.public_bytes().lower()


def let_days_pass(sheaf, days):
    """As far as rechecks can tell."""
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql(f"UPDATE entries SET verified_at = verified_at - {days * 86400}")
