"""Checking held records against their catalogue as a visitor, without changing the mirror."""

from collections import Counter

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from harvest.errors import UpstreamError
from harvest.files.step import audit_files
from harvest.intake import Intake
from harvest.job import Job
from harvest.source import Check, Visibility
from harvest.sources import source_class
from index.records import record_id, split_id
from index.store.entries import in_catalogue
from index.store.tables import entries


class Audit(BaseModel):
    catalogue: str
    held: int = Field(description="Records and authorities that can be asked for by themselves.")
    public: int
    hidden: int = Field(description="Served by the mirror but closed to a visitor: a leak.")
    unknown: int
    leaks: list[str]
    files: dict[str, int] = Field(description="Their cached files, by the same three answers.")
    error: str | None


def audit(job: Job, sample: int | None) -> Audit:
    """Check this many items, chosen at random, or all of them."""
    source = source_class(job.catalogue.kind)(job.catalogue, job.client)
    intake = Intake(job, source)
    held, chosen = _choose(job, sample)
    public: list[str] = []
    leaks: list[str] = []
    files: Counter[Visibility] = Counter()
    error = None
    job.progress.step("checking", len(chosen))
    try:
        source.begin()
        for upstream_id in chosen:
            check = intake.ask(upstream_id)
            if check.visibility is Visibility.UNKNOWN:
                error = check.reason
            elif check.visibility is Visibility.PUBLIC and check.item is None:
                error = "A record came with no metadata."
            elif hidden := _hidden_within(intake, upstream_id, check):
                leaks += hidden
            else:
                public.append(upstream_id)
            job.progress.advance(1)
        files = audit_files(job, [number for number, _ in intake.holdings.stamps(public).values()])
    except UpstreamError as failure:
        error = str(failure)
    leaking = len(set(leaks) & set(intake.holdings.full_ids(chosen)))
    return Audit(
        catalogue=job.catalogue.name,
        held=held,
        public=len(public),
        hidden=leaking,
        unknown=len(chosen) - len(public) - leaking,
        leaks=leaks,
        files={answer.value: files[answer] for answer in Visibility},
        error=error,
    )


def _choose(job: Job, sample: int | None) -> tuple[int, list[str]]:
    """How many items are held, and the ids to check. The others never leave the database."""
    items = (in_catalogue(job.catalogue.name), entries.c.stamp.is_not(None))
    chosen = select(entries.c.id).where(*items)
    if sample is not None:
        chosen = chosen.order_by(func.random()).limit(min(sample, 2**62))
    with job.mirror.database.reading() as connection:
        held = connection.execute(select(func.count()).where(*items)).scalar_one()
        return held, [split_id(identifier)[1] for identifier in connection.scalars(chosen)]


def _hidden_within(intake: Intake, upstream_id: str, check: Check) -> list[str]:
    """The item if it is hidden, or else the item and those of its parts that are."""
    name = intake.job.catalogue.name
    if check.visibility is Visibility.HIDDEN:
        return [record_id(name, upstream_id)]
    shown = {record_id(name, part.upstream_id) for part in (check.item.parts if check.item else ())}
    closed = [part for part in intake.holdings.parts_of(upstream_id) if part not in shown]
    return [record_id(name, upstream_id), *closed] if closed else []
