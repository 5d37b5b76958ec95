"""A turn compares tool calls by the contents of their objects."""

import os
import subprocess
import sys
import threading
from array import array
from collections import deque
from dataclasses import make_dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest

import vagus
from vagus.core.digests import digest_of_objects, tool_ended
from vagus.testing import World

Row = make_dataclass("Row", ["value"])
Model = pydantic.create_model("Model", value=(int, ...))


class Plain:
    def __init__(self, value):
        self.value, self.lock, self.me, self.call = value, threading.Lock(), self, lambda: 0


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Broken:
    def __reduce_ex__(self, _):
        raise RuntimeError

    def __repr__(self):
        raise RuntimeError


MAKERS = {
    "plain": Plain,
    "slots": Slotted,
    "dataclass": lambda n: Row(Plain(n)),
    "pydantic": lambda n: Model(value=n),
    "set": lambda n: {Plain(n), Plain("a"), "b", 3},
    "odd keys": lambda n: {(1, 2): n, None: 1, "a": object(), Plain(0): 2},
    "bytes": lambda n: bytes([n]),
    "array": lambda n: array("d", [0] * 5_000 + [n] + [0] * 5_000),
    "deque": lambda n: deque([n]),
    "error": lambda n: OSError(n, "gone"),
    "values": lambda n: [datetime(2026, 1, n), Decimal(n), Path(str(n)), float("nan")],
    "generator": lambda n: [n, (x for x in "ab")],
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
async def test_equal_contents_are_a_loop_and_others_are_not(make):
    async with World().open_being() as being:
        for numbers, is_loop in (([1, 1, 1, 1], True), ([1, 2, 3, 4], False)):
            objects = [*map(make, numbers)]  # all alive, so that each has its own address
            async with being.turn("go") as turn:
                nudges = [await turn.tool("get", one, one) for one in objects]
            assert any(nudges) is is_loop


def test_another_process_makes_the_same_digest():
    code = """if 1:
        from vagus.core.digests import digest_of_objects
        class Thing: pass
        thing = Thing()
        thing.tags = {*"abcdefgh", object()}
        print(digest_of_objects("get", True, thing, open))
    """
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    )
    assert first == second
    assert int(first, 16)


def test_json_values_have_the_digest_of_their_event():
    event = vagus.ToolResult(True, None, "get", {"b": [1.5, None], "a": "x"}, "found")
    assert digest_of_objects("get", True, event.arguments, "found") == tool_ended(event).digest


def test_what_cannot_be_read_is_compared_with_nothing():
    deep, vast = Row(0), Row(0)
    for _ in range(5_000):
        deep = Row(deep)
    for _ in range(40):
        vast = Row([vast, vast, "x" * 100_000])
    for value in (deep, vast, Broken()):
        assert digest_of_objects("get", True, value, None) is None
