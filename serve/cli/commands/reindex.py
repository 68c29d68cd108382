from pydantic import BaseModel

from harvest.files.step import rebuild_page_index
from serve.app import App
from serve.cli.output import AsJson, count, emit


class Reindexed(BaseModel):
    records: int


def command(as_json: AsJson = False) -> None:
    """Rebuild the search index from the mirror, with no request to any catalogue.

    Sheaf does this by itself when the index is missing, damaged or of another version.
    """
    mirror = App().mirror
    mirror.index.rebuild()
    rebuild_page_index(mirror)
    done = Reindexed(records=sum(state.records for state in mirror.catalogues().values()))
    emit(done, as_json, lambda result: [f"Indexed {count(result.records, 'record')}."])
