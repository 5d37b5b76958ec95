"""What waking costs: restoring a being's state, a turn, the prompt line and dumping it again."""

from functools import partial
from random import Random
from statistics import median
from time import process_time

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.library import BUNDLED
from vagus.actors.emotion.settings import MOST_EMOTIONS
from vagus.actors.locale import DAY
from vagus.bus.requests import Execute
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.intake import Intake
from vagus.persistence.card_files import read_card

START = 1_767_571_200.0
SLEEPS = {"5 seconds": 5.0, "a day": DAY, "ten years": 3_652 * DAY}
BEINGS, ROUNDS = 40, 25
TEXTS = ("Thanks, that was perfect!", "No, that is wrong again.", "What shall we do next?")


def graph_of(profile, card):
    graph = Graph(Setup({"timezone": "UTC"} | ({"profile": profile} if profile else {})))
    if card:
        graph.rules[graph.topology.index["dlc"]].offer([load_card(read_card(BUNDLED / "ember"))])
    return graph


def turn(engine, now, text, ok=True):
    intake = Intake(engine.graph, None)
    engine.run_inline(engine.advance(now))
    engine.run_inline(engine.emit(intake.messages(vagus.UserMessage(text))))
    engine.run_inline(engine.prompt_line())
    for event in (vagus.ToolResult(ok=ok), vagus.Usage(1_200, 300), vagus.TurnEnd()):
        engine.run_inline(engine.emit(intake.messages(event)))


def asleep(graph, seed, emotions=0):
    """The state of a being after a short talk, and the time at which that ended."""
    random = Random(seed)
    now = START + round(random.uniform(0, DAY), 3)
    engine = Engine(graph, {rules.name: rules.start(now) for rules in graph.enabled}, now)
    engine.run_inline(engine.start())
    for _ in range(random.randint(1, 10)):
        now += random.randint(5, 120)
        turn(engine, now, random.choice(TEXTS), ok=random.random() < 0.8)
        for card_id in engine.actor("dlc").state.instances:
            engine.run_inline(engine.ask(Execute(card_id, "/pet", {})))
    for number in range(emotions):
        deed = vagus.Deed(random.uniform(-1, 1), f"speaker {number}")
        engine.run_inline(engine.emit([deed]))
    return engine.dump(), now


def wake(graph, beings, sleep):
    """The mean seconds of processor time for one of the beings."""
    started = process_time()
    for state, since in beings:
        engine = Engine.restore(graph, state)
        turn(engine, since + sleep, TEXTS[2])
        engine.dump()
    return (process_time() - started) / len(beings)


def with_emotions():
    graph, runs = graph_of("companion", card=False), {}
    for count in (0, 3, MOST_EMOTIONS):
        runs[count] = partial(wake, graph, [asleep(graph, seed, count) for seed in range(10)], DAY)
    rows = [(n, f"{median(found) * 1e6:,.0f}") for n, found in interleaved(runs, ROUNDS).items()]
    print_table(("Emotions from deeds, as it fell asleep", "After a day, µs"), rows)


def main():
    rows, goals = [], []
    for profile in (None, "companion"):
        for card in (False, True):
            graph = graph_of(profile, card)
            beings = [asleep(graph, seed) for seed in range(BEINGS)]
            runs = {name: partial(wake, graph, beings, sleep) for name, sleep in SLEEPS.items()}
            found = interleaved(runs, ROUNDS)
            what = f"{profile or 'default'}, {'the bundled card' if card else 'no card'}"
            size = median(len(state) for state, _ in beings)
            times = (f"{median(seconds) * 1e6:,.0f}" for seconds in found.values())
            rows.append((what, f"{size:,.0f}", *times))
            short, *longer = SLEEPS
            for name in longer:
                ratio = median(a / b for a, b in zip(found[name], found[short], strict=True))
                goals.append(goal(f"{what}: {name}, over {short}", ratio, most=2))
    print_table(("Settings", "State, bytes", *(f"After {name}, µs" for name in SLEEPS)), rows)
    with_emotions()
    print_table(GOAL_HEADS, goals)


if __name__ == "__main__":
    main()
