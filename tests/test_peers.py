"""The race in `bench/` is fair only if everyone in it does the same work."""

from bench.ticks import crowd
from bench.ticks.race import INLINE, contestants


def test_every_runtime_ends_in_the_same_state():
    endings = {name: run()[1] for name, run in contestants(days=1).items()}
    assert endings[INLINE].ticks == 3_888
    assert endings[INLINE].messages > 3_000
    assert [name for name, ending in endings.items() if ending != endings[INLINE]] == []


def test_every_runtime_brings_a_crowd_to_the_state_of_one_alone():
    before, parts = crowd.life()
    (alone,) = crowd.CONTESTANTS[crowd.INLINE](1, before, parts)
    assert alone.messages > 100
    for name, live in crowd.CONTESTANTS.items():
        assert live(3, before, parts) == [alone] * 3, name
