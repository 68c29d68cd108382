"""What the audit trail adds up to."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from threading import Lock

from msgspec import DecodeError, Struct, json

from serve.usage.trail import day_files, first_day


class Call(Struct, frozen=True):
    who: str
    tool: str
    outcome: str


Outcomes = Counter[str]


@dataclass
class Usage:
    by_day: dict[str, Outcomes] = field(default_factory=dict)
    by_tool: dict[str, Outcomes] = field(default_factory=lambda: defaultdict(Counter))
    by_key: dict[str, Outcomes] = field(default_factory=lambda: defaultdict(Counter))
    outcomes: Outcomes = field(default_factory=Counter)


class Tally:
    """Remembers how far it has read each day's file, so that a line is counted once."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._read: dict[str, tuple[int, Counter[Call]]] = {}
        self._lock = Lock()

    def usage(self, days: int) -> Usage:
        files, first, usage = day_files(self._home), first_day(days), Usage()
        with self._lock:
            self._read = {day: read for day, read in self._read.items() if day in files}
            for day in ((first + timedelta(n)).isoformat() for n in range(days)):
                usage.by_day[day] = Counter()
                for call, count in self._calls(day, files[day]).items() if day in files else ():
                    groups = (usage.by_day[day], usage.by_tool[call.tool], usage.by_key[call.who])
                    for outcomes in (*groups, usage.outcomes):
                        outcomes[call.outcome] += count
        return usage

    def _calls(self, day: str, path: Path) -> Counter[Call]:
        offset, calls = self._read.get(day, (0, Counter()))
        decode = json.Decoder(Call).decode
        with suppress(FileNotFoundError), path.open("rb") as lines:
            lines.seek(offset)
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                offset += len(line)
                # A full disk can leave half a line.
                with suppress(DecodeError, UnicodeDecodeError):
                    calls[decode(line)] += 1
        self._read[day] = (offset, calls)
        return calls
