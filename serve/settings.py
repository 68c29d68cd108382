"""Every setting, and how `sheaf.toml` and the `SHEAF_*` variables become them."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_origin

from pydantic import ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from harvest.catalogue import Catalogue
from harvest.deposits.settings import DepositSettings
from harvest.proposals.settings import ProposalSettings
from harvest.settings import RunSettings
from index.errors import UsageError
from serve.auth.settings import AuthSettings
from serve.cluster_settings import ClusterSettings
from serve.retention.settings import RetentionSettings
from serve.web.settings import WebSettings

Toolset = Literal["read", "propose", "deposit", "curate", "retention"]

FILE_NAME = "sheaf.toml"
MAX_FILE_BYTES = 4 * 2**20


class Settings(
    ClusterSettings,
    RetentionSettings,
    DepositSettings,
    ProposalSettings,
    AuthSettings,
    WebSettings,
    RunSettings,
):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    toolsets: list[Toolset] = Field(["read"], description="The groups of MCP tools to offer.")
    lang: str = Field(
        "", description="The language of tool descriptions and errors. Empty means the locale's."
    )
    catalogues: dict[str, Catalogue] = Field({}, description="One table for each catalogue.")

    @field_validator("catalogues", mode="before")
    @classmethod
    def _name_catalogues(cls, tables: object) -> object:
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise ValueError("write each catalogue as a table of its own, like [catalogues.name]")
        return {name: {**table, "name": name} for name, table in tables.items()}


def default_home(environment: Mapping[str, str] = os.environ) -> Path:
    if chosen := environment.get("SHEAF_HOME", "").strip():
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("sheaf", appauthor=False)


def variable_for(key: str) -> str:
    return f"SHEAF_{key.upper()}"


def load_settings(home: Path, environment: Mapping[str, str] = os.environ) -> Settings:
    """A variable outranks the file, which outranks the default."""
    path = home / FILE_NAME
    try:
        values = tomllib.loads(read_settings_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = " Put a Windows path in 'single quotes'." if "'\\'" in str(error) else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{advice}") from None
    from_variables = set()
    for key, field in Settings.model_fields.items():
        if key != "catalogues" and (value := environment.get(variable_for(key), "").strip()):
            values[key] = value
            from_variables.add(key)
        if get_origin(field.annotation) is list and isinstance(values.get(key), str):
            values[key] = [part.strip() for part in values[key].split(",") if part.strip()]
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] and problem["loc"][0] in from_variables:
            raise UsageError(f"{variable_for(str(problem['loc'][0]))}: {why(problem)}.") from None
        where = ".".join(map(str, problem["loc"]))
        raise UsageError(f"{path}: {where}: {why(problem)}.") from None


def read_settings_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large for settings.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def why(problem: ErrorDetails) -> str:
    """Word a validation failure without its input, which may be a secret."""
    if problem["type"] == "missing":
        return "this key is missing"
    if problem["type"] != "extra_forbidden":
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return message[0].lower() + message[1:]
    key, in_catalogue = str(problem["loc"][-1]), len(problem["loc"]) > 1
    here: Any = Catalogue if in_catalogue else Settings
    if in_catalogue and key in Settings.model_fields:
        return "this setting belongs above the first [catalogues.name] table"
    if not in_catalogue and key in Catalogue.model_fields:
        return "this key belongs in a [catalogues.name] table"
    near = difflib.get_close_matches(key.lower(), here.model_fields, n=1)
    return "there is no such setting" + (f"; did you mean `{near[0]}`" if near else "")
