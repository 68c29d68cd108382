"""How much one client, and all clients together, may ask. A refusal says when to come back."""

import ipaddress
import math
import time
from collections import Counter, OrderedDict
from functools import lru_cache

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_CLIENTS = 50_000
UNCOUNTED = ("/static/", "/healthz")


def come_back(reason: str, seconds: int, status: int) -> PlainTextResponse:
    text = f"{reason} Try again in {seconds} second{'' if seconds == 1 else 's'}.\n"
    return PlainTextResponse(text, status, {"Retry-After": str(seconds)})


def client_of(scope: Scope) -> str:
    return client_key((scope.get("client") or ("",))[0])


@lru_cache(maxsize=1024)
def client_key(address: str) -> str:
    """One IPv6 customer holds a whole /64, so that counts as one client."""
    try:
        ip = ipaddress.IPv6Address(address.partition("%")[0])
    except ValueError:
        return address[:64]
    return str(ip.ipv4_mapped or ipaddress.IPv6Network((ip, 64), strict=False))


class Allowances:
    """Each client may spend a minute's requests at once, and earns them back evenly."""

    def __init__(self, per_minute: int) -> None:
        self.cost = 60 / per_minute
        self.paid_off_at: OrderedDict[str, float] = OrderedDict()

    def spend(self, client: str, now: float) -> int:
        """Count a request and give 0, or refuse it and give the seconds to wait."""
        owed = max(self.paid_off_at.pop(client, now) - now, 0)
        wait = max(math.ceil(round(owed + self.cost - 60, 6)), 0)
        self.paid_off_at[client] = now + owed + (0 if wait else self.cost)
        if len(self.paid_off_at) > MAX_CLIENTS:
            self.paid_off_at.popitem(last=False)
        return wait


class RateLimit:
    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self.app = app
        self.allowances = Allowances(per_minute) if per_minute else None
        self.reason = f"This server takes {per_minute:,} requests_per_minute from each client."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http" and self.allowances and not scope["path"].startswith(UNCOUNTED):
            wait = self.allowances.spend(client_of(scope), time.monotonic())
            app = come_back(self.reason, wait, 429) if wait else app
        await app(scope, receive, send)


class Lane:
    """Room for so many requests of one kind. One client gets three quarters of it at most."""

    def __init__(self, what: str, size: int, retry_after: int = 1) -> None:
        self.size = size
        self.share = math.ceil(size * 3 / 4)
        self.refusal = (f"Too many {what} are under way.", retry_after, 503)
        self.inside: Counter[str] = Counter()

    def around(self, app: ASGIApp, /) -> ASGIApp:
        async def admit(scope: Scope, receive: Receive, send: Send) -> None:
            client = client_of(scope)
            if self.inside.total() >= self.size or self.inside[client] >= self.share:
                return await come_back(*self.refusal)(scope, receive, send)
            self.inside[client] += 1
            try:
                await app(scope, receive, send)
            finally:
                self.inside[client] -= 1
                if not self.inside[client]:
                    del self.inside[client]

        return admit
