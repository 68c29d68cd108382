"""Every setting, and how `sheaf.toml` and the `SHEAF_*` variables become them."""

import difflib
import os
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails
lazy from platformdirs import user_data_path

from harvest.catalogue import Catalogue
from harvest.deposits.settings import DepositSettings
from harvest.proposals.settings import ProposalSettings
from harvest.settings import RunSettings
from index.errors import UsageError
from serve.auth.settings import AuthSettings
from serve.cluster_settings import ClusterSettings
from serve.retention.settings import RetentionSettings
from serve.settings_text import WINDOWS_PATH_ADVICE, read_toml
from serve.web.settings import WebSettings

Toolset = Literal["read", "propose", "deposit", "curate", "retention"]

FILE_NAME = "sheaf.toml"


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
    if chosen := _variable(environment, "SHEAF_HOME"):
        return Path(chosen).expanduser().absolute()
    return user_data_path("sheaf", appauthor=False)


def variable_for(key: str) -> str:
    return f"SHEAF_{key.upper()}"


def load_settings(home: Path, environment: Mapping[str, str] = os.environ) -> Settings:
    """A variable outranks the file, which outranks the default."""
    path = home / FILE_NAME
    values, from_variables = read_toml(path), set()
    for key in Settings.model_fields.keys() - {"catalogues"}:
        if value := _variable(environment, variable_for(key)):
            values[key] = value
            from_variables.add(key)
    _as_meant(values, Settings, f"{path}: ")
    tables = values.get("catalogues")
    for name, table in tables.items() if isinstance(tables, dict) else ():
        if isinstance(table, dict):
            _as_meant(table, Catalogue, f"{path}: catalogues.{name}.")
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] and problem["loc"][0] in from_variables:
            raise UsageError(f"{variable_for(str(problem['loc'][0]))}: {why(problem)}.") from None
        where = ".".join(map(str, problem["loc"]))
        raise UsageError(f"{path}: {where}: {why(problem)}.") from None


def _variable(environment: Mapping[str, str], name: str) -> str:
    """Windows' `set` and Docker's --env-file leave the quotes in."""
    value = environment.get(name, "").strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value


def _as_meant(values: dict[str, Any], model: type[BaseModel], where: str) -> None:
    """Split lists that were typed as one text, and take a choice in any case."""
    for key in values.keys() & model.model_fields.keys():
        kind, value = model.model_fields[key].annotation, values[key]
        if isinstance(value, str) and re.match(r"[A-Za-z]:.*[\b\t\n\f\r]", value):
            raise UsageError(f"{where}{key}: a backslash got lost. {WINDOWS_PATH_ADVICE}")
        if get_origin(kind) is list:
            if isinstance(value, str):
                value = [part.strip() for part in value.split(",") if part.strip()]
            if isinstance(value, list):
                values[key] = [_choice(each, get_args(kind)[0]) for each in value]
        else:
            values[key] = _choice(value, kind)


def _choice(value: object, kind: object) -> object:
    if get_origin(kind) is not Literal or not isinstance(value, str):
        return value
    return re.sub(r"[ _]", "-", unicodedata.normalize("NFKC", value).strip(" .").lower())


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
