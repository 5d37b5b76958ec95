"""What a message tells of its writer: how they feel, and what they want of the answer.

As in `rules.py`, a clause is a string of cues and a rule is a regular expression. These rules are
searched for anywhere in a clause.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import Literal

from vagus.actors.hormone.tone.cues import Cue
from vagus.actors.hormone.tone.kinds import compiled


class Tells(IntEnum):
    """Something that a clause tells."""

    SUFFERS = auto()
    TROUBLED = auto()  # distress, unless the message is about software or is a joke
    UNEASY = auto()  # distress only if the message is about life
    REJOICES = auto()
    EXCLAIMS = auto()  # a bare "terrible" or "idiot"
    OWNS = auto()  # "that is what I am"
    SLIPS = auto()
    WANTS_DETAIL = auto()


_ELSE = "YOU THEY KIN IT NOT"  # between the writer and a feeling, these make it not theirs
_BAD = "HURT UNEASY ANGRY LOW WORTHLESS"
_ENDS = "($ | [AND ABOUT ME JOKE])"
_I = "(?<! NOT) ME FEEL* (OTHER{1,2} AND FEEL*)?"
_FEELS = f"(^ | (?<! NOT) ME [^{_ELSE}]{{0,2}}) FEEL+ ME? (OTHER{{1,2}} AND)?"

# This holds even in a clause about software.
_GRAVE = "(?<! NOT) DISTRESS | MY OTHER{0,2} KIN [OTHER KIN]? [LOSS SICK] (?! TECH)"
_SLIPS = "(^ | ME) SLIP"
_RULES = {
    Tells.SUFFERS: f"({_I} | {_FEELS}) HURT (?! OTHER)",
    Tells.TROUBLED: f"""
        (^ | ME) [^YOU THEY KIN NOT]* WOE | ({_I} | {_FEELS}) [HURT SICK]
        | ^ (LIFE* | OTHER AND) HURT ({_ENDS} | [MY LIFE KIN DAY])
        | ME [^{_ELSE}]{{1,8}} HURT {_ENDS} | ME .{{1,8}} AND FEEL? HURT {_ENDS}
        | {_FEELS} ([{_BAD} ILL] | OTHER [HURT UNEASY])
        | ({_I} | ^ LIFE* | ^ OTHER AND) UNEASY ($ | AND | ABOUT [MY THEY])
        | {_I} WORTHLESS ($ | [AND ME JOKE]) | ^ WORTHLESS ME $
        | (?<! NOT) (ME [^YOU THEY KIN NOT]{{0,6}} | MY OTHER? | WANT [^YOU THEY KIN]{{0,4}}) ILL
        | KIN [OTHER KIN ABOUT MY DAY]{{0,3}} [LOSS SICK] | (^ | AND) THEY OTHER? [LOSS SICK]
        | LOSS ABOUT MY? KIN | ^ MY? LIFE [LOW WORTHLESS] $
        | (^ | ME) (NOT FEEL | FEEL NOT) [WELL GLAD] | ME NOT WELL $
    """,
    Tells.UNEASY: f"""
        (^ | ME [^{_ELSE}]{{0,3}}) [UNEASY ANGRY] | {_I} [WORTHLESS LOW] {_ENDS}
        | {_FEELS} FOOL | ME NOT [WELL GLAD] {_ENDS} | ^ NOT WELL $
        | (^ | AND) [IT MY LIFE]+ [HURT UNEASY] {_ENDS} | ^ [LIFE MY]* ILL
    """,
    Tells.REJOICES: f"""
        (?<! NOT) JOY | ({_I} | {_FEELS}) GLAD | ^ (MY? KIN)? GLAD ({_ENDS} | MY | DAY)
    """,
    Tells.EXCLAIMS: "^ IT? [LOW WORTHLESS FOOL]+ (ME | DAY)? $",
    Tells.OWNS: "^ ME $",
}
_WANTS_DETAIL = "(^ [^ME THEY KIN NOT]* | (?<! NOT) [YOU WANT] [^NOT]*) DETAIL"
_OPTS_OUT = "[WANT ME]* OPT_OUT [OPT_OUT WANT]*"
_CLAUSE = "([^COMMA COLON STOP LINE]*) (.)"
_SUBJECTS = (Cue.ME, Cue.MY, Cue.IT, Cue.YOU, Cue.THEY, Cue.KIN)
# Most messages have nothing but these, which tell nothing by themselves.
_PLAIN = """
    [OTHER FILLER ME MY YOU THEY KIN IT FEEL NOT ABOUT IF LIFE DAY TECH JOKE WANT
    AND COMMA COLON STOP LINE]*
