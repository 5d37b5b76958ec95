"""Fills in the macros of a Character Card's text, such as `{{char}}` and `{{user}}`."""

import re
import zlib

# A macro may hold others, one level deep. The possessive repeats keep a search linear.
_MACRO = re.compile(r"\{\{((?:[^{}]++|\{\{[^{}]*+\}\})*+)\}\}|<(bot|char|user)>", re.IGNORECASE)
_COMMA = re.compile(r"(?<!\\),")
_DIE = re.compile(r"[dD]?([1-9][0-9]{0,8})")


def filled(text: str, char: str, user: str, *, hidden_keys: bool = False) -> str:
    """An unknown macro stays as written, and a name that is filled in is not expanded again.

    A random choice depends on the text alone, so that a prompt stays the same from call to call.
    """

    def value(match: re.Match[str]) -> str:
        body = (match[1] or match[2] or "").strip()
        name, _, argument = body.partition(":")
        draw = zlib.crc32(f"{match.start()} {body}".encode())

        def inner(part: str) -> str:
            return filled(part, char, user, hidden_keys=hidden_keys)

        match name.strip().lower():
            case "char" | "bot":
                return char
            case "user":
                return user
            case "hidden_key" if hidden_keys:
                return inner(argument)
            case word if word in ("original", "comment", "hidden_key") or word.startswith("//"):
                return ""
            case "random" | "pick" if argument:
                several = argument.startswith(":") and "::" in argument
                argument = argument.removeprefix(":")
                choices = argument.split("::") if several else _COMMA.split(argument)
                return inner(choices[draw % len(choices)].replace("\\,", ",").strip())
            case "roll" if die := _DIE.fullmatch(argument.strip(": ")):
                return str(draw % int(die[1]) + 1)
            case "reverse" if argument:
                return inner(argument)[::-1]
        return "{{" + inner(match[1]) + "}}"

    return _MACRO.sub(value, text)
