"""The `Engine` on OpenSearch.

NAME-records        an alias of the published generation. Pages have their own
NAME-records-*      one index for each generation, with its `State` in the mapping's `_meta`
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from index.opensearch import mapping
from index.opensearch.address import read_address
from index.opensearch.reader import OpenSearchReader
from index.opensearch.server import WRITE_SECONDS, Json, server_at
from index.opensearch.writer import OpenSearchWriter
from index.search.engine import GenerationGoneError
from index.search.folder import State
from index.search.layout import Layout
from index.store.database import Database, Lock


class OpenSearchEngine:
    version = f"opensearch {mapping.VERSION}"
    turn_seconds = 10.0
    """Or one node's long harvest would keep the others' harvests and takedowns from ending."""

    def __init__(self, url: str, index_name: str, database: Database) -> None:
        address = read_address(url)
        self._server = server_at(address)
        self._alias = f"{address.name}-{index_name}"
        self._database = database
        self._lock_name = f"index.{index_name}"
        self._lock = Lock()

    def exists(self) -> bool:
        return bool(self._generations())

    def state(self) -> State | None:
        with suppress(GenerationGoneError, msgspec.ValidationError):
            path = f"/{self._alias}/_mapping"
            found = self._server.ask(
                "GET", path, shape=dict[str, Json], filter_path="*.mappings._meta"
            )
            for index, definition in found.items():
                # An index that is restored from a snapshot may be given another name.
                return msgspec.convert(
                    definition["mappings"]["_meta"] | {"generation": index}, State
                )
        return None

    def publish(self, state: State) -> None:
        index = state.generation
        self._change("PUT", f"/{index}/_mapping", {"_meta": msgspec.to_builtins(state)})
        published = [name for name, is_published in self._generations().items() if is_published]
        if published != [index]:
            actions = [{"remove": {"index": name, "alias": self._alias}} for name in published]
            actions.append({"add": {"index": index, "alias": self._alias}})
            self._change("POST", "/_aliases", {"actions": actions})

    @contextmanager
    def writing(self, *, wait: bool) -> Iterator[bool]:
        with self._database.lock(self._lock_name, wait=wait) as held:
            self._lock = held or self._lock
            yield held is not None

    def create(self, layout: Layout) -> str:
        index = f"{self._alias}-{secrets.token_hex(4)}"
        self._change("PUT", f"/{index}", mapping.index_definition(layout))
        return index

    def keep_only(self, generation: str | None) -> None:
        for index in self._generations().keys() - {generation}:
            self._change("DELETE", f"/{index}")

    def reader(self, generation: str, layout: Layout) -> OpenSearchReader:
        return OpenSearchReader(self._server, generation, layout)

    def writer(self, generation: str, layout: Layout) -> OpenSearchWriter:
        return OpenSearchWriter(self._server, generation, layout, self._lock)

    def is_intact(self, generation: str) -> bool:
        """OpenSearch checks its own files, and mends them from replicas."""
        return True

    def calls_for_rebuild(self, error: BaseException) -> bool:
        """A missing shard is nearly always one that is on its way back."""
        return False

    def has_residue(self, generation: str) -> bool:
        return bool(self._statistics(generation).get("docs", {}).get("deleted"))

    def size(self, generation: str) -> int:
        return int(self._statistics(generation).get("store", {}).get("size_in_bytes", 0))

    def _statistics(self, index: str) -> Json:
        return dict(self._server.ask("GET", f"/{index}/_stats/docs,store")["_all"]["primaries"])

    def _generations(self) -> dict[str, bool]:
        """Say of each whether it is published."""
        found = self._server.ask("GET", f"/{self._alias}-*/_alias")
        return {index: self._alias in each["aliases"] for index, each in found.items()}

    def _change(self, method: str, path: str, body: Json | None = None) -> None:
        self._lock.check()
        if not self._server.ask(method, path, body, seconds=WRITE_SECONDS)["acknowledged"]:
            raise self._server.refusal(504, {"type": "not_acknowledged"})
