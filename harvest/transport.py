"""HTTP connections on which a trickle counts as silence.

httpx's timeout starts afresh with every byte, so a server that drips its headers or its body
could hold a harvest for ever.
"""

import ssl
import time
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from index.errors import UsageError

SLOWEST_BYTES_A_SECOND = 1000


def transport_for(url: httpx.URL) -> httpx.HTTPTransport:
    local = url.host in ("localhost", "127.0.0.1", "::1")
    proxies = {} if local or proxy_bypass(url.host) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    # Loading the certificate authorities is slow, and plain HTTP has no use for them.
    verify = url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return _Transport(verify, f"http://{proxy}" if proxy and "://" not in proxy else proxy)
    except ValueError, ImportError, httpx.InvalidURL:
        # The address may hold a password.
        raise UsageError(
            f"Set {url.scheme.upper()}_PROXY to an HTTP proxy, such as http://proxy.example:3128."
        ) from None


class _Transport(httpx.HTTPTransport):
    def __init__(self, verify: ssl.SSLContext | bool, proxy: str | None) -> None:
        super().__init__(verify=verify, proxy=proxy)
        # httpx does not pass this argument of httpcore's on.
        self._pool._network_backend = _Backend()


class _Backend(httpcore.SyncBackend):
    def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore.NetworkStream:
        return _Stream(super().connect_tcp(*arguments, **options))


class _Stream(httpcore.NetworkStream):
    """Waiting uses the timeout up, and only bytes earn it back."""

    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream
        self._owed_seconds = 0.0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        left = None if timeout is None else timeout - self._owed_seconds
        if left is not None and left <= 0:
            raise httpcore.ReadTimeout
        started = time.monotonic()
        data = self._stream.read(max_bytes, left)
        owed = time.monotonic() - started - len(data) / SLOWEST_BYTES_A_SECOND
        self._owed_seconds = max(0.0, self._owed_seconds + owed)
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._owed_seconds = 0.0
        self._stream.write(buffer, timeout)

    def start_tls(self, *arguments: Any, **options: Any) -> httpcore.NetworkStream:
        return _Stream(self._stream.start_tls(*arguments, **options))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
