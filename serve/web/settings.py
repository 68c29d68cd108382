"""The address and limits of `sheaf serve`."""

import ipaddress
import re
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator

DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(address: str) -> str:
    """Spell a site's address as a browser does in `Origin`."""
    parts = urlsplit(address.strip())
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or parts.username is not None:
        raise ValueError("give an address such as https://archive.example.org")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("give only the scheme and host: Sheaf needs a host name of its own")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    host = host.encode("idna").decode()
    if not re.fullmatch(r"[\w.:\[\]-]+", host):
        raise ValueError("spell out one host name, with no spaces or wildcards")
    port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


class WebSettings(BaseModel):
    host: str = Field("127.0.0.1", description="The address that `sheaf serve` listens on.")
    port: int = Field(8000, ge=0, le=65535, description="Its port. 0 picks a free one.")
    site_title: str = Field("Sheaf", description="The name at the top of every page.")
    public_url: str = Field(
        "", description="The address that visitors use, such as https://archive.example.org."
    )
    allowed_hosts: list[str] = Field(
        [], description="Host names to answer to, besides this machine's and the public URL's."
    )
    allowed_origins: list[str] = Field(
        [], description="Other sites whose pages may call this server from a browser."
    )
    trusted_proxies: list[str] = Field(
        ["127.0.0.1", "::1"],
        description="Addresses or networks whose X-Forwarded-For names the real client.",
    )
    max_request_mb: float = Field(4, gt=0, description="The largest request body, in MiB.")
    requests_per_minute: int = Field(
        1200, ge=0, description="Requests a minute from one client. 0 means no limit."
    )
    max_renders: int = Field(
        32, ge=1, description="Requests for page images that may be under way or waiting."
    )
    max_downloads: int = Field(
        8, ge=1, description="Files and CSV exports that may be sent at the same time."
    )
    sql_time_limit: float = Field(
        4, gt=0, description="Seconds that a visitor's query in /data/ may run."
    )
    stale_after_hours: float = Field(
        48, gt=0, description="Hours unverified after which /healthz calls a catalogue stale."
    )

    @field_validator("public_url")
    @classmethod
    def _check_public_url(cls, address: str) -> str:
        return origin_of(address) if address.strip() else ""

    @field_validator("allowed_origins")
    @classmethod
    def _check_origins(cls, addresses: list[str]) -> list[str]:
        return [origin_of(address) for address in addresses]

    @field_validator("allowed_hosts")
    @classmethod
    def _check_hosts(cls, hosts: list[str]) -> list[str]:
        origins = (origin_of(host if "://" in host else f"http://{host}") for host in hosts)
        return [urlsplit(origin).hostname or "" for origin in origins]

    @field_validator("trusted_proxies")
    @classmethod
    def _check_proxies(cls, networks: list[str]) -> list[str]:
        return [str(ipaddress.ip_network(network.strip(), strict=False)) for network in networks]
