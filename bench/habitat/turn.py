"""What a whole turn costs in a habitat, against a release's three calls and a bare transaction.

`python -m bench.habitat.turn [RELEASE]` takes the release as `bench.disk` does. Each contestant
has a process and a database of its own, and they take turns.
"""

import json
import random
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from bench.habitat.calls import FEW, bare
from bench.habitat.setting import CONFIG, START, TEXTS, Clock, databases, fill, id_of
from bench.releases import release
from vagus.blocking import open_habitat
from vagus.habitat.connecting import open_database

ROUNDS = 15
PAUSE, ANSWERING = 40, 5  # seconds between two turns of a being, and within one


def three_calls(being, text, clock):
    being.emit(vagus.UserMessage(text))
    being.prompt_line()
    clock.now += ANSWERING / FEW
    being.emit(vagus.TurnEnd())


def one_turn(being, text, clock):
    with being.turn(text):
        clock.now += ANSWERING / FEW


def serve(way, url):
    """Answers each line of input with the seconds, and the processor's, that one being took."""
    fill(url, FEW)
    chance, clock = random.Random(2), Clock(START + 1)

    def talk(habitat, turn):
        clock.now += PAUSE
        if way == "cold":  # as if other workers had had the beings' last turns
            habitat._awaited._worker._kept.clear()
        for number in range(FEW):
            turn(habitat.being(id_of(number)), chance.choice(TEXTS), clock)

    with ExitStack() as stack:
        if way == "bare":
            work = partial(bare, stack.enter_context(closing(open_database(url))), chance)
        else:
            habitat = stack.enter_context(open_habitat(url, config=CONFIG, clock=clock))
            work = partial(talk, habitat, three_calls if way == "calls" else one_turn)
        for _ in sys.stdin:
            wall, cpu = perf_counter(), process_time()
            work()
            took = perf_counter() - wall, process_time() - cpu
            print(json.dumps([seconds / FEW for seconds in took]), flush=True)


@contextmanager
def contestant(way, url, environment=None):
    command = [sys.executable, "-c", f"from bench.habitat.turn import serve; serve{way, url}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as child:

        def run():
            print(file=child.stdin, flush=True)
            return json.loads(child.stdout.readline())

        yield run


def measure(name, new_url, old, short):
    with (
        contestant("calls", new_url(), old) as before,
        contestant("turn", new_url()) as turn,
        contestant("cold", new_url()) as cold,
        contestant("bare", new_url()) as plain,
    ):
        found = interleaved({"before": before, "turn": turn, "cold": cold, "bare": plain}, ROUNDS)

    def ratio(other, kind=0, one="turn"):
        return median(a[kind] / b[kind] for a, b in zip(found[one], found[other], strict=True))

    times = [f"{median(wall for wall, _ in runs) * 1e3:.2f}" for runs in found.values()]
    over = f"{name}: a turn, over {short}'s three calls"
    return (name, *times, f"{ratio('bare'):.1f}"), [
        goal(over, ratio("before"), most=0.67),
        goal(f"{over}, in the worker's processor time", ratio("before", 1), most=0.67),
        goal(f"{over}, if the last was in another worker", ratio("before", 0, "cold"), most=0.67),
    ]


def main(name="c6f0112"):
    short = Path(name).name
    with release(name) as old, databases() as found:
        results = [measure(kind, new_url, old, short) for kind, new_url in found.items()]
    timed = f"Three calls in {short}", "A turn", "After another worker's", "Bare transaction"
    heads = "Database", *(f"{head}, ms" for head in timed), "A turn, over bare"
    print_table(heads, [row for row, _ in results])
    print_table(GOAL_HEADS, [row for _, goals in results for row in goals])


if __name__ == "__main__":
    main(*sys.argv[1:])
