"""What lets a being sleep between calls, and still be the same as one that ran."""

from collections.abc import Iterable, Sequence
from math import ceil, inf
from typing import Any

from vagus.actors.rules import Rules
from vagus.core.actor import Actor
from vagus.core.timers import mark_after
from vagus.core.wave import Wave, wave_at

TRIED = 1_000  # the most marks of one actor that are tried out ahead


def kept_waves(
    actors: Sequence[Actor], states: list[Any], since: float, until: float
) -> list[Wave]:
    """The marks after `since` that leave a trace, of the actors that do not replay them all."""
    due: dict[float, int] = {}
    for actor in actors:
        if (period := actor.period) and actor.ticks and not actor.rules.replays_marks:
            first, last = mark_after(since, period), until // period * period
            for mark in actor.rules.marks_to_keep(last) if first <= last else ():
                due[max(first, mark)] = due.get(max(first, mark), 0) | actor.bit
    waves = [wave_at(actors, states, mark, bits) for mark, bits in sorted(due.items())]
    for wave in waves:
        wave.missed = True
    return waves


def wake_mark(
    wakers: Iterable[Actor],
    actors: Sequence[Actor],
    states: list[Any],
    now: float,
    look_ahead: float = 0.0,
) -> float:
    """No mark before this one brings news from any of `wakers`, unless an event comes first.

    The marks of the next `look_ahead` seconds are tried out, which spares wakes for nothing.
    """
    earliest = inf
    for actor in (actor for actor in wakers if type(actor.rules).wakes_at is not Rules.wakes_at):
        wave = wave_at(actors, states, now)
        horizon = now + (0 if actor.rules.makes_up else min(look_ahead, TRIED * actor.period))
        while (mark := _next_wake(actor, wave)) <= horizon:
            wave = wave_at(actors, states, mark)
            step = actor.foresee(actor.rules.tick, wave, on_fault=None)
            if step is None or step[1]:
                break
        earliest = min(earliest, mark)
    return earliest


def _next_wake(actor: Actor, wave: Wave) -> float:
    at: float | None = None if actor.off else actor.foresee(actor.rules.wakes_at, wave, wave.now)
    if at is None or not actor.period:
        return inf
    return max(mark_after(wave.now, actor.period), ceil(at / actor.period) * float(actor.period))
