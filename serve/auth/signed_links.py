"""Links to images and files that work for a while without signing in.

The signature sits inside the path, since IIIF viewers add to the end of an image's address.
"""

import hmac
import re
import time
from contextvars import ContextVar
from urllib.parse import unquote

from serve.app import App
from serve.auth.secret import derived_key

LINK_SECONDS = 3600
STEP_SECONDS = 300
"""Links made close together are the same, so that a browser can keep its images."""

SIGNED = re.compile(r"(/[a-z]+)/signed/([0-9]{1,12})-([0-9a-f]{32})(/.*)", re.DOTALL)
IMAGE_SERVICE = re.compile(r"/iiif/image/[^/]+")

latest_expiry: ContextVar[int | None] = ContextVar("latest_expiry", default=None)
"""Set while answering a signed link, whose answer must not hand out a longer-lived one."""


def sign(app: App, path: str) -> str:
    expiry = latest_expiry.get() or int(time.time()) // STEP_SECONDS * STEP_SECONDS + LINK_SECONDS
    _, first, rest = path.split("/", 2)
    signature = _signature(app, unquote(path.partition("?")[0]), expiry)
    return f"/{first}/signed/{expiry}-{signature}/{rest}"


def without_signature(path: str) -> str:
    return match[1] + match[4] if (match := SIGNED.fullmatch(path)) else path


def valid_until(app: App, path: str) -> int | None:
    """The expiry of a decoded path, if its signature is ours and has not run out."""
    if not (match := SIGNED.fullmatch(path)) or (expiry := int(match[2])) < time.time():
        return None
    genuine = hmac.compare_digest(match[3], _signature(app, match[1] + match[4], expiry))
    return expiry if genuine else None


def _signature(app: App, path: str, expiry: int) -> str:
    # One signature covers every tile of one page.
    subject = service[0] if (service := IMAGE_SERVICE.match(path)) else path
    message = f"{expiry} {subject}".encode(errors="replace")
    return hmac.new(derived_key(app, "links"), message, "sha256").hexdigest()[:32]
