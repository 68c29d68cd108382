"""Tools that answer from the records database. It names employees, so it is never mirrored."""

from datetime import date
from typing import Annotated

from mcp.types import CallToolResult, TextContent
from pydantic import Field

from index.reading.common import RESULT_CHARACTERS, Cursor, Limit, offset_of
from serve.app import App
from serve.mcp.registry import READS_LIVE, Registry
from serve.retention import due, lookup, overview, results
from serve.retention.paging import Page
from serve.retention.reading import reading
from serve.retention.settings import RetentionSettings
from serve.retention.wording import as_text

Department = Annotated[str | None, Field(description="Only this department, in any letter case.")]
DocumentType = Annotated[str | None, Field(description="Only this type, in any letter case.")]
AsOf = Annotated[date | None, Field(description="Judge as on this day, YYYY-MM-DD. Default today.")]

# The rest is for the summary and the totals.
_ITEM_CHARACTERS = RESULT_CHARACTERS * 3 // 4


def search_retention_records(
    settings: RetentionSettings,
    employee_name: Annotated[
        str | None, Field(description="Part of a name, in any letter case and word order.")
    ] = None,
    department: Department = None,
    document_type: DocumentType = None,
    status: Annotated[
        results.Status | None, Field(description="Only records with this verdict.")
    ] = None,
    as_of: AsOf = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Annotated[CallToolResult, results.Matches]:
    """Find active and archived records by employee, department or type, each with its verdict.

    Use `status` to list all records that are on hold, permanent or unscheduled.
    """
    with reading(settings, as_of) as records:
        page = _page(limit, cursor)
        return _quoted(
            lookup.search(records, page, employee_name, department, document_type, status)
        )


def get_retention_record(
    settings: RetentionSettings,
    record_id: Annotated[
        int | str, Field(description="The record's lasting id, never its archive_id.")
    ],
    as_of: AsOf = None,
) -> Annotated[CallToolResult, results.RecordAnswer]:
    """Read one record, active or archived: when it is due, from which date, and any holds."""
    with reading(settings, as_of) as records:
        return _quoted(lookup.find(records, record_id))


def archival_candidates(
    settings: RetentionSettings,
    department: Department = None,
    document_type: DocumentType = None,
    as_of: AsOf = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Annotated[CallToolResult, results.Candidates]:
    """List the active records that can be archived now, most overdue first.

    Records on legal hold and unscheduled records are reported apart, and must be kept.
    """
    with reading(settings, as_of) as records:
        return _quoted(due.candidates(records, _page(limit, cursor), department, document_type))


def department_summary(
    settings: RetentionSettings, limit: Limit = 100, cursor: Cursor = None
) -> Annotated[CallToolResult, results.Departments]:
    """Count the active and archived records of each department."""
    with reading(settings) as records:
        return _quoted(overview.departments(records, _page(limit, cursor)))


def retention_forecast(
    settings: RetentionSettings,
    months: Annotated[
        int, Field(ge=1, le=due.MAX_MONTHS, description="How many months to look ahead.")
    ] = 12,
    department: Department = None,
    document_type: DocumentType = None,
    as_of: AsOf = None,
) -> Annotated[CallToolResult, results.Forecast]:
    """Count the records that will fall due, month by month. The first and last months are partial.

    It shows when records are due, not when the archival job will move them.
    """
    with reading(settings, as_of) as records:
        return _quoted(due.forecast(records, months, department, document_type))


def audit_history(
    settings: RetentionSettings, limit: Limit = 20, cursor: Cursor = None
) -> Annotated[CallToolResult, results.History]:
    """List the past runs of the archival job, latest first. The log has counts, not record ids."""
    with reading(settings) as records:
        return _quoted(overview.history(records, _page(limit, cursor)))


def retention_policy(settings: RetentionSettings) -> str:
    """How many years each type of record is kept, and the date that they count from."""
    with reading(settings) as records:
        return as_text(overview.policy(records))


def _page(limit: int, cursor: str | None) -> Page:
    return Page(limit, offset_of(cursor), _ITEM_CHARACTERS)


def _quoted(answer: results.Answer) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=as_text(answer))],
        structured_content=answer.model_dump(mode="json"),
    )


def register(registry: Registry, app: App) -> None:
    for operation in (
        search_retention_records,
        get_retention_record,
        archival_candidates,
        department_summary,
        retention_forecast,
        audit_history,
    ):
        registry.tool(operation, app.settings, effect=READS_LIVE)
    registry.resource("policy://retention", retention_policy, app.settings, mime_type="text/plain")
