"""The operator's view of each catalogue: what readers see, with schedule and errors added."""

import time
from datetime import UTC, datetime

from pydantic import Field

from harvest.locks import is_being_harvested
from index.mirror import DAY
from index.reading.catalogues import CatalogueView, list_catalogues
from index.reading.common import Result, timestamp
from index.store.catalogues import enrol
from index.store.private import SetAside
from schedules.timetable import timetable_of
from serve.app import App


class CatalogueStatus(CatalogueView):
    configured: bool = Field(description="False if it was taken out of sheaf.toml by hand.")
    running: bool
    set_aside: int
    last_attempt: str | None
    next_run: str | None = Field(description="When a running schedule would harvest it next.")
    last_error: str | None


class Status(Result):
    home: str
    catalogues: list[CatalogueStatus]
    note: str | None


def status(app: App) -> Status:
    mirror, configured = app.mirror, app.catalogues()
    for name in configured.keys() - mirror.catalogues().keys():
        added = configured[name]
        enrol(mirror.database, name, added.title or name, added.url, added.kind)
    listed, states, rows = list_catalogues(mirror), mirror.catalogues(), []
    for view in listed.catalogues:
        timetable = timetable_of(configured[view.name]) if view.name in configured else None
        next_run = timetable.next_after(datetime.now(UTC)) if timetable else None
        state, running = states[view.name], is_being_harvested(mirror, view.name)
        killed = state.attempted_at is not None and not (state.complete or running)
        unverified = 0 if state.verified_at is None else time.time() - state.verified_at
        rows.append(
            CatalogueStatus(
                **view.model_dump(exclude={"withheld"}),
                # The command line itself withholds nothing, but its operator needs to know.
                withheld=unverified > app.settings.max_age * DAY,
                configured=view.name in configured,
                set_aside=SetAside(mirror.private, view.name).count(),
                last_attempt=timestamp(state.attempted_at),
                next_run=timestamp(next_run.timestamp()) if next_run else None,
                running=running,
                last_error=state.error or ("The last harvest was cut short." if killed else None),
            )
        )
    return Status(home=str(app.home), catalogues=rows, note=listed.note)
