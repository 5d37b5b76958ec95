"""How a command gets at a workspace's being: through its holder, or else by opening it."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import trio

from vagus.api.being import Being, runner_of
from vagus.api.runner import LiveRunner, Runner
from vagus.bus import errors
from vagus.bus.errors import ClosedError, LockedError, StoreError, VagusError
from vagus.config.clock import reader_of
from vagus.config.setup import Setup
from vagus.core.snapshot import json_values
from vagus.ipc.connection import BROKEN, GREETING, Connection
from vagus.ipc.endpoint import serve
from vagus.ipc.homes import Home, InHabitat, clock_of
from vagus.ipc.operations import perform
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.persistence.holder import SILENT_WAIT, read_holder, waiting_for
from vagus.persistence.scratch_store import ScratchStore
from vagus.persistence.store import NO_ROOM
from vagus.storage.lifecycle import default_store

PATIENCE = 30.0
# Their answers are of use even if nothing can be saved. No event is promised to last.
READS = ("describe", "status", "why", "emit", "export_state", "backups")
Messages = AsyncIterator[dict[str, Any]]
log = logging.getLogger("vagus")


async def ask(home: Home, setup: Setup, operation: str, **arguments: Any) -> Any:
    """One request. If nobody holds the being, it is opened just for this, and no turn is ended."""
    give_up, answers = time.monotonic() + PATIENCE, []
    while True:
        try:
            async with reach(home, setup, stay=False) as link:
                answers.append(await link.request(operation, **arguments))
            return answers[-1]
        except StoreError as error:
            reads, cause = arguments.get("method", operation) in READS, _no_room(error)
            if not (reads and cause and isinstance(home, Path)):
                raise
            store = ScratchStore(default_store(setup, home).root)
            log.warning("nothing can be saved in %s: %s", store.root, cause.strerror)
            if answers:
                return answers[-1]
            plan = Plan(setup, home, reader_of(None), store, brief=True)
            async with open_driver(plan) as driver:
                return await perform(LiveRunner(driver), operation, arguments)
        except ClosedError:
            if time.monotonic() > give_up:
                raise
            await trio.sleep(0.02)


async def stay_with(home: Home, setup: Setup, attend: Callable[["Link"], Awaitable[None]]) -> None:
    """Runs `attend` on each link in turn: if another process held the being, this takes over."""
    while True:
        with suppress(ClosedError):
            async with reach(home, setup, stay=True) as link:
                await attend(link)
        await trio.sleep(0.05)


def _no_room(error: BaseException | None) -> OSError | None:
    while error and not isinstance(error, OSError):
        error = error.__cause__
    return error if isinstance(error, OSError) and error.errno in NO_ROOM else None


@asynccontextmanager
async def reach(home: Home, setup: Setup, stay: bool) -> AsyncIterator["Link"]:
    """A link to the being. If nobody holds it, this process does, and with `stay` serves others."""
    if isinstance(home, InHabitat):
        async with _visit(home, setup) as runner:
            yield Local(runner)
    else:
        async with _reach_holder(home, setup, stay) as link:
            yield link


@asynccontextmanager
async def _visit(home: InHabitat, setup: Setup) -> AsyncIterator[Runner]:
    from vagus.habitat.api import opened

    async with opened(home.url, setup, clock_of(home), visiting=True) as habitat:
        if await habitat.settings(home.name) is None:
            log.warning("the habitat has no being %r yet, so this is a newborn", home.name)
        runner = runner_of(habitat.being(home.name))
        await runner.read(lambda _: None)  # which brings in the being's own settings
        yield runner


@asynccontextmanager
async def _reach_holder(workspace: Path, setup: Setup, stay: bool) -> AsyncIterator["Link"]:
    store, give_up = default_store(setup, workspace), time.monotonic() + PATIENCE
    plan = Plan(setup, workspace, reader_of(None), store, brief=not stay)
    if stay:
        plan = plan._replace(prepare=Driver.close_when_disowned, serve=serve)
    tell_at = time.monotonic() + SILENT_WAIT
    async with AsyncExitStack() as stack:
        while True:
            if not workspace.is_dir():  # Opening would make it again.
                raise StoreError(f"the workspace {workspace} was moved or deleted")
            link: Link = Remote(holder := read_holder(store.root))
            if isinstance(link, Remote) and await link.answers():
                break
            try:
                link = Local(LiveRunner(await stack.enter_async_context(open_driver(plan))))
                break
            except LockedError as error:  # by one that is opening, closing or about to leave
                if "moved_from" in holder and read_holder(store.root) == holder:
                    moved = f"{error}, and was moved from {holder['moved_from']} meanwhile"
                    raise LockedError(f"{moved}; stop that process, or move it back") from None
                if time.monotonic() > give_up:
                    raise
                if time.monotonic() > tell_at and "pid" in holder:
                    log.warning(waiting_for(holder))
                    tell_at = give_up
            await trio.sleep(0.02)
        yield link


class Local:
    """A link to a being that this process holds."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    async def request(self, operation: str, **arguments: Any) -> Any:
        """One of `operations.OPERATIONS`. After a `ClosedError` it has had no effect."""
        return await perform(self.runner, operation, arguments)

    @asynccontextmanager
    async def listen(self, topics: Sequence[str]) -> AsyncIterator[Messages]:
        """Bus messages as JSON values. They end when the being closes."""
        async with Being(self.runner).subscribe(*topics) as messages:

            async def receive() -> Any:
                return json_values(await anext(messages))

            yield _Messages(receive)


