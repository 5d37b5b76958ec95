"""What makes two tool calls the same, and what makes one a wait.

A command hook uses it on every tool call, so this module imports next to nothing.
"""

import json
import re
import zlib

# A digest begins with one of these if its call waited for a job, or failed.
WAITED, FAILED = "~", "-"
DEEPEST = 32  # levels of a result that are read as text
EDGE = 200  # characters at each end of a result, where a job's status stands

# The patterns are left for `re` to compile, as most hooks need few of them or none.
_COLOUR = r"\x1b\[[\d;]*m"
# Each alternative goes on from a number's first digit, which is quick to search for.
_TIMING = r"""(?ax)
    \d(?<![A-Za-z_\d.]\d)(?:
        \d{3}-\d\d-\d\d[T _]\d\d[:_-]\d\d(?:[:_-]\d\d(?:[.,_]\d+)?)?    # a date with a time
        | (?<!:\d)\d?(?::[0-5]\d){1,2}(?:[.,]\d+)?(?!\d|:?\ +(?:error|warning))  # no line:column
        | (?<=1)[5-9]\d{8}(?:\d{3})?(?:\.\d+)?\b                        # epoch time
        | (?<=0)(?<=at\ 0)x[\da-fA-F]{6,}                               # an object's address
        | \d*+(?:,\d{1,3})?(?:\.\d++)?(?:                                    # a duration or a speed
            (?:[hm]\d{1,2}){0,2}(?:\.\d+)?[hms]
            | \ ?(?:[nuµμm]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|[A-Za-z]{1,5}/s)
        )(?![A-Za-z_\d])
        | \d*+(?:\.\d++)?\ ?(?:毫秒|秒|分钟|分(?=\d)|小时)
    )"""
# Values that only their label gives away, in lower-case text.
_LABELLED = r"""(?ax)
    (?:
        (?:duration|elapsed|latency|time|timestamp|took)(?:_?(?:[mnu]s|secs?|seconds)|_s)?
        | _(?:ms|secs?|seconds|at)
    )"?(?:\ ?[:=]\ *"?\d[\d.]*|\ \d+\.\d+)
    | \b(?:pg?id|seed)"?[:=\ ]+\d+
    | \b(?:real|user|sys)\s+\d+\.\d+
    | (?:request|trace|chunk)[_\ -]?id"?[:=\ ]+"?[\w-]+
    | [/\\](?:pytest-\d+|tmp\.?\w{8,10}\b|go-build\d+)"""

_RUNNING = (
    r"(?:running|pending|queued|waiting|in[ _-]?progress|processing|building|compiling|deploying"
    r"|starting|(?:container)?creating|provisioning|initiali[sz]ing|installing|rolling out)"
)
_NOT = r"(?<!\bno )(?<!\bnot )(?<!\bnothing )(?<!\bno longer )(?<!\b0 )"
_SAYS_RUNNING = (
    rf"(?:status|state|phase)\W{{1,4}}{_RUNNING}|\b(?:still|process) (?:{_RUNNING}|working)"
    r"|\bnot (?:yet )?(?:ready|done|finished|complete)|no (?:new output|output yet)\W*$"
    r"|(?:运行|进行|处理|排队|等待|构建|部署)中|[仍正还]在(?:运行|进行|处理|执行)|尚未完成"
)
_MENTIONS_RUNNING = rf"\b{_NOT}{_RUNNING}\b(?! \d+ [a-z]| on | at )"
_FAILURE = rf"\b{_NOT}(?:fail(?:ed|ing|ure)|errors?)\b|失败"
_END = (
    rf"\b{_NOT}(?:done|finished|completed?|exited|killed|stopped|succe\w+|ok|pass(?:ed|ing))\b"
    rf"|已完成|{_FAILURE}"
)
_WAITING_TOOL = (
    r"(?:^|__|:)(?:a?wait|sleep|poll)(?![a-z])|(?:job|background)_?(?:output|status|log|process)"
)
# What these return is a file's text or the agent's own, which may say anything.
_TEXT_TOOL = (
    r"(?<![a-z])(?:read|view|grep|glob|search|(?:multi)?edit|write|(?:task)?(?:update|create)|todo)"
    r"(?!y|.*(?:job|process|output|terminal|stdin))"
)
_SLEEP = r"(?:command|cmd): (?:cd \S+ ?(?:&&|;) ?)?(?:start-)?sleep "


def digest_of_call(name: str | None, ok: bool, arguments: object, result: object) -> str | None:
    """Equal for calls that differ only in the timings of their results. Both are JSON values.

    None means that nothing is known of the call, so that it can be compared with no other.
    """
    if arguments is None and result is None:
        return None
    text = _text_of(result)
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    mark = FAILED if not ok else WAITED if _waits((name or "").lower(), arguments, text) else ""
    call = json.dumps([name, arguments, _without_timings(text)], sort_keys=True)
    return f"{mark}{zlib.crc32(call.encode()):08x}"


def _without_timings(text: str) -> str:
    # The mark keeps a label whose value is gone from taking the next number.
    text = re.sub(_LABELLED, "", re.sub(_TIMING, "\0", text).lower())
    # A timing may come in brackets or not at all, and moves the padding around it.
    return " ".join(text.replace("(\0)", "").replace("\0", "").replace("=", " ").split())


def _waits(name: str, arguments: object, text: str) -> bool:
    """Whether the call paused or asked after a job, and the result does not say that it is over."""
    is_short = len(text) <= 2 * EDGE
    ends = (text if is_short else f"{text[:EDGE]}\n{text[-EDGE:]}").lower()
    sleeps, polls = re.search(_SLEEP, _command_in(arguments)), re.search(_WAITING_TOOL, name)
    if not (sleeps or polls) and re.search(_TEXT_TOOL, name):
        return False
    if re.search(_SAYS_RUNNING, ends):
        return True
    if sleeps or polls:  # The log of a job that goes on may well say that a step is done.
        is_over = re.search(_FAILURE if sleeps else _END, ends)
        return not is_over or bool(re.search(_MENTIONS_RUNNING, ends))
    return is_short and bool(re.search(_MENTIONS_RUNNING, ends)) and not re.search(_END, ends)


def _command_in(arguments: object) -> str:
    return _text_of(arguments if isinstance(arguments, dict) else {"cmd": arguments})[:EDGE].lower()


def _text_of(value: object, depth: int = 0) -> str:
    """A JSON value as a command would print it, so that both are read alike."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and depth < DEEPEST:
        return "\n".join(_field(key, value[key], depth) for key in sorted(value))
    if isinstance(value, list | tuple) and depth < DEEPEST:
        return "\n".join(_text_of(item, depth + 1) for item in value)
    return json.dumps(value, sort_keys=True)


def _field(key: object, value: object, depth: int) -> str:
    if value is None or value == "":
        return ""
    return f"not {key}" if value is False else f"{key}: {_text_of(value, depth + 1)}"
