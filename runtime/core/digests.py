"""Reduces a tool's call to a digest, so that its arguments and result go no further."""

import json
from hashlib import blake2b

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import ToolResult
from vagus.bus.messages import ToolEnded
from vagus.persistence.sizes import check_not_vast
from vagus.persistence.text import well_formed

NAME_KEPT = 64  # characters; providers allow no longer name


def tool_ended(event: ToolResult) -> ToolEnded:
    name = well_formed(event.name[:NAME_KEPT]) if event.name else None
    return ToolEnded(event.ok, event.session, name, _digest(event))


def _digest(event: ToolResult) -> str | None:
    """None for a call that cannot be compared: nothing is known of it, or it is too large."""
    if event.arguments is None and event.result is None:
        return None
    call = [event.name, event.ok, event.arguments, event.result]
    try:
        check_not_vast(call, "ToolResult", limits.TOOL_CALL_CHARS)
    except InputError:
        return None
    try:
        text = json.dumps(call, sort_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"ToolResult: arguments and result must be JSON values: {error}") from None
    return blake2b(text.encode(), digest_size=4).hexdigest()
