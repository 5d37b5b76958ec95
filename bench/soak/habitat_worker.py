"""A worker that is about to be killed. It says what it does before and after each call."""

import multiprocessing
import os
import sys
import time
from contextlib import ExitStack
from importlib import import_module
from itertools import count

from msgspec import Struct

import vagus
from vagus.actors.rules import Reading, Rules
from vagus.blocking import open_habitat

BEINGS = ("a", "b", "c")
SPEED = 200  # so that urges come, and a key still lasts for minutes


class Steps(Struct, frozen=True):
    count: int = 0
    total: int = 0  # of their numbers, which a lost and a doubled one would not leave right


class StepsReading(Reading, frozen=True):
    steps: Steps


class Stepper(Rules):
    name, state_type, signals = "stepper", Steps, ("step",)

    def receive(self, state, letter, now, seen):
        return Steps(state.count + 1, state.total + letter.data), ()

    def view(self, state, now, seen):
        return state

    def reading(self, view):
        return StepsReading(view)


def opened(url, began):
    restless = {"first_delay": 0, "quiet_from": 0, "quiet_until": 0, "unanswered_limit": 10}
    # No human writes to these beings, and the soak needs urges to see that none comes twice.
    restless |= {"waits_to_be_addressed": False, "daily_limit": "none", "delay_spread": 0}
    config = vagus.Config(
        timezone="UTC", senses=[Stepper], dlc={"cards_dir": "bundled"}, silence_gate=restless
    )
    noon = 1_767_614_400
    return open_habitat(url, config=config, clock=lambda: noon + (time.time() - began) * SPEED)


def step(habitat, number):
    """Changes the row in one call, and the card's memory in another."""
    being, key = habitat.being(BEINGS[number % len(BEINGS)]), str(number)
    being.emit(vagus.Signal("step", number), vagus.UrgeUndelivered(), key=key)
    being.call("dlc_execute", {"command": f"/confide {number}"}, key=key)


def persisting(call):
    while True:
        try:
            return call()
        except vagus.StoreError:
            print("failed", flush=True)
            time.sleep(0.1)


def main(url, began, first):
    with ExitStack() as stack:
        habitat = persisting(lambda: stack.enter_context(opened(url, float(began))))
        print("at work", os.getpid(), flush=True)
        for number in count(int(first)):
            print("begun", number, flush=True)
            persisting(lambda number=number: step(habitat, number))
            print("done", number, flush=True)
            for urge in persisting(habitat.take_urges):
                print("urge", urge.being_id, urge.at.timestamp(), flush=True)
            time.sleep(0.03)  # so that a repeat comes while its key is among the latest


def supervise(url, began):
    """Forks a worker for each line that it reads, as starting Python anew takes much longer."""
    import_module("vagus.habitat.postgres")
    while first := sys.stdin.readline():
        worker = multiprocessing.get_context("fork").Process(target=main, args=(url, began, first))
        worker.start()
        worker.join()
        print("\nended", worker.exitcode, flush=True)


if __name__ == "__main__":
    supervise(*sys.argv[1:])
