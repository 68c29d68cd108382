"""Ready text for cron and systemd, for those who would rather not keep Sheaf running."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harvest.catalogue import Catalogue
from index.errors import UsageError
from schedules.timetable import Timetable, timetable_of

WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def _scheduled(catalogues: Iterable[Catalogue]) -> list[tuple[Catalogue, Timetable]]:
    found = [(entry, timetable) for entry in catalogues if (timetable := timetable_of(entry))]
    if not found:
        raise UsageError("No catalogue has a schedule. Add one with `sheaf add URL`.")
    return found


def crontab(catalogues: Iterable[Catalogue], home: Path, command: Sequence[str]) -> Iterator[str]:
    yield "# Add these lines with `crontab -e`. Cron mails you only when a run goes wrong."
    zone = ""
    # CRON_TZ holds for every line after it, so those in the machine's own zone come first.
    for catalogue, timetable in sorted(_scheduled(catalogues), key=lambda s: s[1].zone_name):
        if timetable.zone_name != zone:
            zone = timetable.zone_name
            yield "# Debian's and macOS's cron ignore CRON_TZ, and use the machine's time zone."
            yield f"CRON_TZ={zone}"
        if catalogue.key_env:
            yield f"# Set {catalogue.key_env} above this line."
        run = f"SHEAF_HOME={shlex.quote(str(home))} {shlex.join([*command, 'harvest'])}"
        yield f"{timetable.expression} {run} {catalogue.name}".replace("%", r"\%")


def systemd_units(
    catalogues: Iterable[Catalogue], home: Path, command: Sequence[str]
) -> dict[str, str]:
    """The text of one service template and a timer for each catalogue, by file name."""
    program = " ".join(_quoted(word) for word in command)
    units = {
        "sheaf-harvest@.service": "[Unit]\nDescription=Harvest %i into Sheaf\n\n"
        f"[Service]\nType=oneshot\nNice=15\nEnvironment={_quoted(f'SHEAF_HOME={home}')}\n"
        "# Service keys go into this file, as NAME=value.\n"
        f"EnvironmentFile=-{str(home / 'keys.env').replace('%', '%%')}\n"
        f"ExecStart={program} harvest %i\n"
    }
    for catalogue, timetable in _scheduled(catalogues):
        times = "".join(f"OnCalendar={time}\n" for time in on_calendar(timetable))
        units[f"sheaf-harvest@{catalogue.name}.timer"] = (
            f"[Unit]\nDescription=Harvest {catalogue.name} on schedule\n\n"
            f"[Timer]\n{times}Persistent=true\n\n[Install]\nWantedBy=timers.target\n"
        )
    return units


def on_calendar(timetable: Timetable) -> list[str]:
    cron = timetable.fields()
    numbers: list[Any] = [*cron.days, *cron.weekdays]
    if not all(isinstance(number, int) and number >= 0 for number in numbers):
        raise UsageError(f"systemd has no form of {timetable.expression!r}. Use `sheaf serve`.")
    months, days = _listed(cron.months, 12), _listed(cron.days, 31)
    names = dict.fromkeys(WEEKDAYS[day] for day in sorted(numbers[len(cron.days) :]))
    weekdays = "" if len(names) == 7 else ",".join(names)
    time = f"{_listed(cron.hours, 24)}:{_listed(cron.minutes, 60)}:00 {timetable.zone_name}"
    # Given both, cron runs on either the day of the month or the weekday; systemd wants both.
    dates = [(weekdays, days)] if cron.day_and else [("", days), (weekdays, "*")]
    return [f"{weekday} *-{months}-{day} {time}".strip() for weekday, day in dates]


def _listed(values: Iterable[Any], every: int) -> str:
    chosen = sorted(values)
    return "*" if len(chosen) == every else ",".join(f"{value:02}" for value in chosen)


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'
