"""Where the records database is, and what the schedule adds to its table of periods."""

from datetime import date

from pydantic import BaseModel, Field, SecretStr, field_validator


class RetentionSettings(BaseModel):
    records_database_url: SecretStr | None = Field(
        default=None,
        description="The records database for retention: sqlite:///PATH, a plain path, or "
        "postgresql://USER:PASSWORD@HOST/NAME. Prefer the variable when it holds a password.",
    )
    retention_trigger_column: str = Field(
        default="joining_date",
        description="The column of active_records whose date starts the retention period.",
    )
    retention_year_end: str | None = Field(
        default=None,
        description="The last day of the records year as MM-DD, such as 12-31 or 03-31. When set, "
        "periods run from the end of the year that contains the trigger date.",
    )
    retention_permanent_types: list[str] = Field(
        default_factory=list,
        description="Document types that are kept for good and never fall due.",
    )
    retention_holds_table: str | None = Field(
        default=None,
        description="The table or view of legal holds in the records database. "
        "Unset, legal_holds is used if it exists.",
    )
    retention_timeout: float = Field(
        default=60,
        gt=0,
        le=86_400,
        description="Seconds that a query of the records database may take.",
    )

    @field_validator("retention_year_end")
    @classmethod
    def _is_a_day_of_the_year(cls, value: str | None) -> str | None:
        if not value:
            return None
        try:
            month, day = map(int, value.split("-"))
            return f"{date(2000, month, day):%m-%d}"
        except ValueError, OverflowError:
            raise ValueError("give the year's last day as MM-DD, such as 12-31") from None
