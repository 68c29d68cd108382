"""When a catalogue is harvested: a cron expression, read as cron reads it, in a time zone."""

import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
lazy from tzlocal import get_localzone

from harvest.catalogue import Catalogue
from index.errors import UsageError

NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Timetable:
    expression: str
    zone_name: str
    """Empty for this machine's own."""
    zone: tzinfo

    def fields(self) -> CronSim:
        return CronSim(self.expression, datetime.now(self.zone))

    def next_after(self, moment: datetime) -> datetime | None:
        return next(CronSim(self.expression, moment.astimezone(self.zone)), None)

    def missed_since(self, last_run: float, now: datetime) -> bool:
        due = self.next_after(datetime.fromtimestamp(last_run, UTC))
        return due is not None and due <= now


def timetable_of(catalogue: Catalogue) -> Timetable | None:
    """None if its schedule is off."""
    written = " ".join(catalogue.schedule.lower().split())
    if written == "off":
        return None
    # Each catalogue gets a minute of its own, so that mirrors do not all arrive on the hour.
    nightly = f"{zlib.crc32(catalogue.name.encode()) % 60} 3 * * *"
    expression = NICKNAMES.get(written, nightly if written in ("", "nightly") else written)
    where = f"sheaf.toml: catalogues.{catalogue.name}"
    try:
        zone = ZoneInfo(catalogue.timezone) if catalogue.timezone else get_localzone()
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise UsageError(f"{where}.timezone: name a zone such as Europe/London or UTC.") from None
    timetable = Timetable(expression, catalogue.timezone, zone)
    try:
        timetable.fields()
        problem = "" if expression.count(" ") == 4 else "it needs five fields"
    except CronSimError as error:
        problem = str(error).lower()
    if problem:
        raise UsageError(f'{where}.schedule: {problem}. Write it like "30 3 * * *", or "off".')
    return timetable
