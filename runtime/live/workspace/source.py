"""What a being needs of a workspace, real or virtual."""

from typing import Protocol

from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus.messages import Files


class Source(Protocol):
    """Where the pulse's file activity comes from."""

    def is_stale(self, now: float, settings: PulseSettings) -> bool:
        """Whether files may have changed unnoticed for longer than a sample lasts."""

    async def survey(self, since: float, now: float, settings: PulseSettings) -> Files:
        """Looks at the whole workspace. Of files older than `since`, only the newest matters."""
