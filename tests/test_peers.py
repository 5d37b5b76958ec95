"""The race in `bench/` is fair only if everyone in it does the same work."""

from bench.ticks.race import INLINE, contestants


def test_every_runtime_ends_in_the_same_state():
    endings = {name: run()[1] for name, run in contestants(days=1).items()}
    assert endings[INLINE].ticks == 3_888
    assert endings[INLINE].messages > 3_000
    assert [name for name, ending in endings.items() if ending != endings[INLINE]] == []
