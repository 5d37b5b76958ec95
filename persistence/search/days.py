"""The days that a query names, such as "yesterday", "last week" or "on 11 July"."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
NUMBERS = "a one two three four five six seven eight nine ten"
DAYS_BACK = {
    "day before yesterday": 2, "yesterday": 1, "last night": 1, "today": 0, "this morning": 0,
    "前天": 2, "昨天": 1, "昨晚": 1, "今天": 0,
}  # fmt: skip
UNITS_BACK = {"上周": ("week", 1), "这周": ("week", 0), "上个月": ("month", 1), "去年": ("year", 1)}
MONTH = f"(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in MONTHS.split())})"
DAY, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
Span = tuple[date, date]


class Days(NamedTuple):
    first: str  # in ISO 8601
    last: str
    rest: str  # the query without the words that named them


def days_in(folded: str, today: date) -> Days | None:
    """A date with no year, or a day of the week, is the latest one before now."""
    for pattern, read in READERS:
        if found := re.search(pattern, folded, re.ASCII):
            with suppress(ValueError, OverflowError):
                first, last = read(found, today)
                # "Therapy on Monday" may be what was said, and not when.
                rest = folded if read is _weekday else folded.replace(found[0], " ")
                return Days(str(first), str(last), rest)
    return None


def _calendar(found: re.Match[str], today: date) -> Span:
    parts = found.groupdict()
    name, day = parts["month"], int(parts.get("day") or 0)
    month = int(name) if name.isdigit() else [m[:3] for m in MONTHS.split()].index(name[:3]) + 1
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    return date(year, month, day or 1), date(year, month, day or monthrange(year, month)[1])


def _weekday(found: re.Match[str], today: date) -> Span:
    back = (today.weekday() - WEEKDAYS.split().index(found[1]) - 1) % 7 + 1
    return _back("day", back, today)


def _ago(found: re.Match[str], today: date) -> Span:
    count = int(found[1]) if found[1].isdigit() else NUMBERS.split().index(found[1]) or 1
    return _back(found[2], count, today)


def _back(unit: str, count: int, today: date) -> Span:
    """The whole day, week, month or year that is so many before the present one."""
    if unit == "day":
        return (day := today - timedelta(count)), day
    if unit == "week":
        return (monday := today - timedelta(today.weekday() + 7 * count)), monday + timedelta(6)
    if unit == "year":
        return date(today.year - count, 1, 1), date(today.year - count, 12, 31)
    year, month = divmod(12 * today.year + today.month - 1 - count, 12)
    return date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1])


READERS: list[tuple[str, Callable[[re.Match[str], date], Span]]] = [
    (rf"\b{YEAR}[-/.](?P<month>\d\d?)[-/.]{DAY}\b", _calendar),
    (rf"(?:{YEAR}年)?(?P<month>\d\d?)月(?:{DAY}[日号])?", _calendar),
    (rf"\b{DAY} (?:of )?{MONTH}\b(?:,? {YEAR})?", _calendar),
    (rf"\b{MONTH} {DAY}\b(?:,? {YEAR})?", _calendar),
    (rf"\b{MONTH},? {YEAR}\b", _calendar),
    (rf"\b(?:in|last|during) {MONTH}\b", _calendar),
    ("|".join(DAYS_BACK), lambda found, today: _back("day", DAYS_BACK[found[0]], today)),
    ("|".join(UNITS_BACK), lambda found, today: _back(*UNITS_BACK[found[0]], today)),
    (rf"\b(\d+|{NUMBERS.replace(' ', '|')}) (day|week|month|year)s? ago\b", _ago),
    (r"\b(last|this) (week|month|year)\b", lambda f, today: _back(f[2], f[1] == "last", today)),
    (rf"\b(?:last|on) ({WEEKDAYS.replace(' ', '|')})\b", _weekday),
]
