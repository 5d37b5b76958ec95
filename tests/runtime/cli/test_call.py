import json
import subprocess

import pytest

from tests.support import COMMAND, refusal, running, vagus, vagus_json

ITEMS = "sense_unresolved_weight"


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_call_lasts_whether_or_not_a_being_is_running(workspace):
    vagus_json("call", ITEMS, '{"add": "修复 tests"}', cwd=workspace)
    with running(workspace):
        vagus_json("call", ITEMS, '{"add": "second"}', cwd=workspace)
        assert "nothing" in refusal(vagus("call", ITEMS, '{"resolve": "nothing"}', cwd=workspace))
    done = vagus("call", ITEMS, cwd=workspace)
    assert "修复 tests" in done.stdout
    assert json.loads(done.stdout)["reading"]["count"] == 2


def test_calls_at_the_same_time_take_turns(workspace):
    commands = [[*COMMAND, "call", ITEMS, f'{{"add": "{n}"}}'] for n in range(3)]
    processes = [subprocess.Popen(c, cwd=workspace, stdout=subprocess.PIPE) for c in commands]
    counts = [json.loads(process.communicate()[0])["reading"]["count"] for process in processes]
    assert sorted(counts) == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sense_fcae"], "did you mean sense_face?"),
        ([ITEMS, '{"ad": "x"}'], f"{ITEMS}: unknown argument 'ad' (did you mean add?)"),
        ([ITEMS, '{"add": 1}'], "`$.add`"),
        ([ITEMS, "{'add': 'x'}"], "double quotes"),
        (["dlc_execute"], "`command`"),
    ],
)
def test_a_wrong_call_is_named_and_touches_nothing(workspace, arguments, words):
    before = files_of(workspace)
    done = vagus("call", *arguments, cwd=workspace)
    assert words in refusal(done)
    assert done.stdout == ""
    assert files_of(workspace) == before