class Remote:
    """Like `Local`, for a being that another process holds."""

    def __init__(self, holder: dict[str, Any]) -> None:
        self.holder = holder

    async def answers(self) -> bool:
        with suppress(ClosedError), trio.move_on_after(PATIENCE):
            async with self._connect():
                return True
        return False

    async def request(self, operation: str, **arguments: Any) -> Any:
        async with self._connect() as connection:
            return await self._exchange(connection, operation, arguments)

    @asynccontextmanager
    async def listen(self, topics: Sequence[str]) -> AsyncIterator[Messages]:
        async with self._connect() as connection:
            await self._exchange(connection, "subscribe", {"topics": topics})
            yield _Messages(connection.receive)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Connection]:
        try:
            match self.holder.get("address"):
                case str(path):
                    stream = await trio.open_unix_socket(path)
                case ["127.0.0.1", int(port)]:
                    stream = await trio.open_tcp_stream("127.0.0.1", port)
                case _:
                    raise ClosedError("no being is running")
        except OSError:
            raise ClosedError("the being has closed") from None
        try:
            connection = Connection(stream)
            with trio.move_on_after(SILENT_WAIT) as silence:
                greeting = await connection.receive()
            if silence.cancelled_caught:
                log.warning(waiting_for(self.holder))
                greeting = await connection.receive()
            if greeting != GREETING:
                raise ClosedError("the being has closed")
            yield connection
        finally:
            stream.socket.close()

    async def _exchange(
        self, connection: Connection, operation: str, arguments: dict[str, Any]
    ) -> Any:
        with suppress(*BROKEN):  # a refusal may be waiting all the same
            await connection.send({"op": operation, "token": self.holder.get("token")} | arguments)
        if (reply := await connection.receive()) is None:
            raise VagusError("the process that held the being ended before it answered")
        if "error" in reply:
            raise getattr(errors, reply["kind"], VagusError)(reply["error"])
        return reply["result"]


Link = Local | Remote


class _Messages:
    """Unlike an async generator, it goes on after a wait that was cancelled."""

    def __init__(self, receive: Callable[[], Awaitable[dict[str, Any] | None]]) -> None:
        self._receive = receive

    def __aiter__(self) -> Messages:
        return self

    async def __anext__(self) -> dict[str, Any]:
        message = await self._receive()
        if message is None or "topic" not in message:
            raise StopAsyncIteration
        return message
