"""`/metrics`, for Prometheus. No label holds anything that a visitor typed."""

import time
from collections.abc import Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from index.mirror import Mirror

TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


class CatalogueGauges(Collector):
    def __init__(self, mirror: Mirror) -> None:
        self.mirror = mirror

    def collect(self) -> Iterator[Metric]:
        states, withheld = self.mirror.catalogues().values(), self.mirror.withheld()
        gauges: dict[tuple[str, str], list[float]] = {
            ("records", "Records held."): [s.records for s in states],
            ("verified_timestamp_seconds", "When all were last accounted for; 0 if never."): [
                s.verified_at or 0 for s in states
            ],
            ("last_harvest_failed", "1 if it did."): [s.error is not None for s in states],
            ("withheld", "1 while too long unverified to be served."): [
                s.name in withheld for s in states
            ],
        }
        for (name, meaning), values in gauges.items():
            gauge = GaugeMetricFamily(f"sheaf_catalogue_{name}", meaning, labels=["catalogue"])
            for state, value in zip(states, values, strict=True):
                gauge.add_metric([state.name], float(value))
            yield gauge


class Metrics:
    def __init__(self, mirror: Mirror) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(CatalogueGauges(mirror))
        ProcessCollector(registry=self.registry)
        self.requests = Counter(
            "sheaf_http_requests", "Requests answered.", ["route", "status"], registry=self.registry
        )
        self.seconds = Histogram(
            "sheaf_http_request_seconds", "Time to answer.", ["route"], registry=self.registry
        )

    def report(self) -> Response:
        return Response(generate_latest(self.registry), media_type=TEXT_FORMAT)

    def around(self, app: ASGIApp, /) -> ASGIApp:
        async def measure(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] != "http":
                return await app(scope, receive, send)
            status, started = 500, time.perf_counter()

            async def send_noting_status(message: Message) -> None:
                nonlocal status
                status = message.get("status", status)
                await send(message)

            try:
                await app(scope, receive, send_noting_status)
            finally:
                route = getattr(scope.get("route"), "path_format", "none")
                self.requests.labels(route, status).inc()
                self.seconds.labels(route).observe(time.perf_counter() - started)

        return measure
