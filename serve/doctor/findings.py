"""What a check found, and what to do about it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from index.errors import SheafError

Verdict = Literal["ok", "warning", "failed", "skipped"]


class Outcome(NamedTuple):
    verdict: Verdict
    found: str
    advice: str | None = None


class Finding(BaseModel):
    check: str
    verdict: Verdict
    found: str
    advice: str | None = Field(None, description="What to do, unless `found` already says.")


class Diagnosis(BaseModel):
    subject: str = Field(description="The home or the address that was checked.")
    healthy: bool = Field(description="Whether no check failed. There may be warnings.")
    findings: list[Finding]


def diagnose(
    subject: str, checks: Mapping[str, Callable[[], Iterable[Outcome]]], *, vital: Iterable[str]
) -> Diagnosis:
    """Run the checks in order. Once a `vital` one fails, the rest could only repeat it."""
    findings: list[Finding] = []
    blocker = None
    for name, check in checks.items():
        outcomes: list[Outcome] = []
        try:
            outcomes += [Outcome("skipped", f"Mend {blocker} first.")] if blocker else check()
        except (SheafError, OSError) as error:
            outcomes.append(Outcome("failed", str(error)))
        findings += [Finding(check=name, **outcome._asdict()) for outcome in outcomes]
        if name in vital and any(outcome.verdict == "failed" for outcome in outcomes):
            blocker = name
    healthy = all(finding.verdict != "failed" for finding in findings)
    return Diagnosis(subject=subject, healthy=healthy, findings=findings)
