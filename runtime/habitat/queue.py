"""Runs a worker's calls in threads: one being's in their order, and other beings' beside them."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from vagus.bus.errors import ClosedError
from vagus.habitat.database import THREADS, UnreachableError

T = TypeVar("T")


class QueuedCall(NamedTuple):
    work: Callable[[], Any]
    done: Future[Any]
    queued: float


class CallQueue:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS, "vagus.habitat")
        self._lines: dict[Hashable, deque[QueuedCall]] = {}
        self._idle = threading.Condition()
        self._closed = False
        self._process = os.getpid()
        self._outage = 0.0, ""  # when the database was last found away, and how

    def submit(self, line: Hashable, work: Callable[[], T]) -> Future[T]:
        """Calls with the same `line` take turns. Cancelling the future drops one that waits."""
        call = QueuedCall(work, Future(), time.monotonic())
        if os.getpid() != self._process:
            raise ClosedError("the habitat was opened before a fork; open it in each worker")
        with self._idle:
            if self._closed:
                raise ClosedError("the habitat has closed")
            if line not in self._lines:
                self._threads.submit(self._run_next, line)
            self._lines.setdefault(line, deque()).append(call)
        return call.done

    def close(self) -> None:
        """Waits for the calls that were made before."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._lines)
        self._threads.shutdown()

    def _run_next(self, line: Hashable) -> None:
        with self._idle:
            call = self._lines[line].popleft()
        result = failure = None
        if running := call.done.set_running_or_notify_cancel():
            try:
                result = self._run(call)
            except BaseException as error:
                failure = error
        with self._idle:
            if self._lines[line]:  # at the back, so that a busy being starves no other
                self._threads.submit(self._run_next, line)
            else:
                del self._lines[line]
                self._idle.notify_all()
        if failure:
            call.done.set_exception(failure)
        elif running:
            call.done.set_result(result)

    def _run(self, call: QueuedCall) -> Any:
        """A call that waited through a failure shares it, or each would add its own timeout."""
        found_at, cause = self._outage
        if call.queued < found_at:
            raise UnreachableError(cause)
        try:
            return call.work()
        except UnreachableError as error:
            self._outage = time.monotonic(), str(error).partition("; the call")[0]
            raise
