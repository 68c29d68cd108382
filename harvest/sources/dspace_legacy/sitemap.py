"""The sitemap, which is written from the database and so drops an item that is deleted."""

import re
from collections.abc import Iterable
from contextlib import suppress

from harvest.client import Client
from harvest.errors import BadReplyError, ForbiddenUrlError, UnavailableError
from harvest.sources.dspace.handles import handle_in, order_of_deposit

MAX_PARTS = 100
"""Each holds 50,000 addresses."""
_ADDRESS = re.compile(r"<loc>([^<]*)</loc>")


def unmapped(client: Client, site: str, handles: Iterable[str]) -> list[str]:
    """Those that the sitemap lacks though it has later ones. None on a site that keeps none."""
    mapped: set[str] = set()
    with suppress(BadReplyError, ForbiddenUrlError, UnavailableError):
        parts = [each for each in _addresses(client, f"{site}/sitemap") if "map=" in each]
        for number in range(min(len(parts), MAX_PARTS)):
            # The index names its parts under a setting, which can give another host.
            mapped.update(map(handle_in, _addresses(client, f"{site}/sitemap?map={number}")))
        newest = max(map(order_of_deposit, mapped), default=0)
        return sorted(h for h in handles if h not in mapped and order_of_deposit(h) < newest)
    return []


def _addresses(client: Client, url: str) -> list[str]:
    reply = client.get(url, attempts=2)
    if reply.status != 200:
        raise BadReplyError(f"{url} answered {reply.status}.")
    return _ADDRESS.findall(reply.text)
