"""From any page of a site to where the platform may be installed."""

from collections.abc import Callable, Container
from contextlib import suppress
from urllib.parse import urlsplit

from harvest.client import Client, Headers, Params
from harvest.errors import BadReplyError, BrokenPageError, ForbiddenUrlError
from harvest.reply import Reply


def site_roots(url: str, routes: Container[str]) -> list[str]:
    """The likeliest first. `routes` are the path segments with which the platform's pages start."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}"
    segments = [segment for segment in parts.path.split("/") if segment]
    known = [depth for depth, segment in enumerate(segments) if segment in routes]
    depths = known[:2] or [len(segments), len(segments) - 1, 1]
    roots = ["/".join([origin, *segments[: max(depth, 0)]]) for depth in (*depths, 0)]
    return list(dict.fromkeys(roots))


def probe[T](
    client: Client,
    url: str,
    read: Callable[[Reply], T | None],
    params: Params | None = None,
    headers: Headers | None = None,
) -> T | None:
    """Try an address that only one platform has. Others fail or redirect, which means "no"."""
    with suppress(BadReplyError, BrokenPageError, ForbiddenUrlError):
        return client.get(url, params, headers=headers, attempts=2, read=read)
    return None
