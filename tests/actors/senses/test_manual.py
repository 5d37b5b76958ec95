"""docs/senses.md has every field of each sense, and every setting with its default."""

import re

import attrs
import pytest

from tests.promises.lives import SENSES
from tests.support import ACTORS, REPOSITORY
from vagus.testing import World

WORDS = {"none": None, "false": False, "true": True}


def section(sense):
    page = (REPOSITORY / "docs/senses.md").read_text("utf-8")
    return page.split(f"\n## {sense}\n")[1].split("\n## ")[0]


@pytest.mark.parametrize("sense", SENSES)
def test_the_settings_and_their_defaults(sense):
    documented = {}
    for row in section(sense).split("| Setting |")[1].strip().splitlines()[2:]:
        _, names, defaults, *_ = row.split("|")
        texts = map(str.strip, defaults.split(","))
        values = [WORDS[text] if text in WORDS else float(text) for text in texts]
        documented |= zip(re.findall(r"`(\w+)`", names), values, strict=True)
    assert documented == attrs.asdict(ACTORS[sense].settings_type())


async def test_the_fields():
    async with World().open_being() as being:
        readings = (await being.snapshot()).as_dict()
    for sense in SENSES:
        assert readings[sense].keys() - re.findall(r"`(\w+)`", section(sense)) == {"scanned_at"}
