"""Runs the application under uvicorn, in one worker process or several."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs
import msgspec
from msgspec import Struct

from vagus.bus.errors import InputError
from vagus.config.extras import require
from vagus.config.setup import Config, Setup, setup_of
from vagus.habitat.connecting import recorded_setup
from vagus.habitat.worker import Worker
from vagus.server import access
from vagus.server.proxy.settings import Upstream

if TYPE_CHECKING:
    from vagus.server.app import App

OPTIONS = "VAGUS_SERVE_OPTIONS"  # Workers are new processes, which inherit the environment.
METRICS = "PROMETHEUS_MULTIPROC_DIR"
WEBHOOK_SECRET = "VAGUS_WEBHOOK_SECRET"
GRACE = 15  # seconds for the calls under way, which is longer than the database is waited for
KEEP_ALIVE = 75  # longer than a proxy's or a client's own, so that they close first


class Options(Struct, kw_only=True):
    """They pass through the environment, where the secrets are already."""

    url: str
    config: str | None
    found: bool  # whether `config` was not passed by name
    max_streams: int
    request_timeout: float
    clock: Literal["manual"] | None
    allow_origins: tuple[str, ...]
    webhook: str | None
    upstream: Upstream | None

    def setup(self) -> Setup:
        """With no file, what the other workers were given lies over this release's defaults."""
        recorded = None if self.config else recorded_setup(self.url)
        if recorded is not None:
            return attrs.evolve(recorded, defaults=None)
        if self.upstream and not self.config:  # A chat program's character must feel.
            return setup_of(Config(profile="companion"))
        return setup_of(self.config, self.found)

    def app(self) -> "App":
        """Raises `InputError` for an option or a secret that is wrong."""
        app: App = require("vagus.server.app", "serve").App(
            self.url,
            config=self.setup(),
            clock=self.clock,
            token=os.environ.get("VAGUS_TOKEN"),
            max_streams=self.max_streams,
            allow_origins=self.allow_origins,
            webhook=self.webhook,
            webhook_secret=os.environ.get(WEBHOOK_SECRET),
            upstream=self.upstream,
            upstream_key=os.environ.get("VAGUS_UPSTREAM_KEY"),
        )
        return app


def free_port(host: str, port: int) -> int:
    """Raises `InputError` if the server may not or cannot listen there. Port 0 picks one."""
    if not access.checked_token(os.environ.get("VAGUS_TOKEN")) and not access.is_loopback(host):
        raise InputError(
            f"--host {host!r:.60} would let other machines in; set VAGUS_TOKEN to a secret first"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None


def serve(
    options: Options, host: str, port: int, workers: int, ready: Callable[[str], None]
) -> None:
    """Returns after SIGTERM or Ctrl-C. `ready` gets the server's URL once it answers."""
    uvicorn = require("uvicorn", "serve")
    _allow_many_files()
    with tempfile.TemporaryDirectory(prefix="vagus-metrics-") as folder:
        os.environ |= {OPTIONS: msgspec.json.encode(options).decode(), METRICS: folder}
        # What is wrong with the options or the database is said once, and not by each worker.
        options.app()
        Worker(options.url, options.setup().with_environment(), time.time).close()
        threading.Thread(target=_announce, args=(host, port, ready), daemon=True).start()
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            loop=f"{__name__}:event_loop",
            http="httptools",
            ws="none",
            lifespan="on",
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=KEEP_ALIVE,
            timeout_graceful_shutdown=GRACE,
            timeout_worker_healthcheck=30,
        )


def event_loop() -> asyncio.AbstractEventLoop:
    from vagus.server.connections import guarded_loop

    return guarded_loop(_options().request_timeout)


def worker() -> Any:
    """The application of one worker. uvicorn calls this in its loop, with its signals set."""
    app = _options().app()
    logger, handler = logging.getLogger("vagus"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("vagus: %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    _forget_dead_workers()
    gc.freeze()  # or each full collection would pause every call, to look through the imports

    async def application(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "lifespan":
            _on_stop(partial(asyncio.get_running_loop().call_soon_threadsafe, app.end_streams))
        await app(scope, receive, send)

    return application


def _options() -> Options:
    return msgspec.json.decode(os.environ[OPTIONS], type=Options)


def _on_stop(action: Callable[[], object]) -> None:
    """ASGI tells an application of a stop only once every request is over, which no stream is."""

    def handle(theirs: Any, number: int, frame: object) -> None:
        action()
        theirs(number, frame)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, partial(handle, signal.getsignal(number)))


def _announce(host: str, port: int, ready: Callable[[str], None]) -> None:
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return ready(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        time.sleep(0.05)


def _allow_many_files() -> None:
    """Each stream is one, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))


def _forget_dead_workers() -> None:
    """The streams of one that was killed would count as open for ever."""
    from prometheus_client.multiprocess import mark_process_dead

    if sys.platform != "win32":
        folder = Path(os.environ[METRICS])
        for note in folder.glob("*.pid"):
            try:
                os.kill(int(note.stem), 0)
            except OSError:
                with suppress(FileNotFoundError):  # another new worker came first
                    note.unlink()
                    mark_process_dead(int(note.stem))  # type: ignore[no-untyped-call]
        (folder / f"{os.getpid()}.pid").touch()
