"""Send batches of documents to one generation in OpenSearch."""

import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from index.opensearch.compiling import MOST_TERMS
from index.opensearch.mapping import add_forms
from index.opensearch.server import WRITE_SECONDS, Json, Server, TooBusyError, lines
from index.search.engine import Batch
from index.search.layout import KEY, Layout
from index.store.database import Lock, chunks

_BULK_BYTES = 5_000_000
BUSY_WAITS = (1, 4, 15)


class OpenSearchWriter:
    def __init__(self, server: Server, index: str, layout: Layout, lock: Lock) -> None:
        self._server = server
        self._index = index
        self._layout = layout
        self._lock = lock
        # The next documents are made while OpenSearch takes the last.
        self._sender = ThreadPoolExecutor(1, thread_name_prefix="bulk")
        self._sending: Future[None] | None = None
        # A writer that was killed may have left documents that no search has seen yet.
        self.commit()
        highest = {"size": 0, "aggs": {"key": {"max": {"field": KEY}}}}
        answer = server.require_every_shard(server.ask("POST", f"/{index}/_search", highest))
        self._highest_key = int(answer["aggregations"]["key"]["value"] or -1)

    def apply(self, batch: Batch) -> None:
        stale = set(batch.stale)
        # Keys past the highest, as in a first harvest, need no deleting.
        held = {key for key in stale if key <= self._highest_key}
        self._highest_key = max([self._highest_key, *stale])
        if self._layout.part:
            self._delete(held)
            self._add(batch.documents, {})
        else:
            # The version keeps a delayed request of an earlier writer from undoing a later change.
            version = {"version": batch.reached, "version_type": "external_gte"}
            self._delete(held.difference(self._add(batch.documents, version)))

    def commit(self) -> None:
        self._finish_sending()
        answer = self._server.ask("POST", f"/{self._index}/_refresh", seconds=WRITE_SECONDS)
        self._server.require_every_shard(answer)

    def close(self) -> None:
        self._sender.shutdown()

    def _add(self, documents: Iterable[Json], options: Json) -> Counter[int]:
        """Give how many documents each key has."""
        added: Counter[int] = Counter()
        body = bytearray()
        for document in documents:
            key = document[KEY]
            add_forms(document, self._layout)
            body += lines({"index": {"_id": f"{key}.{added[key]}", **options}}, document)
            added[key] += 1
            if len(body) > _BULK_BYTES:
                self._send(bytes(body))
                body.clear()
        if body:
            self._send(bytes(body))
        return added

    def _delete(self, keys: set[int]) -> None:
        if keys:
            # Deleting finds only what a search would.
            self.commit()
        for some in chunks(sorted(keys), MOST_TERMS):
            self._lock.check()
            path, request = f"/{self._index}/_delete_by_query", {"query": {"terms": {KEY: some}}}
            answer = self._server.ask("POST", path, request, seconds=WRITE_SECONDS)
            if answer["failures"] or answer["timed_out"]:
                raise self._server.refusal(503, answer["failures"])

    def _send(self, body: bytes) -> None:
        self._finish_sending()
        self._lock.check()
        self._sending = self._sender.submit(self._insist, body)

    def _finish_sending(self) -> None:
        if self._sending:
            self._sending.result()

    def _insist(self, body: bytes) -> None:
        for seconds in BUSY_WAITS:
            try:
                return self._bulk(body)
            except TooBusyError:
                time.sleep(seconds)
        return self._bulk(body)

    def _bulk(self, body: bytes) -> None:
        path, wanted = f"/{self._index}/_bulk", "errors,items.*.status,items.*.error.type"
        answer = self._server.ask("POST", path, body, seconds=WRITE_SECONDS, filter_path=wanted)
        for item in answer["items"] if answer["errors"] else ():
            outcome = item["index"]
            # A conflict means that a later version is there already.
            if "error" in outcome and outcome["status"] != 409:
                raise self._server.refusal(outcome["status"], outcome["error"])
