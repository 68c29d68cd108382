"""One harvest of one catalogue: read what changed, sweep the listing, recheck, fetch files."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from msgspec import json

from harvest import rereading, sweep
from harvest.copies import recheck_copies
from harvest.errors import BadReplyError, BrokenPageError, PassingError, UnavailableError
from harvest.files.step import harvest_files
from harvest.formats import UnreadFormatError
from harvest.intake import Intake, LimitReachedError
from harvest.job import Job, Report
from harvest.locks import catalogue_lock
from harvest.sources import source_class
from index.errors import SheafError
from index.mirror import DAY
from index.store.catalogues import enrol, set_state
from index.store.cluster import note_run_ended, note_run_started

log = logging.getLogger(__name__)

UNCHANGED_BEFORE_GIVING_UP = 1000
"""A catalogue that was loaded in one day would otherwise be reread whole every night."""

MAX_SKIPPED_SHOWN = 20
COUNTED = ("added", "changed", "unchanged", "removed", "set_aside", "files")


def harvest_catalogue(job: Job, on_stored: Callable[[int], None]) -> Report:
    """Never raises for a fault of the catalogue or the disk: the report says what went wrong."""
    started = time.time()
    report = Report(catalogue=job.catalogue.name)
    try:
        with catalogue_lock(job.mirror, job.catalogue.name) as job.mirror:
            run = _Run(job, started)
            try:
                report.complete = run.go(on_stored) and not job.problems
            except (SheafError, OSError) as error:
                job.problems.append(str(error))
            except Exception as error:
                # One catalogue's surprise must not cost the others their night.
                log.exception("Harvesting %s failed", job.catalogue.name)
                job.problems.append(f"Sheaf failed with {type(error).__name__}. Please report it.")
            report.records = run.finish(complete=report.complete)
    except (SheafError, OSError) as error:
        report.complete = False
        job.problems.append(str(error))
    return report.model_copy(
        update={
            **{name: job.tally[name] for name in COUNTED},
            "requests": job.client.requests,
            "retries": job.client.retries,
            "seconds": round(time.time() - started, 2),
            "notes": [f"{note.rstrip('.')}: {times:,}" for note, times in job.notes.items()],
            "skipped": job.skipped[:MAX_SKIPPED_SHOWN],
            "warnings": sorted(job.warnings),
            "error": " ".join(dict.fromkeys(job.problems)) or None,
        }
    )


class _Run:
    def __init__(self, job: Job, started: float) -> None:
        self.job = job
        self.started = started
        catalogue = job.catalogue
        title = catalogue.title or catalogue.name
        if job.mirror.shared and job.limit is None:
            note_run_started(job.mirror.private, catalogue.name)
        self.state = enrol(
            job.mirror.database, catalogue.name, title, catalogue.url, catalogue.kind
        )
        self._save(attempted_at=started)

    def go(self, on_stored: Callable[[int], None]) -> bool:
        """Returns False if it stopped at the limit that it was given."""
        job = self.job
        source = source_class(job.catalogue.kind)(job.catalogue, job.client)
        source.begin()
        self._plan()
        intake = Intake(job, source, on_stored)
        intake.aside.expire(before=self.started)
        whole = False
        try:
            with suppress(LimitReachedError):
                self._harvest(intake)
                whole = True
        except (BadReplyError, BrokenPageError) as error:
            # The catalogue is up, so its files can still be checked.
            job.problems.append(str(error))
        finally:
            self._report_unknown(intake)
            sweep.set_aside_long_doubted(intake)
        harvest_files(job)
        return whole

    def finish(self, *, complete: bool) -> int:
        """Record the outcome. Returns how many records are held."""
        if complete:
            self._save(succeeded_at=time.time(), error=None)
        else:
            stopped = "The last run stopped at its --limit."
            self._save(error=" ".join(dict.fromkeys(self.job.problems)) or stopped)
        if self.job.mirror.shared:
            note_run_ended(self.job.mirror.private, self.job.catalogue.name)
        return self.job.mirror.catalogue(self.job.catalogue.name).records

    def _plan(self) -> None:
        catalogue, state = self.job.catalogue, self.state
        asked = [catalogue.url, catalogue.kind, catalogue.format, sorted(catalogue.sets)]
        scope = json.encode([*asked, *sorted(catalogue.hidden_fields)]).decode()
        if scope != state.scope or (self.job.full and state.reread_before is None):
            self._save(scope=scope, mark=None, resume=None, reread_before=self.started)
        if not (state.records or state.authorities):
            self._save(verified_at=self.started)

    def _harvest(self, intake: Intake) -> None:
        job, state = self.job, self.state
        days_since_sweep = (self.started - (state.swept_at or 0)) / DAY
        sweep_due = state.sweep_owed or days_since_sweep >= job.catalogue.sweep_every
        listing = self._read(intake, sweep_due=sweep_due)
        if listing is None and (sweep_due or self.state.sweep_owed):
            listing = sweep.list_everything(intake)
        if listing is not None:
            # Withdrawals come first: fetching many new records can take hours.
            sweep.settle_absentees(intake, listing, state.records)
        sweep.read_wanted(intake)
        sweep.check_each(intake, self._due_for_recheck(intake))
        rereading.recheck_hidden_fields(intake)
        recheck_copies(intake)
        intake.wanted |= dict.fromkeys(intake.holdings.unheld_authorities(), "")
        sweep.read_wanted(intake)
        self._report_unknown(intake)
        self._save(reread_before=None)
        if listing is not None:
            self._save(swept_at=self.started, verified_at=self.started, sweep_owed=False)

    def _read(self, intake: Intake, *, sweep_due: bool) -> sweep.Walked | None:
        """Read what changed. Returns the walk if it can stand for a listing of everything."""
        job, state = self.job, self.state
        walked, mark, whole = sweep.Walked(), state.mark, not (state.mark or state.resume)
        job.progress.step("reading")
        try:
            for batch in intake.source.read(state.mark, state.resume):
                intake.absorb(batch, resume=batch.resume, sweep_owed=True)
                mark = batch.mark or mark
                job.progress.advance(walked.note(batch), walked.expected)
                idle = job.tally["unchanged"] - 10 * (job.tally["added"] + job.tally["changed"])
                if batch.optional and sweep_due and idle >= UNCHANGED_BEFORE_GIVING_UP:
                    break
        except (BadReplyError, UnavailableError) as error:
            if not _is_worth_listing(error, stuck=bool(state.resume) and not walked.count):
                raise
            job.problems.append(f"{error} The rest was sought through the catalogue's listing.")
            listing = sweep.list_everything(intake)
            self._save(mark=mark, resume=None, sweep_owed=True)
            return listing
        doubtful = bool(walked.gap or walked.short or state.resume)
        owed = doubtful or whole or state.sweep_owed or bool(intake.wanted)
        self._save(mark=mark, resume=None, sweep_owed=owed)
        return walked if whole and not doubtful else None

    def _due_for_recheck(self, intake: Intake) -> list[str]:
        due = []
        if self._held_before:
            before = self.state.reread_before
            due += intake.holdings.checked_before(before) if before else []
            due += rereading.due_for_recheck(intake, self.started)
        return list(dict.fromkeys(due + intake.holdings.doubted(before=self.started)))

    @property
    def _held_before(self) -> bool:
        return bool(self.state.records or self.state.authorities)

    def _report_unknown(self, intake: Intake) -> None:
        if intake.unknown:
            intake.holdings.doubt(list(intake.unknown), self.started)
            reason = Counter(intake.unknown.values()).most_common(1)[0][0]
            self.job.problems.append(
                f"Records that could not be checked, and were neither added nor removed: "
                f"{len(intake.unknown):,} ({reason.rstrip('.')})."
            )
            self.job.skipped += intake.unknown
            intake.unknown.clear()

    def _save(self, **values: object) -> None:
        with self.job.mirror.database.writing() as connection:
            set_state(connection, self.job.catalogue.name, **values)
        self.state = self.state._replace(**values)  # type: ignore[arg-type]


def _is_worth_listing(error: Exception, *, stuck: bool) -> bool:
    """Whether a read failed at one place while the catalogue is up, or failed there last time."""
    if isinstance(error, BadReplyError | BrokenPageError):
        return not isinstance(error, UnreadFormatError)
    return stuck and isinstance(error.__cause__, PassingError) and not error.__cause__.retry_after
