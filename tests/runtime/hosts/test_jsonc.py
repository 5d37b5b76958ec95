import json
import random
import re

from vagus.hosts.install import jsonc


def value_of(dice, depth=0):
    kind = dice.choice("dls" if depth < 3 else "s") if depth else "d"
    if kind == "s":
        return dice.choice([1, None, "a", '// "/*', "*/ \\", "}],"])
    members = {key: value_of(dice, depth + 1) for key in dice.sample("abcd", dice.randrange(4))}
    return members if kind == "d" else list(members.values())


def test_any_change_gives_its_value_and_loses_no_comment():
    for seed in range(1_500):
        dice = random.Random(seed)
        before, after = value_of(dice), value_of(dice)
        tokens = re.findall(r'"(?:[^"\\]|\\.)*"|\w+|\S', json.dumps(before))
        gaps = ("", "", " ", "\n  ", ' // note {} " [\n', "/* note {}, */", "\n// note {} {{\n")
        text = "".join(token + dice.choice(gaps).format(n) for n, token in enumerate(tokens))
        changed = jsonc.edited(text, before, after)
        assert json.loads(jsonc.without_comments(changed)) == after, seed
        assert sorted(re.findall(r"note \d+", changed)) == sorted(re.findall(r"note \d+", text))
