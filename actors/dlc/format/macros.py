"""Fills in the macros of a Character Card's text, such as `{{char}}` and `{{user}}`."""

import re
import zlib
from datetime import datetime, timedelta, timezone
from random import Random

# A macro may hold others, one level deep. The possessive repeats keep a search linear.
_MACRO = re.compile(
    r"\{\{((?:[^{}]++|\{\{[^{}]*+\}\})*+)\}\}|<(bot|char|user|group|charifnotgroup)>", re.IGNORECASE
)
_PARTS = re.compile(r"(time(?=_utc)|[^:\s]*)\s*[:_]?(.*)", re.DOTALL | re.IGNORECASE)
_TRIM = re.compile(r"(?<!\n)\n*+\{\{trim\}\}(?:\n|\{\{trim\}\})*+")
_COMMA = re.compile(r"(?<!\\),")
_DICE = re.compile(r"(?:([1-9][0-9]?)?d)?([1-9][0-9]{0,8})([+-][0-9]{1,9})?", re.IGNORECASE)
_COUNT = re.compile(r"[0-9]{0,2}")
_OFFSET = re.compile(r"UTC([+-](?:1[0-4]|0?[0-9]))", re.IGNORECASE)
# What stands for the time in a text that must not change. `present` tells what it is.
STAND_IN = re.compile(r"\[current (time|date|weekday)(?: in UTC[+-][0-9]+)?\]")


def filled(
    text: str,
    char: str,
    user: str,
    now: datetime | None = None,
    *,
    hidden_keys: bool = False,
    unknown: list[str] | None = None,
) -> str:
    """An unknown macro stays as written, and a name that is filled in is not expanded again.

    A random choice depends on the text alone, so that a prompt stays the same from call to call.
    So does the time without `now`. The unknown macros are added to `unknown`.
    """

    def inner(part: str) -> str:
        return _MACRO.sub(value, part)

    def value(match: re.Match[str]) -> str:
        body = (match[1] or match[2] or "").strip()
        name, argument = _PARTS.findall(body)[0]
        bare, draw = argument.strip(": "), zlib.crc32(f"{match.start()} {body}".encode())
        match name := name.lower():
            case "char" | "bot" | "group" | "charifnotgroup" if not bare:
                return char
            case "user" if not bare:
                return user
            case "hidden_key" if hidden_keys:
                return inner(argument)
            case _ if name in ("original", "noop", "comment", "hidden_key") or name[:2] == "//":
                return ""
            case "trim" if not bare:
                return "{{trim}}"
            case "newline" | "space" if _COUNT.fullmatch(bare):
                return ("\n" if name == "newline" else " ") * int(bare or 1)
            case "random" | "pick" if argument:
                several = "::" in argument
                argument = argument.removeprefix(":")
                choices = argument.split("::") if several else _COMMA.split(argument)
                return inner(choices[draw % len(choices)].replace("\\,", ",").strip())
            case "roll" if dice := _DICE.fullmatch(bare.replace(" ", "")):
                faces = range(1, int(dice[2]) + 1)
                return str(
                    sum(Random(draw).choices(faces, k=int(dice[1] or 1))) + int(dice[3] or 0)
                )
            case "reverse" if argument:
                return inner(argument.removeprefix(":"))[::-1]
            case "time" if offset := _OFFSET.fullmatch(bare):
                zone = timezone(timedelta(hours=int(offset[1])))
                there = f"[current time in UTC{offset[1]}]"
                return _spelled("time", now.astimezone(zone)) if now else there
            case "time" | "date" | "weekday" | "isotime" | "isodate" if not bare:
                return _spelled(name, now) if now else f"[current {name.removeprefix('iso')}]"
        if unknown is not None:
            unknown.append(match[0])
        return "{{" + inner(match[1]) + "}}"

    text = inner(text)
    return _TRIM.sub("", text) if "{{trim}}" in text else text


def present(text: str, now: datetime) -> str:
    """Tells the date, or the time too, if `text` has a stand-in for it. Otherwise it is empty."""
    asked = set(STAND_IN.findall(text))
    day = f"{_spelled('weekday', now)}, {_spelled('date', now)}"
    if "time" in asked:
        return f"The current time is {_spelled('time', now)} (UTC{now:%z}) on {day}."
    return f"The current date is {day}." if asked else ""


def _spelled(macro: str, now: datetime) -> str:
    return {
        "time": f"{now.hour % 12 or 12}:{now:%M} {'AM' if now.hour < 12 else 'PM'}",
        "date": f"{now:%B} {now.day}, {now.year}",
        "weekday": f"{now:%A}",
        "isotime": f"{now:%H:%M}",
        "isodate": now.date().isoformat(),
    }[macro]
