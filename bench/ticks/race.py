"""Runs every runtime on the same life, checks that all end alike, and prints the ratios."""

import sys
from functools import partial
from statistics import median, quantiles

from bench.figures import GOAL_HEADS, Spread, goal, interleaved, print_table
from bench.ticks import ours, peers
from bench.ticks.chart import draw
from bench.ticks.work import prepared

DAYS = 3
ROUNDS = 15
INLINE, VAGUS, SIMULATE = "inline loop (the ceiling)", "Vagus, live", "Vagus, simulate"
TRIO, CHANNELS = "trio: channels, move_on_at", "trio: channels, one timer"
PEERS = {
    "asyncio": peers.on_asyncio,
    "thespian": peers.on_thespian,
    CHANNELS: peers.on_trio_channels,
    "pykka": peers.on_pykka,
    TRIO: peers.on_trio,
}


def contestants(days):
    steps = prepared(days)
    return {
        INLINE: partial(peers.inline, steps),
        SIMULATE: partial(ours.simulate, days),
        VAGUS: partial(ours.live, steps),
    } | {name: partial(peer, steps) for name, peer in PEERS.items()}


def main(chart=None):
    results = interleaved(
        contestants(DAYS) | {"timers": lambda: (peers.empty_timers(DAYS), None)}, ROUNDS
    )
    ending = results[INLINE][0][1]
    for name, runs in results.items():
        if any(other not in (ending, None) for _, other in runs):
            raise SystemExit(f"{name} did not end in the state that the inline loop did")
    costs = {
        name: [seconds / ending.ticks * 1e6 for seconds, _ in runs]
        for name, runs in results.items()
    }
    spreads = {name: Spread.of(found) for name, found in costs.items() if name != "timers"}
    ceiling = spreads[INLINE].median
    print(f"{ending.ticks:,} ticks and {ending.messages:,} messages a run; {ROUNDS} runs of each\n")
    print_table(
        ("Runtime", "Ticks/s", "µs a tick", "Fastest to slowest", "Overhead, µs"),
        [
            (
                name,
                f"{1e6 / mid:,.0f}",
                f"{mid:.1f}",
                f"{low:.1f} to {high:.1f}",
                f"{mid - ceiling:.1f}",
            )
            for name, (mid, low, high) in sorted(spreads.items(), key=lambda row: row[1])
        ],
    )
    print_table(GOAL_HEADS, list(_goals(costs)))
    if chart:
        draw(spreads, chart)


def _goals(costs):
    """A shared machine changes speed by the second, so each is the median of the rounds' own."""

    def ratio(top, bottom):
        return median(a / b for a, b in zip(costs[top], costs[bottom], strict=True))

    def overhead_over(name):
        return (ratio(VAGUS, INLINE) - 1) / (ratio(name, INLINE) - 1)

    for name in PEERS:
        yield goal(f"ticks/s, over {name}", ratio(name, VAGUS), 2 if name == "pykka" else 1)
        leads = [a / b for a, b in zip(costs[name], costs[VAGUS], strict=True)]
        yield goal("… in the rounds' lower quartile", quantiles(leads)[0], 1)
    yield goal(f"overhead, over that of {TRIO}", overhead_over(TRIO), most=0.5)
    yield goal("overhead, over that of thespian", overhead_over("thespian"), most=0.7)
    yield goal("simulate, over the ceiling", ratio(INLINE, SIMULATE), 0.75)
    yield goal("simulate, over twelve empty timers", ratio("timers", SIMULATE), 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
