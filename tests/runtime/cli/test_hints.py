"""What a command says when a name is wrong, or when it has to wait."""

import re
import signal
import subprocess
import sys

import pytest

from tests.support import COMMAND, refusal, running, vagus, vagus_json
from vagus import Config, FileStore, InputError
from vagus.history.report.words import WORDS

AT = '"at": "2026-03-14 09:00"'


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"disabled": ["banana"]}, "try one of workspace_pulse"),
        ({"hormone": {"colour": 1}}, "unknown key hormone.colour"),
        ({"silence_gate": {"quiet_volume": 1}}, "unknown key silence_gate.quiet_volume"),
        ({"timezone": "Europe/Atlantis"}, "such as Asia/Shanghai"),
    ],
)
def test_a_setting_that_is_like_no_other_gets_no_guess(settings, said):
    with pytest.raises(InputError, match=said) as caught:
        Config(**settings)
    assert "did you mean" not in str(caught.value)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["start-up"], "--help"),
        (["why", "depression"], "cortisol"),
        (["call", "sense_mood"], "sense_affect_core"),
        (["call", "sense_unresolved_weight", '{"title": "x"}'], "try one of add"),
        (["card", "export", "--card", "zzz"], "try one of"),
        (["card", "report-all"], "vagus card --help"),
        (["status", "--zone"], "--zone"),
    ],
)
def test_a_name_that_is_like_no_other_gets_the_choices(workspace, words, said):
    message = refusal(vagus(*words, cwd=workspace))
    assert "did you mean" not in message.lower()
    assert said in message


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        (["rnu"], "run"),
        (["card", "exprot"], "export"),
        (["why", "dopa"], "dopamine"),
        (["call", "sense_affect"], "sense_affect_core"),
        (["call", "HORMONE"], "sense_hormone"),
        (["status", "--jsno"], "--json"),
    ],
)
def test_a_slip_or_a_part_of_a_name_gets_that_name(workspace, words, meant):
    assert re.search(f"(?i)did you mean '?{meant}'?\\?", refusal(vagus(*words, cwd=workspace)))


@pytest.mark.parametrize(("name", "told"), [("expression", "tone"), ("silence", "gate")])
def test_why_knows_a_sense_by_its_short_name(workspace, name, told):
    assert vagus_json("why", name, cwd=workspace)["name"] == told


@pytest.mark.parametrize(
    ("name", "parts"),
    [("hormones", "cortisol or energy"), ("need_tension", "connection or stimulation")],
)
def test_why_asks_which_number_of_a_sense_is_meant(workspace, name, parts):
    assert f"could be {parts}" in refusal(vagus("why", name, cwd=workspace))


def footer(folder, *arguments):
    assert vagus("report", "-o", "out.html", *arguments, cwd=folder).returncode == 0
    return re.search("(?s)<footer>(.*)</footer>", (folder / "out.html").read_text())[1]


def test_a_scenarios_report_offers_no_command_that_would_ask_another_being(tmp_path):
    (tmp_path / "life.jsonl").write_text(f'{{{AT}, "type": "outcome", "good": true}}')
    assert footer(tmp_path, "life.jsonl") == WORDS["hint"].en


def test_a_reports_command_gives_the_time_as_why_reads_it(tmp_path):
    (tmp_path / "vagus.toml").write_text('timezone = "UTC"')
    (tmp_path / "life.jsonl").write_text(f'{{{AT}, "type": "outcome", "good": true}}')
    assert vagus("simulate", "life.jsonl", "--state-dir", ".dsh", cwd=tmp_path).returncode == 0
    assert '--at "2026-03-14 09:00' in footer(tmp_path, "--timezone", "Asia/Tokyo")


def status_of(workspace):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, "status"], cwd=workspace, text=True, **pipes)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_command_says_whom_it_waits_for_and_goes_on_when_that_one_does(workspace):
    with running(workspace) as run:
        run.send_signal(signal.SIGSTOP)
        with status_of(workspace) as status:
            said = status.stderr.readline()
            run.send_signal(signal.SIGCONT)
            shown, more = status.communicate(timeout=60)
    assert f"waiting for process {run.pid} " in said and "Ctrl-Z" in said
    assert (status.returncode, more) == (0, "") and "cortisol" in shown


def test_it_says_so_too_of_a_holder_that_takes_no_requests(workspace):
    (store := FileStore(workspace / ".dsh")).acquire()
    with status_of(workspace) as status:
        said = status.stderr.readline()
        store.release()
        more = status.communicate(timeout=60)[1]
    assert "waiting for process" in said
    assert (status.returncode, more) == (0, "")
