import random
import sys

import pytest

from vagus import Config
from vagus.actors.senses.backlog import Backlog, Matter, row_of
from vagus.testing import World

ITEMS = "sense_unresolved_weight"


def test_it_agrees_with_a_plain_list():
    dice, backlog, plain = random.Random(1), Backlog(), []
    for step in range(3_000):
        if dice.random() < (0.9 if step < 1_500 else 0.05) or not plain:
            plain.append(Matter(f"u{step}", f"t{step % 700}", step + dice.randrange(5_000) / 1e3))
            backlog = backlog.adding(plain[-1])
        else:
            name = getattr(dice.choice(plain), dice.choice(["id", "title"]))
            taken, backlog = backlog.taking(name)
            assert taken == next(m for m in plain if name in (m.id, m.title))
            plain.remove(taken)
        if step % 50 == 0:
            assert (list(backlog), len(backlog), backlog) == (plain, len(plain), Backlog(plain))
            assert list(backlog.rows()) == [row_of(matter) for matter in plain]
            total = backlog.total_age(step, 600)
            assert total == Backlog(plain).total_age(step, 600)
            assert total == pytest.approx(sum(min(max(step - m.created_at, 0), 600) for m in plain))
    assert backlog.taking("never added") is None


@pytest.mark.parametrize(("first", "per_day"), [(0.15, 0.12), (0.2, 0), (1, 3), (0, 5e-324)])
async def test_the_total_is_the_sum_of_the_weights(first, per_day):
    settings = {"first_weight": first, "weight_per_day": per_day}
    world = World(config=Config(unresolved_weight=settings))
    async with world.open_being() as being:
        for number in range(5):
            await being.call(ITEMS, {"add": f"item {number}"})
            await world.advance(days=2)
        total = (await being.snapshot()).unresolved_weight.total_weight
    assert total == pytest.approx(sum(min(1, first + per_day * d) for d in (2, 4, 6, 8, 10)))


async def test_a_change_takes_about_as_many_steps_among_ten_times_the_items():
    async def lines_run(being):
        count = 0

        def trace(frame, event, argument):
            nonlocal count
            count += 1
            return trace

        await being.call(ITEMS, {"add": "first"})
        await being.call(ITEMS, {"resolve": "first"})
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            await being.call(ITEMS, {"add": "last"})
            await being.call(ITEMS, {"resolve": "last"})
        finally:
            sys.settrace(before)
        return count

    steps = []
    async with World().open_being() as being:
        for more in (200, 1_800):
            for number in range(more):
                await being.call(ITEMS, {"add": f"item {number}"})
            steps.append(await lines_run(being))
    assert steps[1] < 1.2 * steps[0]
