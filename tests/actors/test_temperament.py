from itertools import product

import pytest
from attrs import fields_dict
from msgspec.structs import replace

import vagus
from bench import yardstick_lives as lives
from tests.runtime.api.cards.cards import write_card
from tests.runtime.habitat.support import opened
from vagus.actors.senses.affect_core import Affect, affect_label
from vagus.actors.senses.expression_bias import underlying_tone
from vagus.actors.temperament import TemperamentSettings
from vagus.config.setup import Setup
from vagus.core.graph import Graph
from vagus.history.audit import audit
from vagus.persistence.store import MemoryStore
from vagus.testing import World

TRAITS = list(fields_dict(TemperamentSettings))


def tables(**traits):
    return Graph(Setup({"temperament": traits, "timezone": "UTC"})).tables


async def snapshot(**settings):
    async with World(config=vagus.Config(**settings)).open_being() as being:
        return await being.snapshot()


def test_zeros_change_nothing():
    zeros, plain = tables(**dict.fromkeys(TRAITS, 0)), tables()
    assert {name for name in plain if zeros[name] != plain[name]} == {"temperament"}


def test_nobody_rests_in_an_extreme():
    for corner in product((-1, 1), repeat=5):
        affect = tables(**dict(zip(TRAITS, corner, strict=True)))["affect_core"]
        rest = affect.valence_baseline, affect.arousal_baseline
        assert affect_label(*rest) == underlying_tone(*rest) == "neutral"
        assert 0.34 < affect.dominance_baseline < 0.76


def test_the_anxious_are_tenser_and_hit_harder_and_extraverts_want_company_sooner():
    affect = tables(neuroticism=1)["affect_core"]
    assert affect.valence_baseline == pytest.approx(0.05 - 0.14 * 0.19 / 0.99)
    assert affect.arousal_baseline == pytest.approx(0.35 + 0.12 * 0.57 / 1.02)
    assert affect.setback_share == pytest.approx(0.3 * 1.5)
    assert tables(extraversion=1)["need_tension"].connection_tau == 160


async def test_two_that_live_the_same_week_end_apart_and_neither_is_stuck():
    sunny, anxious = [await lives.week_of(1, one) for one in (lives.SUNNY, lives.ANXIOUS)]
    assert sunny.valence - anxious.valence > 0.1
    assert min(len(sunny.tones), len(anxious.tones)) >= 3


async def test_the_default_cards_applies_unless_the_settings_have_one(tmp_path):
    write_card(tmp_path, "a", temperament={"agreeableness": 1}, form="Human")
    write_card(tmp_path, "b", temperament={"agreeableness": -1})
    dlc = {"cards_dir": tmp_path / "cards"}
    seen = [
        await snapshot(dlc=dlc),
        await snapshot(dlc=dlc | {"default_card": "b"}),
        await snapshot(dlc=dlc, temperament={"openness": 0}, body={"form": "animal"}),
    ]
    assert [one.affect_core.valence for one in seen] == [0.133, -0.033, 0.05]
    assert [one.body.tail for one in seen] == [None, "slow", "slow"]


async def test_a_cards_temperament_is_replayed(tmp_path):
    write_card(tmp_path, temperament={"neuroticism": 1})
    config, store = vagus.Config(dlc={"cards_dir": tmp_path / "cards"}), MemoryStore()
    async with (world := World(config=config, store=store)).open_being() as being:
        await being.emit(vagus.Outcome(good=False))
        await world.advance(hours=1)
    assert audit(store, Setup()).confirmed


def test_a_cards_character_holds_in_a_habitat(tmp_path):
    write_card(tmp_path, temperament={"agreeableness": 1}, form="human")
    with opened(str(tmp_path / "b.db"), dlc={"cards_dir": tmp_path / "cards"}) as habitat:
        now = habitat.being("a").snapshot()
    assert (now.affect_core.valence, now.body.ears) == (0.133, None)


@pytest.mark.parametrize(("language", "parts"), [("en", ("tail", "ears")), ("zh", "尾耳")])
async def test_a_human_has_no_tail_and_no_ears_in_any_mood(language, parts):
    tells = {}
    for form in ("animal", "human"):
        world = World(config=vagus.Config(language=language, body={"form": form}))
        async with world.open_being() as being:
            await world.advance(hours=12)
            tells[form] = []
            for feeling in product((-1, -0.3, 1), repeat=2):
                await being.emit(vagus.Feel(*feeling))
                now = await being.snapshot()
                tells[form] += [now.body.tell, now.face.tell]
    assert all(part in str(tells["animal"]) for part in parts)
    assert not any(part in str(tells["human"]) for part in parts)


@pytest.mark.parametrize(("form", "leak"), [("animal", "ear tips warm"), ("human", "cheeks warm")])
def test_what_leaks_past_a_mask_suits_the_form(form, leak):
    rules = {one.name: one for one in Graph(Setup({"body": {"form": form}})).rules}
    masked = replace(rules["expression_bias"].neutral, mask="strong")
    needs = rules["need_tension"].neutral
    seen = {"affect_core": Affect(1, 0.5, 0.5, 0), "need_tension": needs, "expression_bias": masked}
    assert rules["face"].view(rules["face"].start(0), 0, seen).leak == leak
