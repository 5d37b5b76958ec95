"""docs/senses.md has every field of each sense."""

import re

from tests.promises.lives import SENSES
from tests.support import REPOSITORY
from vagus.testing import World


def section(sense):
    page = (REPOSITORY / "docs/senses.md").read_text("utf-8")
    return page.split(f"\n## {sense}\n")[1].split("\n## ")[0]


async def test_the_fields():
    async with World().open_being() as being:
        readings = (await being.snapshot()).as_dict()
    for sense in SENSES:
        assert readings[sense].keys() - re.findall(r"`(\w+)`", section(sense)) == {"scanned_at"}
