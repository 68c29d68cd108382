"""Where the store and the search index are, when several machines share them."""

import re

from pydantic import BaseModel, Field, SecretStr, field_validator

lazy from index.opensearch.address import read_address

# An unescaped @ or / would make part of the password a host name, to be looked up in the DNS.
_POSTGRESQL_URL = re.compile(r"postgres(ql)?(\+psycopg)?://([^@/]*@)?[^@]*")


class ClusterSettings(BaseModel):
    database_url: SecretStr | None = Field(
        None,
        description="Keep the store in PostgreSQL, at postgresql://USER:PASSWORD@HOST/NAME. "
        "Prefer the variable when it holds a password.",
    )
    database_reader_url: SecretStr | None = Field(
        None,
        description="The same database for `sheaf sql`, as a role that can read only public data.",
    )
    search_url: SecretStr | None = Field(
        None,
        description="Keep the search index in OpenSearch, at https://USER:PASSWORD@HOST:9200/NAME. "
        "NAME begins the indexes' names (default: sheaf). "
        "Prefer the variable when it holds a password.",
    )
    harvester: bool = Field(
        True, description="Whether `sheaf serve` runs scheduled harvests on this node."
    )

    @field_validator("database_url", "database_reader_url")
    @classmethod
    def _check_database_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not _POSTGRESQL_URL.fullmatch(url.get_secret_value()):
            raise ValueError(
                "write it as postgresql://USER:PASSWORD@HOST/NAME, with any @ or / in the "
                "password as %40 or %2F"
            )
        return url or None

    @field_validator("search_url")
    @classmethod
    def _check_search_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            read_address(url.get_secret_value())
        return url or None


def revealed(url: SecretStr | None) -> str | None:
    return url.get_secret_value() if url else None
