"""The yardstick's goals for bonds, on a few of the seeds that were used for tuning."""

import pytest

from bench import yardstick_bonds


@pytest.mark.parametrize(("seed", "language"), [(0, "en"), (1, "zh"), (3, "en")])
@pytest.mark.parametrize("life", yardstick_bonds.LIVES)
def test_each_goal_is_met(life, seed, language):
    results = yardstick_bonds.live(life, seed, language)
    assert results
    assert [(goal, seen) for goal, seen, is_met in results if not is_met] == []
