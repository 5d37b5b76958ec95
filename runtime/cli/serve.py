import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import click
import trio

from vagus.bus import limits
from vagus.cli.group import complain
from vagus.config.setup import FILE_NAME
from vagus.ipc.homes import URL_VARIABLE
from vagus.server import process
from vagus.server.proxy.settings import Upstream


@click.command("serve")
@click.option(
    "--habitat",
    metavar="URL",
    help="A SQLite file or a postgresql:// URL. By default VAGUS_HABITAT, or beings.db.",
)
@click.option("--host", default="127.0.0.1", help="Beyond 127.0.0.1 it needs VAGUS_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8737, help="By default 8737.")
@click.option("--workers", type=click.IntRange(1, 256), default=1, help="Processes; by default 1.")
@click.option("--config", metavar="FILE", help="By default the current folder's vagus.toml.")
@click.option(
    "--max-streams",
    type=click.IntRange(1),
    default=limits.STREAMS,
    help=f"For each worker; by default {limits.STREAMS:,}.",
)
@click.option(
    "--request-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=limits.REQUEST_SECONDS,
    help=f"How long a half-sent request may stall; by default {limits.REQUEST_SECONDS}.",
)
@click.option(
    "--upstream",
    metavar="URL",
    help="A model server's base URL, to put beings in front of. Its key is VAGUS_UPSTREAM_KEY.",
)
@click.option(
    "--upstream-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    help="The longest silence of the model server; by default 600.",
)
@click.option(
    "--with-card",
    is_flag=True,
    help="Add the being's card and lore to chats, for a program that sends none.",
)
@click.option(
    "--webhook", metavar="URL", help="Post each urge there, signed with VAGUS_WEBHOOK_SECRET."
)
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let that site or browser extension call. It needs VAGUS_TOKEN, and may be repeated.",
)
@click.option(
    "--clock",
    type=click.Choice(["real", "manual"], case_sensitive=False),
    default="real",
    help="A manual clock moves only as PUT /v1/clock says, for a game.",
)
@click.option("--demo", is_flag=True, help="Serve a few made-up beings, and keep nothing.")
def command(
    habitat: str | None,
    host: str,
    port: int,
    workers: int,
    config: str | None,
    max_streams: int,
    request_timeout: float,
    upstream: str | None,
    upstream_timeout: float | None,
    with_card: bool,
    webhook: str | None,
    origins: tuple[str, ...],
    clock: str,
    demo: bool,
) -> None:
    """Serve a habitat of beings over HTTP, with a console."""
    if demo and (habitat or config):
        raise click.UsageError("--demo brings its own habitat; leave out --habitat and --config")
    if clock == "manual" and workers > 1:
        raise click.UsageError("--clock manual keeps the time in one process; leave out --workers")
    if upstream is None and (upstream_timeout or with_card):
        raise click.UsageError("--upstream-timeout and --with-card need --upstream")
    model_server = None
    if upstream is not None:
        patience = {"timeout": upstream_timeout} if upstream_timeout else {}
        model_server = Upstream(upstream, with_card=with_card, **patience)
    port = process.free_port(host, port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that temporary folders are removed
    url = (os.environ.get(URL_VARIABLE) or "beings.db") if habitat is None else habitat
    found = not demo and config is None and os.path.isfile(FILE_NAME)
    place = _demo_habitat() if demo else nullcontext((url, FILE_NAME if found else config))
    with place as (url, config):
        options = process.Options(
            url=url,
            config=config,
            found=found,
            max_streams=max_streams,
            request_timeout=request_timeout,
            clock="manual" if clock == "manual" else None,
            allow_origins=origins,
            webhook=webhook,
            upstream=model_server,
        )
        process.serve(options, host, port, workers, partial(_announce, options))


@contextmanager
def _demo_habitat() -> Iterator[tuple[str, str]]:
    """Its file, and that of its settings."""
    from vagus.server import demo

    with tempfile.TemporaryDirectory(prefix="vagus-demo-") as folder:
        file, settings = Path(folder, "beings.db"), Path(folder, FILE_NAME)
        settings.write_text(demo.SETTINGS, "utf-8")
        trio.run(demo.populate, file, settings)
        yield str(file), str(settings)


def _announce(options: process.Options, url: str) -> None:
    complain(f"serving at {url} (open it for the console; Ctrl-C stops it)")
    if options.upstream:
        kept = "the database" if "://" in options.url else options.url  # A URL may hold a password.
        complain(
            f"in your chat program, set the base URL to {url}/v1/beings/mira"
            f" (any name makes a new being; kept in {kept})"
        )
        if options.setup().settings.general.profile is None:
            complain('with no profile, talk moves no mood: put profile = "companion" in vagus.toml')
    if options.clock:
        complain(f"the clock stands still until PUT {url}/v1/clock moves it")
    if options.webhook and not os.environ.get(process.WEBHOOK_SECRET):
        complain(f"set {process.WEBHOOK_SECRET}, or the webhook cannot verify who posts to it")
