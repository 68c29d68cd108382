"""/staff/usage and /staff/catalogues. The gate lets only staff reach anything under /staff."""

import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from harvest.proposals.table import counts_by_outcome
from index.errors import SheafError, UsageError
from serve.auth.authority import Authority
from serve.auth.caller import SCOPE_KEY
from serve.auth.sessions import form_proof, read_proven_form
from serve.staff import charts
from serve.staff.trials import TRIAL_DAYS, add_trial, remove_trial
from serve.usage.summary import Tally
from serve.usage.trail import Trail, first_day

HERE = Path(__file__).parent
PERIODS = ("7", "30", "90")


class StaffPages:
    def __init__(self, authority: Authority, trail: Trail) -> None:
        self.authority = authority
        self.app = authority.app
        self.trail = trail
        self.tally = Tally(self.app.home)

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/staff/", lambda _: RedirectResponse("/staff/usage", 303)),
            Route("/staff/usage", self.usage),
            Route("/staff/catalogues", self.catalogues),
            Route("/staff/catalogues", self.change, methods=["POST"]),
        ]

    def usage(self, request: Request) -> Response:
        if (days := request.query_params.get("days", "30")) not in PERIODS:
            raise UsageError(f"Choose one of these numbers of days: {', '.join(PERIODS)}.")
        usage = self.tally.usage(int(days))
        top = charts.axis_top(max(counts.total() for counts in usage.by_day.values()))
        since = datetime.fromisoformat(str(first_day(int(days)))).replace(tzinfo=UTC)
        fates = +Counter(counts_by_outcome(self.app.mirror.private, since=since.timestamp()))
        return self.authority.page(
            "usage.html",
            days=days,
            periods=PERIODS,
            usage=usage,
            top=top,
            outcomes=charts.OUTCOMES,
            by_day=charts.bars(usage.by_day, top),
            by_tool=charts.ranked(usage.by_tool),
            by_key=charts.ranked(usage.by_key),
            by_outcome=charts.ranked(_apart(usage.outcomes)),
            by_fate=charts.ranked(_apart(fates)),
            proposals=fates.total(),
            you=self.trail.label(request.scope[SCOPE_KEY].person),
        )

    def catalogues(
        self, request: Request, form: dict[str, str] | None = None, problem: str = ""
    ) -> Response:
        known = self.app.catalogues()
        return self.authority.page(
            "catalogues.html",
            400 if problem else 200,
            catalogues=list(known.values()),
            states=self.app.mirror.catalogues(),
            added=known.get(request.query_params.get("added", "")),
            form=form or {},
            problem=problem,
            trial_days=TRIAL_DAYS,
            proof=form_proof(request),
        )

    async def change(self, request: Request) -> Response:
        return await self.authority.waiting(self._change, request, await read_proven_form(request))

    def _change(self, request: Request, form: dict[str, str]) -> Response:
        started, query = time.perf_counter(), ""
        action = "remove_trial" if "remove" in form else "add_trial"
        noted = {"catalogue": form["remove"]} if "remove" in form else {"url": form.get("url", "")}
        problem = ""
        try:
            if "remove" in form:
                remove_trial(self.app, form["remove"])
            else:
                noted["catalogue"] = add_trial(self.app, noted["url"], form.get("name", "")).name
                query = f"?{urlencode({'added': noted['catalogue']})}"
                if scheduler := getattr(request.app.state, "scheduler", None):
                    scheduler.run_now(noted["catalogue"])
        except SheafError as error:
            problem = str(error)
        caller, seconds = request.scope[SCOPE_KEY], time.perf_counter() - started
        self.trail.note(caller, "staff", action, noted, "error" if problem else "ok", seconds)
        if problem:
            return self.catalogues(request, form, problem)
        return RedirectResponse(f"/staff/catalogues{query}", 303)


def _apart(counts: Counter[str]) -> dict[str, Counter[str]]:
    return {kind: Counter({kind: count}) for kind, count in counts.items()}
