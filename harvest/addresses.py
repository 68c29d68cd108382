"""Which addresses a catalogue's requests may go to."""

import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urljoin

from httpx import URL, InvalidURL

from harvest.errors import ForbiddenUrlError

# IPv6 ranges that carry an IPv4 address inside, which a gateway would then reach.
TRANSLATED = [ipaddress.ip_network(net) for net in ("64:ff9b::/96", "2002::/16", "::/96")]


def same_origin(url: URL, home: URL) -> bool:
    """The same scheme, host and port, or the same site upgraded to HTTPS."""
    if url.host != home.host or url.port != home.port:
        return False
    return url.scheme == home.scheme or (url.scheme == "https" and url.port is None)


def on_file_host(url: URL, file_hosts: Iterable[str]) -> bool:
    """Match `host`, `host:port` or `https://host`. Without a port, only the usual one matches."""
    for entry in file_hosts:
        with suppress(InvalidURL, ValueError):
            if same_origin(url, URL(entry if "://" in entry else f"{url.scheme}://{entry}")):
                return True
    return False


def joined(page: str, link: str) -> str:
    """Where a link on a page leads. Empty if it is empty or no address."""
    try:
        return urljoin(page, link) if link else ""
    except ValueError:
        return ""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in TRANSLATED)


def public_address(host: str) -> str:
    """Resolve a host to an address to connect to, refusing it if any of its own is private."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ForbiddenUrlError(f"Cannot find the host {host}. Check its spelling.") from error
    addresses = [str(entry[4][0]) for entry in found]
    if not all(map(is_public, addresses)):
        raise ForbiddenUrlError(f"{host} is not a public address, which a trial catalogue needs.")
    return addresses[0]
