"""How a failure reaches a visitor: as a page, or as JSON where JSON was asked for."""

import logging
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from index.errors import NotFoundError, SheafError, UsageError
from index.store.database import StorageError
from serve.documents.desk import BusyError
from serve.web.guards import DEFAULT_HEADERS
from serve.web.site import Site

log = logging.getLogger(__name__)

HEADINGS = {400: "That cannot be done as asked", 404: "Nothing here", 503: "Not available now"}


def explain(site: Site, request: Request, error: Exception) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        headers |= error.headers or {}
        if message == HTTPStatus.NOT_FOUND.phrase:
            message = "There is no page at this address."
    elif isinstance(error, NotFoundError | UsageError):
        status, message = 404 if isinstance(error, NotFoundError) else 400, str(error)
    elif isinstance(error, StorageError):
        log.error("%s", error)
        status, message = 503, "The mirror cannot be read just now."
    elif isinstance(error, BusyError):
        status, message, headers = 503, str(error), {"Retry-After": str(error.retry_after)}
    elif isinstance(error, SheafError):
        status, message = 503, str(error)
    else:
        status, message = 500, "Something went wrong on this server, and it has been logged."
        # Starlette sends this answer from outside the guard.
        headers = {name.decode(): value.decode() for name, value in DEFAULT_HEADERS.items()}
    if status == 503:
        headers.setdefault("Retry-After", "30")
    path = request.scope["path"]
    if path.endswith(".json") or path.startswith(("/iiif/", "/search.")):
        return JSONResponse({"error": message}, status, headers)
    heading = HEADINGS.get(status, HTTPStatus(status).phrase)
    response = site.page("failure.html", status, heading=heading, message=message)
    response.headers.update(headers)
    return response
