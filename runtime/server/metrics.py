"""What `/metrics` tells Prometheus. No label holds a being's id, or anything a caller chose."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._requests = Counter(
            "vagus_requests", "Requests answered.", ("method", "route", "status"), registry=own
        )
        self._seconds = Histogram(
            "vagus_request_seconds",
            "Time until an answer began.",
            ("method", "route"),
            buckets=BUCKETS,
            registry=own,
        )
        self.events = Counter("vagus_events", "Events received.", ("type",), registry=own)
        self.urges = Counter("vagus_urges", "Urges handed out.", registry=own)
        self.streams = Gauge(
            "vagus_streams",
            "Open streams, and calls that wait for an urge.",
            multiprocess_mode="livesum",
            registry=own,
        )

    def answered(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def text(self) -> bytes:
        """The sums over all workers. It reads their files, so it blocks."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        MultiProcessCollector(everyone := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(everyone)
