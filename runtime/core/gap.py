"""The waves that make up for marks that were missed, while a being was off or asleep."""

from collections.abc import Iterator, Sequence
from typing import Any

from vagus.actors.locale import DAY
from vagus.bus.messages import Lapse
from vagus.core.actor import Actor
from vagus.core.timers import Timers, mark_after
from vagus.core.wave import Wave, wave_at

JUST_BEFORE = 0.5  # marks fall on whole seconds


def missed_waves(
    actors: Sequence[Actor],
    states: list[Any],
    since: float,
    end: float,
    until: float,
    asleep: bool = False,
) -> Iterator[Wave]:
    """For the actors that need each mark after `since`, up to `end`: a day's at most.

    Where they can all leap, three waves stand for any number of marks, and a being that was
    `asleep` misses none.
    """

    def missed(now: float, due: int = 0, after: float | None = None) -> Wave:
        wave = wave_at(actors, states, now, due)
        wave.missed, wave.since = True, after
        return wave

    replaying = [actor for actor in actors if actor.period and actor.rules.replays_marks]
    leaping = all(actor.off or actor.rules.can_leap(actor.state) for actor in replaying)
    start = since if asleep and leaping else max(since, until - DAY)
    for actor in replaying:
        if Lapse in actor.route.hears and (mark := mark_after(since, actor.period)) <= start:
            (lapse := missed(mark)).post(Lapse(), [actor.index])
            yield lapse
    if not leaping:
        timers = Timers([(actor.bit, actor.period) for actor in replaying], start)
        while (mark := timers.next_mark) <= end:
            yield missed(mark, timers.fire())
        return
    everyone = sum(actor.bit for actor in replaying)
    # A leap sends nothing, so the last mark on which an actor repeats itself is lived as it is.
    repeats = {end // every * every for a in replaying if (every := a.rules.repeats)}
    for mark in sorted(mark for mark in repeats if mark > start):
        yield missed(mark - JUST_BEFORE, everyone, start)
        yield missed(mark, sum(actor.bit for actor in replaying if not mark % actor.period))
        start = mark
    if end > start:
        yield missed(end, everyone, start)
