"""Dates, times and spans of time as people spell them."""

import re
from datetime import datetime

from vagus.bus.errors import InputError
from vagus.persistence.sizes import shown

YEAR_FIRST = re.compile(r"\s*\d{4}")
UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
SPAN_PART = re.compile(
    r"(\d{1,9}(?:\.\d{1,9})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?"
    r"|d(?:ays?)?|w(?:eeks?)?) ?"
)


def parse_time(text: object, place: str) -> datetime:
    """ISO 8601, or any other spelling that has only one meaning. It may have no zone."""
    if not isinstance(text, str) or len(text) > 100:
        raise InputError(f"{place}: {shown(text)} is not a date")
    try:
        return datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return _parse_loosely(text, place)


def parse_span(text: str, place: str) -> float:
    """The seconds in a text such as `8h`, `2 days` or `1h30m`."""
    span = " ".join(text.lower().split())
    if not 0 < len(span) <= 100 or SPAN_PART.sub("", span):
        raise InputError(f"{place}: {shown(text)} is not a span of time, such as 20m, 8h or 2d")
    return sum(float(number) * UNITS[unit[0]] for number, unit in SPAN_PART.findall(span))


def _parse_loosely(text: str, place: str) -> datetime:
    from dateutil import parser, tz

    def zone(name: str | None, offset: int | None) -> object:
        if name and offset != 0:  # "CST" is three zones, and "UTC+8" is read with either sign
            raise InputError(f"{place}: the zone in {text!r} is ambiguous; write it as +08:00")
        return None if offset is None else tz.tzoffset(None, offset)

    if re.search(r"(?i)(utc|gmt)\s*[+-]", text):
        zone("UTC", None)
    spelled = re.sub("[年月]", "-", text).replace("日", " ")
    # Two readings with opposite guesses agree only if nothing had to be guessed.
    guesses = [(datetime(2001, 1, 1), False), (datetime(2002, 3, 3), not YEAR_FIRST.match(text))]
    try:
        first, second = (
            parser.parse(spelled, default=default, dayfirst=day_first, tzinfos=zone)  # type: ignore[arg-type]
            for default, day_first in guesses
        )
        agree = first == second and str(first.year) in text
    except (ValueError, OverflowError):
        raise InputError(f"{place}: {text!r} is not a date; write it as 2026-03-02 09:00") from None
    if not agree:
        raise InputError(f"{place}: {text!r} is ambiguous; write the date as year-month-day")
    return first
