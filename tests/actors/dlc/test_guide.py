import re
from pathlib import Path

from tests.actors.dlc.tables import Table, write_card
from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.lint.check import check_card
from vagus.persistence.card_files import read_card

GUIDE = (Path(__file__).parents[3] / "docs/card-guide.md").read_text("utf-8")


def test_the_guides_card_plays_as_the_guide_shows(tmp_path):
    write_card(tmp_path, dict(re.findall(r"`(\S+\.json)`\n\n```json\n(.*?)```", GUIDE, re.S)))
    assert check_card(tmp_path) == []
    table = Table(load_card(read_card(tmp_path)))
    (transcript,) = re.findall(r"```text\n(.*?)```", GUIDE, re.S)
    typed = re.findall(r"^> (.*)", transcript, re.M)
    assert "".join(f"> {line}\n{table.run(line).text}\n" for line in typed) == transcript
