"""Reads "off to Lisbon for ten days" and "I'm back", in English and Chinese.

The text is a message's own prose: in lower case, with no apostrophes, and short.
"""

import re

from vagus.bus.messages import Absence

LONGEST = 366  # days

_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen twenty"
)
_COUNTS: dict[str, float] = {word: n for n, word in enumerate(_NUMBERS.split(), 1)}
_COUNTS |= {"thirty": 30, "a": 1, "an": 1, "the": 1, "couple": 2, "few": 3, "several": 4}
_COUNTS |= {digit: n for n, digit in enumerate("一二三四五六七八九", 1)}
_COUNTS |= {"两": 2, "几": 3, "半": 0.5}
_DAYS = {"day": 1, "night": 1, "week": 7, "wk": 7, "fortnight": 14, "month": 30}
_DAYS |= {"天": 1, "周": 7, "星期": 7, "礼拜": 7, "月": 30}
_WEEKDAYS = {name: n for n, name in enumerate(["mon", "tues", "wednes", "thurs", "fri", "satur"])}
_WEEKDAYS |= {name: n for n, name in enumerate("一二三四五六日")} | {"sun": 6, "天": 6}

# Most messages need none but the first, so `re` compiles each when it is first used.
_HINT = r"day|night|week|wk|month|back|home|[天周月]|星期|礼拜|回来|到家"
_SPAN = rf"""(?x:
    (?P<count> \d{{1,3}} | \b(?:{"|".join(filter(str.isascii, _COUNTS))})\b )
    (?:\ of|\ next|\ whole|\ more)? [ -]? (?P<unit> day|night|week|wk|fortnight|month ) s?\b
    (?!\ ago)
)"""
_ROUGHLY = r"(?:(?:about|around|like|almost|nearly|roughly|at least|over|another|the next|a) )*?"
_WEEKDAY = r"(?P<weekday>mon|tues|wednes|thurs|fri|satur|sun)day\b"
_TRIP = r"(?:holidays?|vacation|trip|break|leave|cruise|retreat|honeymoon)\b"
_WHO = r"""(?x:
    (?: ^ (?:(?:ok|okay|so|and|well|btw|fyi|anyway|tomorrow|just|finally)\ )* (?:will\ |gonna\ )?
      | \b (?: im | i\ am | we\ are | ill | (?:i|we)\ will | i | we ) \  | ^ (?:were|well) \ )
    (?:(?:also|just|actually|finally|now|all|going\ to|gonna|about\ to|have\ to|need\ to|be)\ )*
)"""
_LEAVES = rf"""(?x) {_WHO} (?:
      (?:(?:go|going|heading|headed)\ )? (?: away | offline | abroad | out\ of\ (?:town|office) )
    | off\ (?!to\ (?:bed|sleep|work)) (?=to|for|on|until|till|the\ grid|work|tomorrow|\w+ing)
    | gone | out(?=\ for|\ until) | afk | unavailable | travell?ing
    | leav(?:e|ing)(?=\ (?:for|on|to|next|town))
    | (?:fly|flying|heading|headed|driving)\ (?:to|out|home|off) | visiting | staying\ (?:at|with)
    | (?:go|going)\ (?:home|camping|hiking|skiing|travell?ing|to\ (?:visit|stay|my|hospital))
    | (?:(?:go|going)\ to|in)\ (?:the\ )? (?P<place>[^\W\d]+)
    | (?:(?:go|going)\ )? (?:on|taking)\ (?:[\w-]+\ ){{0,3}}? {_TRIP} | taking\ .{{1,20}}\ off
    | (?:wont|will\ not|not)\ (?:be\ )? (?:around|available|online|here|able\ to\ (?:talk|chat))
) \b"""
_PLACES = {"hospital", "beach", "coast", "mountains", "countryside", "seaside", "lake"}
_LASTS = (rf"\bfor {_ROUGHLY}{_SPAN}", rf"{_SPAN} (?:{_TRIP}|off\b)")
_UNTIL = rf"\b(?:until|till|til|through) (?:next )?{_WEEKDAY}"
_RETURNS = rf"(?:{_WHO}(?:back|home)|\b(?:see (?:you|ya|u)|(?:talk|speak)(?: to you)?)(?: again)?)"
_IS_BACK = r"\b(?:im|i am|we are|i just got|^(?:just )?got) (?:finally )?(?:back|home)\b|^back from"
# The past, a supposition, someone else's words, or a trip that is far off.
_NOT_NOW = r"""(?x)
    \b(?: was | been | had | went | last | if | when | suppose | imagine | wish | maybe | might
        | says? | said | write | tell | translate | draft | every | usually | this\ summer
        | next\ (?:month|year|spring|summer|autumn|fall|winter)
        | in\ (?:january|february|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber)
    )\b
    | 如果|要是|假如|想去|[去差假]过|[去差假玩待]了|上个?(?:周|星期|月)|去年|明年|下个?月|每|[他她]
"""
_ZH_SPAN = (
    r"(?<![第\d])(?P<count>\d{1,3}|[一二三]?十[一二三四五六七八九]?|[一二两三四五六七八九几半]) ?"
    r"[个多来几]{0,2}(?P<unit>天|周|星期|礼拜|月)"
)
_ZH_WEEKDAY = r"(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])"
_ZH_WHO = (
    r"^(?:我们?|[今明后]天|[这下]?个?(?:周|星期)[一二三四五六日]?|接下来的?|未来|这|马上"
    r"|就|要|得|会|将|准备|打算|可能|大概|[和跟带][^去]{1,4})*"
)
_ZH_GOES = (
    r"(?:[去飞到](?![掉除重])|回(?:老家|国|家)|出[差门国去]|[休请放度]假?|旅[游行]|离开|住院|不在)"
)
_ZH_END = r"(?:左右|的?假|的?时间|[了啦哦吧呢 ])*$"
_ZH_LASTS = (
    rf"{_ZH_WHO}{_ZH_GOES}.{{0,12}}?{_ZH_SPAN}{_ZH_END}",
    rf"{_ZH_WHO}{_ZH_SPAN}[我都要会在]*(?:不在|出差|休假|度假|旅[游行]|不上线)",
    rf"{_ZH_WHO}过?{_ZH_SPAN}(?:[以之]?后)?[我才再就]*(?:回来?|见|聊){_ZH_END}",
)
_ZH_RETURNS = rf"^我?下?个?{_ZH_WEEKDAY}[我才再就]*(?:回来?|见){_ZH_END}"
_ZH_IS_BACK = r"^我们?(?:已经|刚|终于|提前)*(?:回来|到家)[了啦]"


