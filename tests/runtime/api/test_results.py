"""Whatever a being hands to its host can go out as JSON."""

import json
from types import NoneType
from typing import get_args, get_type_hints

import msgspec
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

import vagus
from vagus import ToolResult, blocking
from vagus.bus.publications import Publication

CONFIG = vagus.Config(profile="companion", dlc={"cards_dir": "bundled"})


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    now = [1_800_000_000]
    url = tmp_path_factory.mktemp("results") / "beings.db"
    with blocking.open_habitat(url, config=CONFIG, clock=lambda: now[0]) as habitat:
        being = habitat.being("ann")
        with being.subscribe() as subscription:
            being.emit(vagus.UserMessage("thanks!", speaker="ann"), *[ToolResult(ok=False)] * 6)
            being.call("sense_unresolved_weight", {"add": "the roof"})
            being.memory.record("user", "the roof leaks")
            card = being.card()
            card.give("chestnut")
            found = [card.execute("/pet"), *card.inventory(), *subscription.drain()]
        found += [being.advice(), being.why("cortisol"), being.why("mood"), being.snapshot()]
        found += [being.memory.recall(), *being.tools]
        while not (urges := habitat.take_urges()):
            now[0] += 3_600
        return [*found, *urges, vagus.Fault(source="store", error="full"), vagus.Lagged(missed=1)]


def with_parts(value):
    if isinstance(value, msgspec.Struct):
        yield value
        yield from with_parts(msgspec.structs.astuple(value))
    elif isinstance(value, vagus.Snapshot):
        yield value
        yield from with_parts(vars(value))
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from with_parts(part)


def one_of_each(results):
    found = {type(one).__name__: one for one in with_parts(results)}
    assert {"Advice", "Explanation", "Cause", "Rule", "OwnedItem", "CardChange"} <= found.keys()
    return found


def test_every_result_and_message_and_each_part_of_one_has_as_dict(results):
    found = one_of_each(results)
    assert [name for name, one in found.items() if not hasattr(one, "as_dict")] == []
    assert all(hasattr(kind, "as_dict") for kind in Publication.__subclasses__())
    for one in found.values():
        assert json.loads(json.dumps(one.as_dict())) == one.as_dict() != {}


def test_a_fastapi_route_can_return_any_of_them(results):
    app, found = FastAPI(), one_of_each(results)

    @app.get("/{name}")
    def give(name: str):
        return found[name]

    with TestClient(app, raise_server_exceptions=False) as http:
        answers = {name: http.get(f"/{name}") for name in found}
    assert [name for name, answer in answers.items() if answer.status_code != 200] == []
    for name, answer in answers.items():
        assert answer.json() == found[name].as_dict()


def test_a_snapshots_types_say_that_any_reading_can_be_none():
    types = get_type_hints(vagus.Snapshot)
    assert [name for name, kind in types.items() if NoneType not in get_args(kind)] == ["at"]
