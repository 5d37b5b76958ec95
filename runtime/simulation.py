"""Runs a scenario through the real actors, on virtual time."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vagus import tools
from vagus.actors.locale import DAY
from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.bus.subscriptions import Inbox
from vagus.config import Setup
from vagus.life import Life
from vagus.opening import Plan, open_life
from vagus.persistence.store import Store
from vagus.scenario import Call, Line, Prompt, Start, Stop, Touch, letters_of
from vagus.workspace.virtual import VirtualWorkspace


class Simulation:
    """`write` gets each line of output as it comes. Its values may be Structs and datetimes."""

    def __init__(
        self,
        setup: Setup,
        workspace: Path | None,
        store: Store,
        topics: Sequence[str],
        write: Callable[[dict[str, Any]], object],
    ) -> None:
        self._files = VirtualWorkspace()
        self._plan = Plan(
            setup, workspace, lambda: self.now, store, self._files, prepare=self._listen
        )
        self._topics = topics
        self._write = write
        self._inbox = Inbox(frozenset(), 1)
        self._seq = 0
        self.now = 0.0

    async def run(self, lines: Iterator[Line]) -> None:
        """The being starts at the first line's time, and closes after the last."""
        line = next(lines, None)
        while line:
            self.now = line.at
            async with open_life(self._plan) as life:
                while line and await self._play(life, line):
                    line = next(lines, None)
            self._seq = life.organism.bus.seq
            self._flush()
            while (line := next(lines, None)) and isinstance(line.action, Touch):
                self._files.touch(line.action.paths, line.at)

    async def _play(self, life: Life, line: Line) -> bool:
        """False once the being is to stop."""
        while self.now < line.at:
            until = min(line.at, self.now + DAY)
            await life.live_until(until)
            self.now = until
            self._flush()
        match action := line.action:
            case Stop():
                return False
            case Start():
                pass
            case Touch():
                self._files.touch(action.paths, line.at)
                await life.look_again()
            case Prompt():
                self._report(life, type="prompt", result=await life.prompt_line())
            case Call(tool, arguments):
                try:
                    outcome = {"result": await tools.call(life, tool, arguments)}
                except VagusError as error:
                    outcome = {"error": str(error)}
                self._report(life, type="call", tool=tool, **outcome)
            case _:
                try:
                    await life.send(letters_of(action, life.intake))
                except InputError as error:
                    raise InputError(f"{line.place}: {error}") from None
        self._flush()
        return True

    def _listen(self, life: Life) -> None:
        organism = life.organism
        organism.bus.seq = self._seq  # it goes on rising across a restart
        self._inbox = Inbox(organism.bus.match(self._topics), limits.BUFFERED_MESSAGES)
        organism.join(self._inbox)

    def _report(self, life: Life, **fields: Any) -> None:
        self._flush()
        self._write({"at": life.organism.locale.local(self.now).isoformat(), **fields})

    def _flush(self) -> None:
        while message := self._inbox.take():
            at = message.at.isoformat()
            self._write({"at": at, "type": "bus", "topic": message.topic, "message": message})
