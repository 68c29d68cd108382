"""A case is one way to use one command, tool or route, and this is how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from statistics import median

SECONDS_A_CASE = 6
"""A slow case gets fewer rounds than it asks for."""


class BadAnswerError(Exception):
    pass


class UnavailableError(Exception):
    """The case needs a program that this machine lacks."""


@dataclass
class Case:
    subject: str
    """Such as `sheaf show`, `get_record` or `GET /record/{id:path}`."""
    variant: str
    run: Callable
    """Takes the rig. Its last call on the rig is the one timed, so earlier ones may prepare."""
    rounds: int
    whole_mirror: bool = False
    patient: bool = False
    """A target depends on it, so it gets all its rounds."""

    @property
    def name(self):
        return f"{self.subject}: {self.variant}" if self.variant else self.subject


@dataclass
class Outcome:
    seconds: list = field(default_factory=list)
    error: str = ""
    skipped: str = ""

    @property
    def median(self):
        return median(self.seconds)

    @property
    def p95(self):
        return sorted(self.seconds)[ceil(0.95 * len(self.seconds)) - 1]


def measure(case, rig, most_rounds=None):
    outcome, started = Outcome(), time.perf_counter()
    rig.draw.reseed(case.name)
    try:
        for _ in range(min(case.rounds, most_rounds or case.rounds)):
            rig.seconds = None
            case.run(rig)
            assert rig.seconds is not None, f"{case.name} asked nothing"
            outcome.seconds.append(rig.seconds)
            if not case.patient and time.perf_counter() - started > SECONDS_A_CASE:
                break
    except UnavailableError as reason:
        outcome.skipped = str(reason)
    except Exception as error:
        outcome.error = " ".join(f"{type(error).__name__}: {error}".split())[:400]
    if outcome.error or outcome.seconds[-1:] > [SECONDS_A_CASE]:
        print(f"  {case.name}: {outcome.error or f'{outcome.median:.0f} s'}", flush=True)
    return outcome
