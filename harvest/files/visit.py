"""One run's work on one catalogue's files: recheck what is held, then find and fetch the rest."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from sqlalchemy import ColumnElement, func, select

from harvest.errors import UpstreamError
from harvest.files import withheld
from harvest.files.fetcher import Fetcher, Outcome
from harvest.files.landing import LandingPages
from harvest.files.threads import side_by_side
from harvest.job import Job
from harvest.source import is_mass
from index.files import queries
from index.files.model import File
from index.files.tables import files
from index.mirror import DAY
from index.store.database import chunks
from render.renderer import Renderer

RETRIES_A_RUN = 1000
"""Of files that were never held, and so cannot leak."""
BARREN_PAGES = 500
"""A site whose pages have named no PDF so far is asked for this many more a run."""
BARREN_DAYS = 90
SILENT_IN_A_ROW = 5
FILES_A_QUERY = 5000
INDEX_SECONDS = 30
CLOSED = "Files removed because they are no longer public"
UNANSWERED = "Some files could not be fetched or checked, and wait for the next run."


class Visit:
    def __init__(self, job: Job, renderer: Renderer, catch_up: Callable[[], None]) -> None:
        self._job = job
        self._database = job.mirror.database
        self._ours = files.c.catalogue == job.catalogue.name
        self._started = time.time()
        self._overdue = self._started - job.settings.file_recheck_days * DAY
        self._renderer = renderer
        self._catch_up = catch_up
        self._silent = 0
        self._gave_up = False
        self.fetcher = Fetcher(job.mirror, job.client, job.settings, renderer)

    def run(self) -> None:
        policy = self._job.catalogue.files
        held = queries.count_files(self._database, self._ours, files.c.state == "held")
        self._recheck(files.c.state == "held", self._job.catalogue.nightly_rechecks)
        if is_mass(closed := self._job.notes[CLOSED], held):
            self._job.problems.append(
                f"{closed:,} of {held:,} files closed at once, which can be a fault of the site. "
                "They are no longer served, and every harvest tries them again."
            )
        if self._job.catalogue.kind == "oai":
            gave_up = self._gave_up
            self._read_landing_pages()
            # Files that the metadata names may be served even where its pages are not.
            self._gave_up, self._silent = gave_up, 0
        if policy == "all":
            self._fetch_wanted()
        if policy != "none":
            self._recheck(files.c.state.in_(["refused", "failed"]), RETRIES_A_RUN)
            self._retry_closed()

    def check(self, file: File) -> Outcome:
        # A file that could not be read gets a new try in a full run, whether changed or not.
        if file.state == "held" or (file.fingerprint and not self._job.full):
            # A change to its record resets the time of its last check.
            return self.fetcher.recheck(file, suspect=self._job.full or not file.checked_at)
        return self.fetcher.fetch(file)

    def _recheck(self, state: ColumnElement[bool], at_least: int) -> None:
        """Take those longest unchecked: the night's share, and all that are overdue."""
        unchecked = self._ours, state, files.c.checked_at < self._started
        if not (total := queries.count_files(self._database, *unchecked)):
            return
        overdue = queries.count_files(
            self._database, *unchecked, files.c.checked_at < self._overdue
        )
        share = math.ceil(total / max(self._job.settings.file_recheck_days, 1))
        count = total if self._job.full else min(total, max(at_least, share, overdue))
        self._work("checking files", self.check, self._queue(unchecked, count), count)

    def _fetch_wanted(self) -> None:
        job = self._job
        wanted = self._ours, files.c.state == "wanted"
        by_origin = select(files.c.origin, func.count()).where(*wanted).group_by(files.c.origin)
        with self._database.reading() as connection:
            counts = connection.execute(by_origin).all()
        allowed = {origin: n for origin, n in counts if job.client.allows(origin, files=True)}
        if foreign := sum(n for _, n in counts) - sum(allowed.values()):
            job.notes["Files on other hosts, which only `file_hosts` can admit"] += foreign
        if count := min(sum(allowed.values()), job.limit or math.inf):
            due = *wanted, files.c.origin.in_(allowed), files.c.checked_at < self._started
            self._renderer.warm()
            self._work(
                "fetching files", self.fetcher.fetch, self._queue(due, int(count)), int(count)
            )

    def _retry_closed(self) -> None:
        mirror, limit = (
            self._job.mirror,
            2**31 if self._job.full else self._job.catalogue.nightly_rechecks,
        )
        if closed := withheld.closed_before(mirror, self._job.catalogue.name, self._started, limit):
            self._work("checking closed files", self.fetcher.reopen, iter(closed), len(closed))

    def _read_landing_pages(self) -> None:
        job = self._job
        pages = LandingPages(job.mirror, job.client)
        if job.catalogue.files != "none":
            pages.queue()
        everything = self._started if job.full else 0
        linked = queries.count_files(self._database, self._ours, files.c.from_page)
        nightly = linked <= job.catalogue.nightly_rechecks
        due = pages.due(
            new=job.catalogue.files == "all",
            linking_before=self._started if nightly or job.full else self._overdue,
            # An embargo can end without notice, so a page that had no file comes round again.
            all_before=everything or self._started - BARREN_DAYS * DAY,
        )[: job.limit]
        if not due:
            return
        job.progress.step("finding files", len(due))
        fruitful = (
            job.full or queries.count_files(self._database, self._ours, files.c.from_page) > 0
        )
        asked = 0
        for done, entry in enumerate(e for c in chunks(due) for e in job.mirror.store.by_number(c)):
            if self._gave_up:
                break
            if asked >= BARREN_PAGES and not fruitful:
                job.notes["Landing pages left for later runs, as none so far names a PDF"] += (
                    len(due) - done
                )
                break
            try:
                found = pages.read(entry)
            except UpstreamError as error:
                again = pages.put_off(entry.number)
                self._count(Outcome("unanswered", str(error), again), missed=fruitful)
                continue
            self._silent = 0
            asked += found is not None
            fruitful = fruitful or bool(found)
            if found is None and job.client.allows(entry.record.url):
                job.notes["Landing pages that robots.txt forbids"] += 1
            job.progress.advance(1)

    def _queue(self, conditions: Sequence[ColumnElement[bool]], count: int) -> Iterator[File]:
        """A file that has been dealt with no longer meets the conditions."""
        taken: set[str] = set()
        while batch := [
            file
            for file in queries.find_files(self._database, *conditions, limit=FILES_A_QUERY)
            if file.id not in taken
        ][: count - len(taken)]:
            taken.update(file.id for file in batch)
            yield from batch

    def _work(
        self, name: str, work: Callable[[File], Outcome], queue: Iterator[File], total: int
    ) -> None:
        if self._gave_up:
            return
        self._job.progress.step(name, total)
        threads = self._job.catalogue.connections + self._renderer.size
        indexed_at = time.monotonic()
        with closing(side_by_side(work, queue, threads)) as outcomes:
            for outcome in outcomes:
                self._count(outcome)
                self._job.progress.advance(1)
                if self._gave_up:
                    break
                if time.monotonic() - indexed_at > INDEX_SECONDS:
                    self._catch_up()
                    indexed_at = time.monotonic()

    def _count(self, outcome: Outcome, *, missed: bool = True) -> None:
        """`missed` is false for the pages of a site that has never named a file on one."""
        job = self._job
        self._silent = self._silent + (not outcome.again) if outcome.kind == "unanswered" else 0
        if outcome.kind == "fetched":
            job.tally["files"] += 1
        elif outcome.kind == "closed":
            job.notes[CLOSED] += 1
        elif outcome.kind in ("refused", "failed"):
            job.notes[f"Files not stored ({outcome.reason})"] += 1
        elif outcome.kind == "unanswered":
            job.notes["Files and landing pages that gave no clear answer"] += 1
            # A file that is broken night after night must not make every run a failure.
            said = [*job.problems, *(job.warnings if outcome.again else ())]
            if missed and not any(text.startswith(UNANSWERED) for text in said):
                tell = job.warnings.add if outcome.again else job.problems.append
                tell(f"{UNANSWERED} {outcome.reason}")
        if self._silent >= SILENT_IN_A_ROW and not self._gave_up:
            self._gave_up = True
            if missed:
                job.problems.append(f"The work on files stopped early. {outcome.reason}")
