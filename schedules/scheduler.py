"""Running harvests on their schedules, each in a process of its own so that readers never wait."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from harvest.catalogue import Catalogue
from harvest.locks import is_being_harvested
from index.errors import SheafError
from index.mirror import Mirror
from schedules import claims
from schedules.following import Follower
from schedules.timetable import Timetable, timetable_of

log = logging.getLogger(__name__)

HARVESTS_AT_ONCE = 8
REREAD_SETTINGS_SECONDS = 30
WATCH_CLUSTER_SECONDS = 10


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger counts weekdays from Monday, where cron starts on Sunday."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return self.timetable.next_after(previous or now)


class Scheduler:
    def __init__(
        self,
        mirror: Mirror,
        catalogues: Callable[[], Mapping[str, Catalogue]],
        command: list[str],
        *,
        harvests: bool = True,
    ) -> None:
        """Without `harvests`, it runs only chores and what `run_now` asks for."""
        self._mirror = mirror
        self._harvests = harvests
        self._catalogues = catalogues
        self._command = command
        self._planned: dict[str, Timetable] = {}
        self._planned_at: dict[str, float] = {}
        self._claiming: set[str] = set()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._turns: dict[str, threading.Lock] = {}
        self._stopped = threading.Event()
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
        if self._mirror.shared:
            self.every(WATCH_CLUSTER_SECONDS, self._look_for_owed)
            # Rebuilding an index can take minutes, which must delay neither chores nor the exit.
            threading.Thread(target=self._follow, daemon=True).start()

    def every(self, seconds: float, chore: Callable[[], object]) -> None:
        self._jobs.add_job(chore, "interval", seconds=seconds, executor="upkeep")

    def run_now(self, name: str) -> None:
        self._jobs.add_job(self._harvest, args=[name])

    def stop(self) -> None:
        """End running harvests too. They lose nothing, and the next run carries on."""
        self._stopped.set()
        self._jobs.shutdown(wait=False)
        for process in list(self._running):
            process.terminate()
            process.wait()

    def _follow(self) -> None:
        follower = Follower(self._mirror)
        while not self._stopped.wait(WATCH_CLUSTER_SECONDS):
            try:
                follower.step()
            except (SheafError, OSError) as error:
                log.warning("This node cannot follow the cluster just now. %s", error)
            except Exception:
                log.exception("Following the cluster failed")

    def _replan(self) -> None:
        try:
            self._plan()
        except SheafError as error:
            log.warning("Keeping the schedule as it was. %s", error)

    def _plan(self) -> None:
        timetables = {name: timetable_of(entry) for name, entry in self._catalogues().items()}
        wanted = {name: timetable for name, timetable in timetables.items() if timetable}
        if wanted == self._planned or not self._harvests:
            return
        last_runs = {name: state.attempted_at for name, state in self._mirror.catalogues().items()}
        for name in self._planned.keys() - wanted.keys():
            self._jobs.remove_job(name)
        now = datetime.now(UTC)
        changed = {name: new for name, new in wanted.items() if self._planned.get(name) != new}
        self._planned_at |= dict.fromkeys(changed, now.timestamp())
        self._planned = wanted
        for name, timetable in changed.items():
            last_run = last_runs.get(name)
            missed = last_run is not None and timetable.missed_since(last_run, now)
            self._jobs.add_job(
                self._harvest_if_owed if self._mirror.shared else self._harvest,
                _Trigger(timetable),
                args=[name],
                id=name,
                name=f"harvest {name}",
                replace_existing=True,
                next_run_time=now if missed else timetable.next_after(now),
            )

    def _look_for_owed(self) -> None:
        """Find the runs that a killed node left, or that had to wait for their host."""
        try:
            for name in claims.owed(self._mirror, self._planned, self._planned_at):
                if name not in self._claiming and not is_being_harvested(self._mirror, name):
                    self._claiming.add(name)
                    self._jobs.add_job(self._harvest_if_owed, args=[name])
        except SheafError as error:
            log.warning("Cannot look for harvests to take over. %s", error)

    def _harvest_if_owed(self, name: str) -> None:
        try:
            if catalogue := self._catalogues().get(name):
                with claims.claim(self._mirror, catalogue, self._planned, self._planned_at) as ours:
                    if ours:
                        self._harvest(name)
        except SheafError as error:
            log.warning("The harvest of %s has to wait. %s", name, error)
        finally:
            self._claiming.discard(name)

    def _harvest(self, name: str) -> None:
        if (catalogue := self._catalogues().get(name)) is None:
            return
        # Catalogues on one host take turns, as they do in a single `sheaf harvest`.
        with self._turns.setdefault(claims.host_of(catalogue), threading.Lock()):
            if self._stopped.is_set():
                return
            log.info("Harvesting %s", name)
            process = subprocess.Popen(
                [*self._command, "harvest", "--verbose", name],
                env={**os.environ, "SHEAF_HOME": str(self._mirror.home)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
            )
            self._running.add(process)
            if sys.platform != "win32":
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, 15)
            said = process.communicate()[0].decode(errors="replace").strip()
            self._running.discard(process)
        fine = process.returncode == 0 or self._stopped.is_set()
        level = logging.INFO if fine else logging.WARNING
        log.log(level, "%s", said or f"The harvest of {name} was ended.")
