import math
from itertools import pairwise

import pytest
import trio
from hypothesis import Phase, given, settings

from tests.runtime.history.lives import LIVES, exported, live, simulate
from tests.support import driver_of
from vagus.history.audit import audit, differences
from vagus.history.quantities import ACTOR_OF
from vagus.storage.journal import exact_states


@settings(max_examples=40, phases=[Phase.generate])
@given(LIVES)
def test_replay_and_the_exported_scenario_both_arrive_at_the_stored_state(openings):
    drivers = []

    async def look(world, being):
        drivers.append(driver_of(being))

    world = trio.run(live, openings, look)
    found = audit(world.store, world._setup)
    assert found.difference is None
    assert found.confirmed
    assert found.end == world.now
    assert len(found.resumed) == sum(a[3] or a[1] != b[1] for a, b in pairwise(openings))

    again = simulate(exported(world).lines).driver
    assert again.engine.now == drivers[-1].engine.now
    ends = (exact_states(driver.engine) for driver in (again, drivers[-1]))
    assert list(differences("", *ends)) == []


@settings(max_examples=25, phases=[Phase.generate])
@given(LIVES)
def test_the_shares_add_up_to_what_the_being_reads_then_and_later(openings):
    seen, killed = [], any(opening[3] for opening in openings)

    async def look(world, being):
        await world.advance(seconds=1)
        now = (await being.snapshot()).as_dict()
        channels = (await being.card().state())["ember"]["channels"]
        values = now["hormone"] | now["affect_core"] | {"warmth": channels["warmth"]}
        values |= {n: now["need_tension"][n]["saturation"] for n in ACTOR_OF.keys() - values.keys()}
        seen.append((world.now, values))
        await world.advance(seconds=1)
        for at, then in seen[-1:] if killed else seen[-2:]:
            for name in (*ACTOR_OF, "warmth"):
                why = await being.why(name, at)
                assert why.value == pytest.approx(then[name], abs=0.00051)
                assert math.fsum(c.share for c in why.causes) == pytest.approx(why.value, abs=1e-9)
        for name in ("tone", "gate"):
            assert (await being.why(name, seen[-1][0])).summary
        for name in ("cortisol", "valence", "connection", "warmth"):
            why = await being.why(name)
            shares = [cause.share for cause in why.causes]
            assert math.fsum(shares) == pytest.approx(why.value, abs=1e-9)
            assert shares == sorted(shares, key=abs, reverse=True)
            # Only a kill can leave the journal and the state apart.
            assert killed or not any("not hold" in cause.cause for cause in why.causes)

    trio.run(live, openings, look)
