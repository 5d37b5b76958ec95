"""Notices a session that goes round the same tool calls, from their digests alone."""

from operator import attrgetter

from msgspec import Struct

from vagus.actors.rules import Tally
from vagus.bus.tool_calls import FAILED, WAITED

REMEMBERED = 6  # different calls; one that is older counts as new again


class SeenCall(Struct, frozen=True, array_like=True):
    digest: str
    tool: str
    times: Tally  # since the last call that was new


Calls = tuple[SeenCall, ...]  # the latest comes last
NO_CALL = SeenCall("", "", 0)


def with_call(calls: Calls, digest: str | None, tool: str) -> Calls:
    """A call with no digest cannot be compared, so it is always new.

    An agent that waits may well look at the same thing again, so only its failures go on counting.
    """
    if digest is None and not calls:
        return calls
    times = next((call.times for call in calls if call.digest == digest), None)
    if times is not None:
        others = (call for call in calls if call.digest != digest)
        if digest and digest.startswith(WAITED):
            kept = (call if call.digest.startswith(FAILED) else _anew(call) for call in others)
            return (*kept, SeenCall(digest, tool, 0))
        return (*others, SeenCall(digest or "", tool, times + 1))
    earlier = tuple(map(_anew, calls[1 - REMEMBERED :]))
    return earlier if digest is None else (*earlier, SeenCall(digest, tool, 1))


def _anew(call: SeenCall) -> SeenCall:
    return SeenCall(call.digest, call.tool, 0)


def most_repeated(calls: Calls) -> SeenCall:
    return max(reversed(calls), key=attrgetter("times")) if calls else NO_CALL
