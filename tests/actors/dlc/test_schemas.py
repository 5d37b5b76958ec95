import json

import pytest
from jsonschema import Draft202012Validator

from tests.support import REPOSITORY, SHARED
from vagus.actors.dlc.format.schemas import card_schemas
from vagus.actors.dlc.library import BUNDLED

SCHEMAS = card_schemas()


def test_the_published_schemas_are_current():
    published = {
        p.name: json.loads(p.read_text("utf-8")) for p in REPOSITORY.glob("docs/schemas/*.json")
    }
    assert published == SCHEMAS, "run: python -m vagus.actors.dlc.format.schemas docs/schemas"


@pytest.mark.parametrize("name", SCHEMAS)
def test_real_cards_are_valid(name):
    Draft202012Validator.check_schema(SCHEMAS[name])
    folders = [BUNDLED, SHARED / "cards"]
    files = [path for folder in folders for path in folder.rglob(name.replace(".schema", ""))]
    assert files
    for path in files:
        Draft202012Validator(SCHEMAS[name]).validate(json.loads(path.read_text("utf-8")))


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("card", {"name": "No id"}),
        ("entities", {"entities": {"e": {"channels": {"x": {"max": "9"}}}}}),
        ("modifiers", {"m": {"cooldown_ticks": -1}}),
        ("thresholds", {"t": {"channel": "x", "value": 1, "operator": "=>"}}),
        ("commands", {"commands": [{"id": "a", "effects": [{"type": "item"}]}]}),
        ("items", [{"id": "a", "effect": {"type": "warp"}}]),
        ("narratives", {"events": {"e": [{"op": "range", "brackets": [[1]]}]}}),
    ],
)
def test_mistakes_are_not(name, document):
    assert not Draft202012Validator(SCHEMAS[f"{name}.schema.json"]).is_valid(document)