"""
_LONGEST = 48  # cues in a clause: a longer one is cut, which keeps every search quick


class Writer:
    """What the clauses of a message tell of its writer, added up."""

    def __init__(self, cues: str) -> None:
        clauses = [] if compiled(_PLAIN, Cue).fullmatch(cues) else list(_own_clauses(cues))
        self._all = "".join(clause for clause, _ in clauses)
        self._tells = {each for clause in clauses for each in _tells(*clause)}
        life = self._all.count(Cue.LIFE) + self._all.count(Cue.KIN)
        self._at_work = 2 * self._all.count(Cue.TECH) > life
        self._of_life = life > 0 and not self._at_work

    def feeling(self) -> Literal["distress", "joy"] | None:
        """Distress wins over joy, as cheer at grief is the worse mistake."""
        tells = self._tells
        if Tells.SUFFERS in tells:
            return "distress"
        if self._at_work:
            return None
        troubled = Tells.TROUBLED in tells or (Tells.UNEASY in tells and self._of_life)
        troubled = troubled or {Tells.EXCLAIMS, Tells.OWNS} <= tells
        if troubled and Cue.JOKE not in self._all:
            return "distress"
        return "joy" if Tells.REJOICES in tells and not troubled else None

    def exclaims_at_self(self) -> bool:
        """Whether a bare "terrible" or "idiot" is about their own day or their own mistake."""
        of_day = self._of_life or (Cue.DAY in self._all and not self._at_work)
        return Tells.EXCLAIMS in self._tells and (of_day or Tells.SLIPS in self._tells)

    def wants_detail(self) -> bool:
        return Tells.WANTS_DETAIL in self._tells

    def opts_out(self) -> bool:
        return Cue.OPT_OUT in self._all and bool(compiled(_OPTS_OUT, Cue).fullmatch(self._all))


def _own_clauses(cues: str) -> Iterator[tuple[str, bool]]:
    """Each clause, and whether it goes on with a supposition."""
    cues = compiled("OTHER{3,}", Cue).sub(Cue.OTHER * 2, cues.replace(Cue.FILLER, ""))
    subject, supposed, quoting = "", False, False
    for clause, end in compiled(_CLAUSE, Cue).findall(cues + Cue.LINE):
        if quoting:  # The rest of a line after a colon is an example or a log.
            quoting = end != Cue.LINE
            continue
        if clause := clause.lstrip(Cue.AND):
            if clause.startswith(_SUBJECTS):
                subject = ""
            yield subject + clause[:_LONGEST], supposed
            if clause[0] == Cue.THEY:  # "She is tired, lonely" is all about her.
                subject = Cue.THEY
        supposed = supposed or Cue.IF in clause
        if end == Cue.COLON:
            if supposed:
                return  # "Translate this:" makes all the rest someone else's words.
            quoting = not clause or Cue.TECH in clause
        if end != Cue.COMMA:
            subject, supposed = "", False


@lru_cache(maxsize=4096)
def _tells(clause: str, supposed: bool) -> tuple[Tells, ...]:
    tells = []
    if Cue.DETAIL in clause and _has(clause, _WANTS_DETAIL):
        tells.append(Tells.WANTS_DETAIL)
    own, supposes, _ = clause.partition(Cue.IF)
    if supposed or (clause != Cue.ME and compiled(_PLAIN, Cue).fullmatch(own)):
        return tuple(tells)
    if supposes:
        own += Cue.OTHER
    if _has(own, _SLIPS):
        tells.append(Tells.SLIPS)
    if _has(own, _GRAVE):
        tells.append(Tells.SUFFERS)
    if Cue.TECH not in own:
        own = own.replace(Cue.SLIP, Cue.OTHER)
        tells += (each for each, rule in _RULES.items() if _has(own, rule))
    return tuple(tells)


def _has(clause: str, rule: str) -> bool:
    return compiled(rule, Cue).search(clause) is not None
