import json
import re

import attrs
import pytest

from tests.support import REPOSITORY
from vagus.actors.hormone.settings import HormoneSettings
from vagus.actors.prompt_line import PromptSettings


@pytest.mark.parametrize("table", [HormoneSettings, PromptSettings])
def test_the_manual_has_every_setting_with_its_default(table):
    page = (REPOSITORY / "docs/hormones.md").read_text("utf-8")
    page = re.sub(r"(?<=\d),(?=\d)", "", page)
    for name, default in attrs.asdict(table()).items():
        shown = "" if default == () else rf" {re.escape(json.dumps(default))}(?!\.?\d)"
        assert re.search(f"`{name}`{shown}", page), name
