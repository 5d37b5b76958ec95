"""Cuts a message into clauses, each a string of the kinds of its phrases."""

from collections.abc import Iterable, Iterator

from vagus.actors.hormone.tone.kinds import Kind

Clause = tuple[str, Kind]  # It has its phrases, and the mark or conjunction that ends it.

_ENDS = {Kind.AND, Kind.BUT, Kind.COMMA, Kind.COLON, Kind.STOP, Kind.LINE, Kind.QUERY}
_ENDS |= {Kind.ELLIPSIS}
_SEVERAL = Kind.OTHER * 2
_EDGE = 16  # The rules look at how a clause starts and ends.


def clauses_of(kinds: Iterable[Kind]) -> Iterator[Clause]:
    """The clauses in order, without fillers, and with each run of unlisted words cut to two."""
    clause, other, filler, not_after = "", Kind.OTHER, Kind.FILLER, Kind.NOT_AFTER
    for kind in kinds:
        if kind is other:
            if not clause.endswith(_SEVERAL):
                clause += kind
        elif kind in _ENDS:
            yield _shortened(clause), kind
            clause = ""
        elif kind is not_after:
            clause = clause[:-1] + Kind.NOT + clause[-1:]
        elif kind is not filler:
            clause += kind
    yield _shortened(clause), Kind.STOP


def _shortened(clause: str) -> str:
    return clause if len(clause) <= 2 * _EDGE else clause[:_EDGE] + Kind.OTHER + clause[-_EDGE:]
