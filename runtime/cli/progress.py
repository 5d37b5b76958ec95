"""Shows how far long work has come, on a terminal and nowhere else."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def shown(steps: Iterable[T], doing: str = "Replaying") -> Iterable[T]:
    if not sys.stderr.isatty():
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, doing, console=Console(stderr=True), transient=True)
