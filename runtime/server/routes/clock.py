"""The clock of `--clock manual`."""

from datetime import datetime, tzinfo
from typing import Any

from litestar import get, put

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.config.dates import parse_span, parse_time
from vagus.habitat.manual_clock import ManualClock
from vagus.server import bodies
from vagus.server.errors import refusal
from vagus.server.routes.common import Object
from vagus.server.service import Answer, HttpRequest, answer, body_of, converted, service_of

# What the engines call these, in lower case and without underscores.
SYNONYMS = {
    **dict.fromkeys(("time", "at", "timestamp", "datetime"), "now"),
    **dict.fromkeys(("seconds", "delta", "by"), "advance"),
    **dict.fromkeys(("speed", "scale", "timescale"), "rate"),
    "pause": "paused",
}


@get("/v1/clock", gives=bodies.Clock)
async def get_clock(request: HttpRequest) -> Answer:
    """The time of every being, under `--clock manual`."""
    return _shown(_clock(request))


@put("/v1/clock", takes=bodies.ClockChange, gives=bodies.Clock)
async def set_clock(request: HttpRequest) -> Answer:
    """Sets the time, moves it on, pauses it or runs it at a rate, under `--clock manual`."""
    clock = _clock(request)
    change = _change_in(await body_of(request, Object | float | str))  # type: ignore[arg-type]
    before = clock.setting
    now = clock() if change.now is None else _instant(change.now, clock.zone)
    span = change.advance
    now += parse_span(span, "advance") if isinstance(span, str) else span
    if not 0 <= now <= limits.LAST_INSTANT:
        raise InputError("now must be from 1970 to 9000: a date, or seconds and not milliseconds")
    paused = change.rate == 0 or change.paused
    if paused is None:
        paused = before.paused and change.rate is None
    clock.set(now, change.rate or before.rate, paused)
    try:
        await clock.save(service_of(request).habitat)
    except BaseException:  # or a retry would advance it twice
        clock.setting = before
        raise
    return _shown(clock)


def _change_in(body: Any) -> bodies.ClockChange:
    """A time alone is `now`. Unity writes "" for a text that was not set."""
    fields: Object = {}
    for spelled, value in (body if isinstance(body, dict) else {"now": body}).items():
        name = spelled.lower().replace("_", "")
        name = SYNONYMS.get(name, name)
        if value is None or value == "" or (spelled == "at" and "now" in body):
            continue  # The last is an answer of ours, sent back.
        if name in fields:
            raise InputError(f"the body: {spelled!r} gives {name} a second time")
        fields[name] = value
    return converted(fields, bodies.ClockChange)


def _instant(given: float | str, zone: tzinfo) -> float:
    if not isinstance(given, str):
        return given
    when = parse_time(given, "now")
    return when.replace(tzinfo=when.tzinfo or zone).timestamp()


def _clock(request: HttpRequest) -> ManualClock:
    if (clock := service_of(request).clock) is None:
        raise refusal(409, "the clock is the real one; start the server with --clock manual")
    return clock


def _shown(clock: ManualClock) -> Answer:
    now, setting = clock(), clock.setting
    at = datetime.fromtimestamp(now, clock.zone)
    return answer(bodies.Clock(now, at, setting.rate, setting.paused))


ROUTES = (get_clock, set_clock)
