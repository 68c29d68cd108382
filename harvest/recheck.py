"""Asking for single records between harvests, so that a withdrawal need not wait for the night."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence

from harvest import sweep
from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.files.step import recheck_files
from harvest.intake import Intake
from harvest.job import Job
from harvest.settings import RunSettings
from harvest.source import Visibility
from harvest.sources import source_class
from harvest.upkeep import settle
from index.errors import SheafError
from index.mirror import Mirror
from index.records import split_id
from index.store.entries import Entry
from index.store.holdings import Holdings

log = logging.getLogger(__name__)

STALE_SECONDS = 3600
MAX_QUEUED = 200
"""For each catalogue. Past this a read queues nothing, so a crawler cannot run up a backlog."""

MAX_RATE = 1.0
REST_SECONDS = 10
"""Between batches, so that each one's opening requests are shared by many records."""


def recheck(job: Job, upstream_ids: Sequence[str]) -> dict[str, Visibility]:
    """Make the mirror follow what a visitor now sees of these items and their files."""
    source = source_class(job.catalogue.kind)(job.catalogue, job.client)
    source.begin()
    intake = Intake(job, source)
    before = job.mirror.store.head()
    try:
        answers = {upstream_id: intake.check(upstream_id) for upstream_id in upstream_ids}
        sweep.read_wanted(intake)
        recheck_files(job, [number for number, _ in intake.holdings.stamps(upstream_ids).values()])
    finally:
        if job.mirror.store.head() != before:
            settle(job.mirror, quick=True)
    return answers


class Rechecker:
    """Rechecks what people read, in the background: one paced thread for each busy catalogue."""

    def __init__(
        self,
        mirror: Mirror,
        settings: RunSettings,
        catalogues: Callable[[], Mapping[str, Catalogue]],
    ) -> None:
        self._mirror = mirror
        self._settings = settings
        self._catalogues = catalogues
        self._lock = threading.Lock()
        self._queued: dict[str, list[str]] = {}
        self._asked_at: dict[str, float] = {}
        self._clients: set[Client] = set()
        self._stopped = threading.Event()

    def note_read(self, entry: Entry) -> None:
        now, item_id = time.time(), entry.part_of or entry.id
        if now - entry.verified_at < STALE_SECONDS:
            return
        with self._lock:
            # The oldest come first, so this forgets exactly those that are due again.
            while now - next(iter(self._asked_at.values()), now) > STALE_SECONDS:
                del self._asked_at[next(iter(self._asked_at))]
            idle = entry.catalogue not in self._queued
            if (
                item_id in self._asked_at
                or len(self._queued.get(entry.catalogue, ())) >= MAX_QUEUED
            ):
                return
            self._asked_at[item_id] = now
            self._queued.setdefault(entry.catalogue, []).append(split_id(item_id)[1])
        if idle:
            threading.Thread(target=self._work, args=[entry.catalogue], daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        for client in list(self._clients):
            client.stop()

    def _work(self, name: str) -> None:
        while True:
            with self._lock:
                batch, self._queued[name] = self._queued[name], []
                if not batch or self._stopped.is_set():
                    del self._queued[name]
                    return
            try:
                self._recheck(name, batch)
            except SheafError as error:
                log.info("Could not recheck records of %s: %s", name, error)
            except Exception:
                log.exception("Rechecking records of %s failed", name)
            self._stopped.wait(REST_SECONDS)

    def _recheck(self, name: str, upstream_ids: list[str]) -> None:
        if (catalogue := self._catalogues().get(name)) is None:
            return
        paced = catalogue.model_copy(update={"rate": min(catalogue.rate or MAX_RATE, MAX_RATE)})
        with Client(paced, self._settings, attempts=2) as client:
            self._clients.add(client)
            try:
                job = Job(self._mirror, catalogue, self._settings, client)
                held = Holdings(self._mirror.store, name).stamps(upstream_ids)
                # An authority with no page of its own has no stamp, and cannot be asked for.
                if askable := [found for found, (_, stamp) in held.items() if stamp is not None]:
                    recheck(job, askable)
            finally:
                self._clients.discard(client)
