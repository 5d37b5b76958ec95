"""Notices a session that goes round the same tool calls, from their digests alone."""

from operator import attrgetter

from msgspec import Struct

from vagus.actors.rules import Tally

REMEMBERED = 6  # different calls; one that is older counts as new again


class SeenCall(Struct, frozen=True, array_like=True):
    digest: str
    tool: str
    times: Tally  # since the last call that was new


Calls = tuple[SeenCall, ...]  # the latest comes last
NO_CALL = SeenCall("", "", 0)


def with_call(calls: Calls, digest: str | None, tool: str) -> Calls:
    """A call with no digest cannot be compared, so it is always new."""
    if digest is None and not calls:
        return calls
    times = next((call.times for call in calls if call.digest == digest), None)
    if times is not None:
        others = (call for call in calls if call.digest != digest)
        return (*others, SeenCall(digest or "", tool, times + 1))
    earlier = tuple(SeenCall(call.digest, call.tool, 0) for call in calls[1 - REMEMBERED :])
    return earlier if digest is None else (*earlier, SeenCall(digest, tool, 1))


def most_repeated(calls: Calls) -> SeenCall:
    return max(reversed(calls), key=attrgetter("times")) if calls else NO_CALL
