"""`/healthz`: whether the server can answer, and whether its answers are fresh."""

import logging
import time
from typing import Literal

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from index.reading.common import timestamp
from index.reading.search import search_records
from serve.web.site import Site

log = logging.getLogger(__name__)

Freshness = Literal["ok", "stale", "withheld", "unharvested"]


def healthz(site: Site, _: Request) -> Response:
    """Stale is still 200: a restart would not help, and the mirror still answers."""
    try:
        catalogues = _catalogues(site)
        site.mirror.store.get("")
        search_records(site.mirror, "healthz", limit=1)
    except Exception:
        log.exception("The health check failed.")
        problem = "The mirror or its index cannot be read. See the server's log."
        return JSONResponse({"status": "broken", "problem": problem}, 503)
    fresh = all(catalogue["status"] == "ok" for catalogue in catalogues.values())
    return JSONResponse({"status": "ok" if fresh else "stale", "catalogues": catalogues})


def _catalogues(site: Site) -> dict[str, dict[str, object]]:
    states, withheld = site.mirror.catalogues(), site.mirror.withheld()
    oldest = time.time() - site.app.settings.stale_after_hours * 3600
    report: dict[str, dict[str, object]] = {}
    for name in sorted({*states, *site.app.catalogues()}):
        state = states.get(name)
        verified_at = state.verified_at if state else None
        status: Freshness = "unharvested"
        if verified_at is not None:
            status = "withheld" if name in withheld else "stale" if verified_at < oldest else "ok"
        report[name] = {
            "status": status,
            "verified_at": timestamp(verified_at),
            "last_harvest_failed": bool(state and state.error),
        }
    return report
