import re
from datetime import UTC, datetime
from pathlib import Path

import vagus
from tests.actors.dlc.tables import write_card
from vagus.actors.card_lint.check import check_card
from vagus.testing import World

GUIDE = (Path(__file__).parents[3] / "docs/cards.md").read_text("utf-8")


async def test_the_guides_card_plays_as_the_guide_shows(tmp_path):
    write_card(tmp_path, dict(re.findall(r"`(\S+\.json)`\n\n```json\n(.*?)```", GUIDE, re.S)))
    assert check_card(tmp_path) == []
    (transcript,) = re.findall(r"```text\n(.*?)```", GUIDE, re.S)
    config = vagus.Config(timezone="UTC", dlc={"cards_dir": tmp_path})
    world, played = World(datetime(2026, 3, 2, 9, tzinfo=UTC), config=config), ""
    async with world.open_being() as being:
        card = being.card()
        for line in re.findall(r"^> (.*)", transcript, re.M):
            if wait := re.fullmatch(r"/wait (\d+)h", line):
                async with being.subscribe("dlc/change") as changes:
                    await world.advance(hours=int(wait[1]))
                    (fired,) = (key for one in changes.drain() for key in one.narrative_ids)
                played += f"> {line}\n{await card.narrate(fired)}\n"
            else:
                result = await card.execute(line)
                played += f"> {line}\n{result.error or result.text}\n"
    assert played == transcript
