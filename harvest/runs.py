"""Harvesting several catalogues: different hosts side by side, each host's in turn."""

import threading
from collections.abc import Callable, Sequence

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import StoppedError
from harvest.indexer import Indexer
from harvest.job import Job, NoProgress, Progress, Report
from harvest.run import harvest_catalogue
from harvest.settings import RunSettings
from harvest.upkeep import settle
from index.errors import SheafError
from index.mirror import Mirror

MAX_HOSTS_AT_ONCE = 16
STOP_SECONDS = 3


def harvest(
    mirror: Mirror,
    catalogues: Sequence[Catalogue],
    settings: RunSettings,
    *,
    full: bool = False,
    limit: int | None = None,
    progress_for: Callable[[str], Progress] = lambda name: NoProgress(),
) -> list[Report]:
    """When this returns, what was stored is searchable and what was removed is overwritten."""
    jobs = []
    for catalogue in catalogues:
        progress = progress_for(catalogue.name)
        client = Client(catalogue, settings, on_wait=progress.waiting)
        jobs.append(Job(mirror, catalogue, settings, client, progress, full, limit))
    indexer = Indexer(mirror)
    finished = _run_all(jobs, indexer)
    reports = [
        finished.get(job.catalogue.name)
        or Report(catalogue=job.catalogue.name, error=str(StoppedError()))
        for job in jobs
    ]
    try:
        indexer.finish()
        settle(mirror)
    except (SheafError, OSError) as error:
        for report in reports:
            report.complete, report.error = False, report.error or str(error)
    return reports


def _run_all(jobs: list[Job], indexer: Indexer) -> dict[str, Report]:
    by_host: dict[bytes, list[Job]] = {}
    for job in jobs:
        by_host.setdefault(job.client.origin.netloc, []).append(job)
    reports: dict[str, Report] = {}
    places = threading.Semaphore(MAX_HOSTS_AT_ONCE)
    done = threading.Semaphore(0)

    def run_host(queue: list[Job]) -> None:
        try:
            with places:
                for job in queue:
                    with job.client:
                        reports[job.catalogue.name] = harvest_catalogue(job, indexer.note_stored)
        finally:
            done.release()

    # A thread stuck in a read must not keep Ctrl-C from ending the process.
    threads = [threading.Thread(target=run_host, args=[q], daemon=True) for q in by_host.values()]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            while not done.acquire(timeout=1):
                pass
    except KeyboardInterrupt:
        for job in jobs:
            job.client.stop()
        for thread in threads:
            thread.join(STOP_SECONDS / len(threads))
    return dict(reports)
