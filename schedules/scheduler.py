"""Running harvests on their schedules, each in a process of its own so that readers never wait."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from harvest.catalogue import Catalogue
from index.errors import UsageError
from index.mirror import Mirror
from schedules.timetable import Timetable, timetable_of

log = logging.getLogger(__name__)

HARVESTS_AT_ONCE = 8
REREAD_SETTINGS_SECONDS = 30


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger counts weekdays from Monday, where cron starts on Sunday."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return self.timetable.next_after(previous or now)


class Scheduler:
    def __init__(
        self, home: Path, catalogues: Callable[[], Mapping[str, Catalogue]], command: list[str]
    ) -> None:
        self._home = home
        self._catalogues = catalogues
        self._command = command
        self._planned: dict[str, Timetable] = {}
        self._running: set[subprocess.Popen[bytes]] = set()
        self._turns: dict[str, threading.Lock] = {}
        self._stopped = False
        self._jobs = BackgroundScheduler(
            executors={
                "default": ThreadPoolExecutor(HARVESTS_AT_ONCE),
                "upkeep": ThreadPoolExecutor(1),
            },
            # After a laptop's sleep, however long, a missed harvest runs once.
            job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None},
            timezone=UTC,
        )

    def start(self) -> None:
        self._plan()
        self.every(REREAD_SETTINGS_SECONDS, self._replan)
        self._jobs.start()

    def every(self, seconds: float, chore: Callable[[], object]) -> None:
        self._jobs.add_job(chore, "interval", seconds=seconds, executor="upkeep")

    def run_now(self, name: str) -> None:
        self._jobs.add_job(self._harvest, args=[name])

    def stop(self) -> None:
        """End running harvests too. They lose nothing, and the next run carries on."""
        self._stopped = True
        self._jobs.shutdown(wait=False)
        for process in list(self._running):
            process.terminate()
            process.wait()

    def _replan(self) -> None:
        try:
            self._plan()
        except UsageError as error:
            log.warning("Keeping the schedule as it was. %s", error)

    def _plan(self) -> None:
        timetables = {name: timetable_of(entry) for name, entry in self._catalogues().items()}
        wanted = {name: timetable for name, timetable in timetables.items() if timetable}
        if wanted == self._planned:
            return
        for name in self._planned.keys() - wanted.keys():
            self._jobs.remove_job(name)
        with closing(Mirror(self._home)) as mirror:
            last_runs = {name: state.attempted_at for name, state in mirror.catalogues().items()}
        now = datetime.now(UTC)
        for name, timetable in wanted.items():
            if self._planned.get(name) != timetable:
                last_run = last_runs.get(name)
                missed = last_run is not None and timetable.missed_since(last_run, now)
                self._jobs.add_job(
                    self._harvest,
                    _Trigger(timetable),
                    args=[name],
                    id=name,
                    name=f"harvest {name}",
                    replace_existing=True,
                    next_run_time=now if missed else timetable.next_after(now),
                )
        self._planned = wanted

    def _harvest(self, name: str) -> None:
        if (catalogue := self._catalogues().get(name)) is None:
            return
        # Catalogues on one host take turns, as they do in a single `sheaf harvest`.
        with self._turns.setdefault(catalogue.url.split("/")[2], threading.Lock()):
            if self._stopped:
                return
            log.info("Harvesting %s", name)
            process = subprocess.Popen(
                [*self._command, "harvest", "--verbose", name],
                env={**os.environ, "SHEAF_HOME": str(self._home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            self._running.add(process)
            if sys.platform != "win32":
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, 15)
            said = process.communicate()[0].decode(errors="replace").strip()
            self._running.discard(process)
        level = logging.INFO if process.returncode == 0 or self._stopped else logging.WARNING
        log.log(level, "%s", said or f"The harvest of {name} was ended.")
