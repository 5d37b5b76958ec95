"""Commands on a disk that cannot be written, with no being running."""

import json

import pytest

from tests.persistence.disks import files_under
from tests.support import refusal, vagus

PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hello"})
ADD = ("call", "sense_unresolved_weight", '{"add": "the flaky test"}')
READS = {
    "status": (("status",), "the flaky test"),
    "why": (("why", "cortisol"), "cortisol is"),
    "hook": (("hook",), ""),
}


@pytest.mark.parametrize("name", READS)
@pytest.mark.parametrize("only", [["write"], ["fsync"]], ids=["at opening", "at closing"])
def test_a_command_that_reads_warns_and_answers(home, disk, name, only):
    assert vagus(*ADD, "--workspace", home).returncode == 0
    before, (words, answer) = files_under(home), READS[name]
    disk.fail("a full disk", only=only)
    done = vagus(*words, "--workspace", home, input=PROMPT)
    assert (done.returncode, answer in done.stdout) == (0, True), done.stderr
    assert f"nothing can be saved in {home / '.dsh'}: No space left" in done.stderr
    kept = {path: data for path, data in files_under(home).items() if "hook-events" not in path}
    assert only == ["fsync"] or kept == before  # A hook's note for `doctor` is an empty file.


def test_it_reads_what_a_crash_left_in_the_write_ahead_log(home, disk):
    vagus("status", "--workspace", home)
    disk.fail("an I/O error", only=["fsync"])
    vagus(*ADD, "--workspace", home)
    assert list(home.rglob("ledger-*"))
    disk.fail("a full disk")
    assert "the flaky test" in vagus("status", "--workspace", home).stdout


def test_a_change_is_still_refused(home, disk):
    disk.fail("a full disk")
    assert "No space left" in refusal(vagus(*ADD, "--workspace", home))
