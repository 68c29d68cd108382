"""A catalogue as the operator describes it in `sheaf.toml`, and the settings of a harvest."""

import re
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

Kind = Literal["oai", "atom", "atom-ahg", "openric", "dspace", "dspace-legacy", "invenio"]
FilePolicy = Literal["all", "on-demand", "none"]

RECHECK_HOURS = 6
UNPACED_RATE = 20
"""Requests a second that a catalogue with no pacing is taken to manage."""

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
FILE_HOST = re.compile(r"(?i:https?://)?(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/\S*)?")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[str], BeforeValidator(_one_or_many)]


class Catalogue(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = Field(description="Its short name, and the start of its records' ids.")
    url: str = Field(description="The address to harvest.")
    kind: Kind = Field("oai", description="The platform.")
    title: str = Field("", description="Its name for people.")
    sets: Texts = Field([], description="Only these OAI sets, communities or collections.")
    format: str = Field("", description="The OAI-PMH metadata prefix. Empty means `oai_dc`.")
    hidden_fields: Texts = Field(
        [], description="DSpace fields to leave out, such as `dc.description.notes`."
    )
    key_env: str = Field("", description="The environment variable that holds its service key.")
    files: FilePolicy = Field("all", description="When to fetch PDFs and reference images.")
    file_hosts: Texts = Field([], description="Other hosts that its files may come from.")
    rate: float = Field(1.0, ge=0, description="Requests a second at most. 0 means no pacing.")
    connections: int = Field(
        1, ge=1, le=16, description="Requests side by side. Raise it only for your own catalogue."
    )
    schedule: str = Field("", description="A cron expression, or `off`. Empty means nightly.")
    timezone: str = Field("", description="The schedule's time zone. Empty means this machine's.")
    sweep_every: float = Field(
        0, ge=0, description="Days between sweeps of the whole listing. 0 means every run."
    )
    recheck_days: float | None = Field(
        None, ge=0, description="Days until each record is asked for again. Default: by platform."
    )
    trial_until: datetime | None = Field(
        None, description="When a trial catalogue lapses. Its address must be public."
    )

    @property
    def nightly_rechecks(self) -> int:
        """How many one-by-one checks fit into a night. More would hold up the next sweep."""
        return max(1, round((self.rate or UNPACED_RATE) * RECHECK_HOURS * 3600))

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not NAME.fullmatch(name):
            raise ValueError("use up to 40 lower-case letters, digits, - and _")
        return name

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address that starts with http:// or https://")
        if parts.username is not None:
            raise ValueError("leave out the user name and password: Sheaf harvests as a visitor")
        if re.search(r"\s", parts.netloc):
            raise ValueError("a host name holds no spaces")
        return url.strip()

    @field_validator("file_hosts")
    @classmethod
    def _check_file_hosts(cls, hosts: list[str]) -> list[str]:
        if not all(FILE_HOST.fullmatch(host.strip()) for host in hosts):
            raise ValueError("give each host by its whole name, such as files.example.org")
        return [host.strip() for host in hosts]

    @field_validator("key_env")
    @classmethod
    def _check_key_env(cls, variable: str) -> str:
        if variable and not VARIABLE.fullmatch(variable):
            raise ValueError("give the name of an environment variable, never the key itself")
        if variable.upper().startswith("SHEAF_STAFF_KEY"):
            raise ValueError("a staff key is never used to harvest; name a service key's variable")
        return variable


class HarvestSettings(BaseModel):
    contact: str = Field(
        "", description="An email address or URL that catalogues see in the User-Agent."
    )
    timeout: float = Field(70, gt=0, description="Seconds that a catalogue may stay silent.")
    retry_wait: float = Field(
        0.75, ge=0, description="Seconds before the first retry. Each later wait doubles."
    )
    max_wait: float = Field(
        3700, ge=0, description="The most seconds to wait for one request when a catalogue asks."
    )
    max_response_mb: float = Field(
        128, gt=0, description="The largest page of metadata to accept, unpacked, in MiB."
    )
    max_records: int = Field(
        20_000_000, gt=0, description="The most records to take from one list of a catalogue."
    )
    max_age: float = Field(
        30, gt=0, description="Days unverified after which `sheaf serve` withholds a catalogue."
    )
