"""How people sign in, what they are granted, and what is kept of their calls."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, SecretStr, field_validator

MIN_SECRET_LENGTH = 32


def is_private_channel(address: str) -> bool:
    """Whether a secret sent to this address is safe from the network."""
    parts = urlsplit(address)
    local = parts.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(parts.hostname) and (parts.scheme == "https" or (parts.scheme == "http" and local))


class AuthSettings(BaseModel):
    auth: Literal["off", "catalogue-key", "oidc"] = Field(
        "off", description="How people sign in over HTTP. With `off`, HTTP can only read."
    )
    require_sign_in: bool = Field(
        False, description="Close the site and reading too, and sign the links to images."
    )
    auth_secret: SecretStr | None = Field(
        None, description="Encrypts keys and signs links. Unset, one is generated in secret.key."
    )
    sign_in_catalogues: list[str] = Field(
        [], description="Your own catalogues: only their keys sign in, and their staff are yours."
    )
    grant_staff: list[str] = Field([], description="People and roles who may open /staff/.")
    grant_curate: list[str] = Field([], description="People and roles with the `curate` scope.")
    grant_retention: list[str] = Field(
        [], description="People and roles with the `retention` scope. Nobody else has it."
    )
    oidc_issuer: str = Field("", description="The OpenID provider, as its tokens spell `iss`.")
    oidc_audience: str = Field(
        "", description="The `aud` that tokens must hold. Empty means the URL of /mcp or /mcp-auth."
    )
    oidc_client_id: str = Field(
        "", description="Sheaf's client at the provider, for browser sign-in and token exchange."
    )
    oidc_client_secret: SecretStr | None = Field(None, description="That client's secret.")
    oidc_exchange: list[str] = Field(
        [], description="`catalogue=audience`, then any scopes, for each that takes such tokens."
    )
    audit_days: int = Field(90, ge=1, le=36500, description="Days that the audit trail is kept.")
    max_trials: int = Field(10, ge=0, description="Trial catalogues that staff may have at once.")

    @field_validator("auth_secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and len(secret.get_secret_value()) < MIN_SECRET_LENGTH:
            raise ValueError(f"give at least {MIN_SECRET_LENGTH} random characters")
        return secret

    @field_validator("oidc_issuer")
    @classmethod
    def _check_issuer(cls, issuer: str) -> str:
        if issuer and not is_private_channel(issuer):
            raise ValueError("give an https address, such as https://id.example.org/realms/archive")
        return issuer

    @field_validator("oidc_exchange")
    @classmethod
    def _check_exchange(cls, entries: list[str]) -> list[str]:
        if not all(part.strip() for entry in entries for part in entry.partition("=")):
            raise ValueError("write each entry as catalogue=audience")
        return entries
