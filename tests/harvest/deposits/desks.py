"""People at a repository, each with an assistant that holds their own key."""

import base64
import os
from unittest.mock import patch

METADATA = {
    "title": "Tidal creeks of the estuary",
    "publication_date": "2025-02",
    "resource_type": {"id": "dataset"},
    "creators": [
        {"person_or_org": {"type": "personal", "family_name": "Ito", "given_name": "Ana"}}
    ],
    "rights": [{"id": "cc-by-4.0"}],
}


def encoded(data):
    return base64.b64encode(data).decode()


class Person:
    """Calls tools of the in-memory server as the holder of one key."""

    def __init__(self, sheaf, key):
        self.sheaf, self.key = sheaf, key

    def __call__(self, tool, /, **arguments):
        with patch.dict(os.environ, SHEAF_STAFF_KEY_TOWN=self.key):
            return self.sheaf.mcp(tool, **arguments)

    def error(self, tool, /, **arguments):
        with patch.dict(os.environ, SHEAF_STAFF_KEY_TOWN=self.key):
            return self.sheaf.mcp.error(tool, **arguments)

    def draft(self, **metadata):
        return self("create_record", metadata=METADATA | metadata)["id"]

    def published(self, **metadata):
        draft = self.draft(**metadata)
        confirmed(self, "publish_record", id=draft)
        return draft


def confirmed(assistant, tool, /, **arguments):
    assert not assistant(tool, **arguments)["done"]
    outcome = assistant(tool, **arguments, confirm=True)
    assert outcome["done"]
    return outcome
