"""What the gate and the pages need from a way of signing in."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from index.errors import SheafError
from serve.auth.caller import Caller
from serve.auth.identity import Identity
from serve.auth.tokens import Tokens
from serve.web.limits import Allowances, client_of
from serve.web.site import Site

ATTEMPTS_A_MINUTE = 30
WAITING_THREADS = 16


class TooManyAttemptsError(SheafError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many attempts to sign in. Try again in {seconds} s.")
        self.seconds = seconds


class Authority(ABC):
    def __init__(self, site: Site) -> None:
        self.site = site
        self.app = site.app
        self.tokens = Tokens(site.app)
        self._attempts = Allowances(ATTEMPTS_A_MINUTE)
        self._counting = threading.Lock()
        self._threads = anyio.CapacityLimiter(WAITING_THREADS)

    @abstractmethod
    def issuer(self) -> str:
        """Where clients get their tokens."""

    @abstractmethod
    def routes(self) -> list[BaseRoute]:
        """Those that people need before they have signed in."""

    @abstractmethod
    async def bearer(self, token: str, request: Request) -> Caller:
        """Raises `BadTokenError`, or `SheafError` if the token cannot be judged just now."""

    @abstractmethod
    def scopes_of(self, identity: Identity) -> frozenset[str]:
        """All that the person is entitled to, by the settings as they are now."""

    async def waiting[T](self, work: Callable[..., T], *arguments: object) -> T:
        """Wait for another server on threads of our own, so that it cannot hold up readers."""
        return await anyio.to_thread.run_sync(work, *arguments, limiter=self._threads)

    def count_attempt(self, request: Request) -> None:
        with self._counting:
            if wait := self._attempts.spend(client_of(request.scope), time.monotonic()):
                raise TooManyAttemptsError(wait)

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        response = self.site.page(template, status, **values)
        response.headers["Cache-Control"] = "no-store"
        return response