def absence_in(prose: str, text: str) -> Absence | None:
    """`text` is the message as it was written, in which a place has a capital letter."""
    if not re.search(_HINT, prose):
        return None
    is_back = False
    for sentence in re.split(r"[.!\n]|(?<=\?)", prose):
        for clause in map(str.strip, re.split(r"[,;:()~]| - | but | because ", sentence)):
            if re.search(_NOT_NOW, clause):
                break
            if clause.endswith("?"):
                continue
            if found := _english(clause, text) or _chinese(clause):
                return found
            is_back = is_back or bool(re.search(f"{_IS_BACK}|{_ZH_IS_BACK}", clause))
    return Absence() if is_back else None


def _english(clause: str, text: str) -> Absence | None:
    if found := re.search(rf"{_RETURNS} in {_ROUGHLY}{_SPAN}", clause):
        return _lasting(found, "")
    if found := re.search(rf"{_RETURNS} (?:on |next )?{_WEEKDAY}\W*$", clause):
        return Absence(weekday=_WEEKDAYS[found["weekday"]])
    places = (found["place"] for found in re.finditer(_LEAVES, clause))
    if not any(not place or place in _PLACES or place.title() in text for place in places):
        return None
    if found := _first(_LASTS, clause):
        return _lasting(found, clause)
    if found := re.search(_UNTIL, clause):
        return Absence(weekday=_WEEKDAYS[found["weekday"]])
    return Absence(weekday=_WEEKDAYS["sun"]) if "for the weekend" in clause else None


def _chinese(clause: str) -> Absence | None:
    if clause.isascii():
        return None
    if found := _first(_ZH_LASTS, clause):
        return _lasting(found, clause)
    found = re.search(_ZH_RETURNS, clause)
    return Absence(weekday=_WEEKDAYS[found["weekday"]]) if found else None


def _lasting(span: re.Match[str], clause: str) -> Absence | None:
    """The absence of that length, from the day on which the clause says that it begins."""
    days, start = _count(span["count"]) * _DAYS[span["unit"]], None
    rest = clause.replace(span[0][span.start("count") - span.start() :], " ")
    if found := _first((_WEEKDAY, _ZH_WEEKDAY), rest):
        start = _WEEKDAYS[found["weekday"]]
    elif re.search("next week|下个?(?:周|星期)", rest):
        start = _WEEKDAYS["mon"]
    else:
        days += 2 if "后天" in rest else bool(re.search("tomorrow|明天", rest))
    return Absence(float(days), start) if 1 <= days <= LONGEST else None


def _count(word: str) -> float:
    tens, ten, ones = word.partition("十")
    if ten:
        return 10 * _COUNTS.get(tens, 1) + _COUNTS.get(ones, 0)
    return _COUNTS.get(word) or int(word)


def _first(patterns: tuple[str, ...], clause: str) -> re.Match[str] | None:
    return next(filter(None, (re.search(pattern, clause) for pattern in patterns)), None)
