"""Asks a host's own `tone_of` before a call takes its turn, so that only the caller waits for it.

asyncio is imported where it is used, so that the commands start without it.
"""

import contextvars
import inspect
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from msgspec.structs import replace

from vagus.api.runner import Runner
from vagus.bus.events import Appraised, News, Tone, UserMessage
from vagus.core.intake import FEELINGS, JudgedMessage, is_human, needs_tone
from vagus.live.waiters import in_new_thread, is_blocking, result

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")
ToneOf = Callable[[str], object]
log = logging.getLogger("vagus")


async def with_verdict(runner: Runner, event: T) -> T | UserMessage:
    """The event, with the host's verdict if it is a message that needs one.

    The verdict is a tone, a feeling, or a pair of both. Only a pair can say that there is no
    feeling, so a judge that knows only of tone leaves the feeling to our own reading. Events
    may come alone or beside the words.
    """
    tone_of = runner.graph.setup.tone_of
    if tone_of is None or not isinstance(event, UserMessage) or not needs_tone(event):
        return event
    try:
        verdict = await (_ask_blocking if is_blocking() else _ask)(tone_of, event.text)
        parts = verdict if isinstance(verdict, tuple | list) else [verdict]
        events = tuple(_drawn_from(event, one) for one in parts if isinstance(one, Appraised))
        words = [one for one in parts if not isinstance(one, Appraised)]
        is_pair = parts is verdict and (len(words) > 1 or not events)
        feeling = _first(FEELINGS, words) or ("neutral" if is_pair else None)
        tone = _first(get_args(Tone), words) or "neutral"
    except Exception as error:  # Its own words may quote the message, which is never logged.
        log.warning("tone_of raised %s, so the message has no tone", type(error).__name__)
        tone, feeling, events, words = "neutral", None, (), []
    for stray in (one for one in words if not isinstance(one, str | None)):
        log.warning("tone_of returned a %s, which is ignored", type(stray).__name__)
    message = replace(event, tone=tone, feeling=event.feeling or feeling)
    if not events:
        return message
    fields = {name: getattr(message, name) for name in UserMessage.__struct_fields__}
    return JudgedMessage(**fields, events=events)


def _drawn_from(message: UserMessage, event: Appraised) -> Appraised:
    """A judge sees only the text, so an event that names nobody is about whoever wrote it."""
    event = replace(event, speaker=event.speaker or message.speaker)
    if isinstance(event, News) and event.speaker == message.speaker and is_human(message):
        return replace(event, confided=True)
    return event


def _first(known: Sequence[str], words: Sequence[object]) -> str | None:
    return next((each for each in known if each in words), None)


async def _ask(tone_of: ToneOf, text: str) -> object:
    answer = tone_of(text) if inspect.iscoroutinefunction(tone_of) else await _aside(tone_of, text)
    return await answer if inspect.isawaitable(answer) else answer


async def _aside(tone_of: ToneOf, text: str) -> object:
    """In a thread of its own: in the loop's small pool, slow calls would hold up other work."""
    ask = partial(contextvars.copy_context().run, tone_of, text)
    return await result(in_new_thread(ask, "vagus tone_of"))


async def _ask_blocking(tone_of: ToneOf, text: str) -> object:
    answer = tone_of(text)
    if not inspect.isawaitable(answer):
        return answer
    import asyncio

    return await result(asyncio.run_coroutine_threadsafe(_await(answer), _loop()))


async def _await(answer: Awaitable[Any]) -> Any:
    return await answer


@cache
def _loop() -> "asyncio.AbstractEventLoop":
    """One loop for all blocking callers, as the connections of a model's client belong to one."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="vagus tone_of", daemon=True).start()
    return loop


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_loop.cache_clear)
