import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import trio

from vagus.bus import limits
from vagus.cli.group import complain
from vagus.config.setup import FILE_NAME
from vagus.ipc.homes import URL_VARIABLE
from vagus.server import process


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
@click.option("--demo", is_flag=True, help="Serve a few made-up beings, and keep nothing.")
def command(
    habitat: str | None,
    host: str,
    port: int,
    workers: int,
    config: str | None,
    max_streams: int,
    demo: bool,
) -> None:
    """Serve a habitat of beings over HTTP, with a console."""
    if demo and (habitat or config):
        raise click.UsageError("--demo brings its own habitat; leave out --habitat and --config")
    port = process.free_port(host, port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that temporary folders are removed
    if demo:
        with _demo_habitat() as (file, settings):
            process.serve(
                process.Options(file, settings, False, max_streams), host, port, workers, _announce
            )
        return
    url = (os.environ.get(URL_VARIABLE) or "beings.db") if habitat is None else habitat
    found = config is None and os.path.isfile(FILE_NAME)
    options = process.Options(url, FILE_NAME if found else config, found, max_streams)
    process.serve(options, host, port, workers, _announce)


@contextmanager
def _demo_habitat() -> Iterator[tuple[str, str]]:
    """Its file, and that of its settings."""
    from vagus.server import demo

    with tempfile.TemporaryDirectory(prefix="vagus-demo-") as folder:
        file, settings = Path(folder, "beings.db"), Path(folder, FILE_NAME)
        settings.write_text(demo.SETTINGS, "utf-8")
        trio.run(demo.populate, file, settings)
        yield str(file), str(settings)


def _announce(url: str) -> None:
    complain(f"serving at {url} (open it for the console; Ctrl-C stops it)")
