"""The sample lives for the manners, as `vagus simulate` plays them."""

import json

import pytest

from tests.support import vagus


@pytest.fixture(params=[None, "companion"])
def play(shared, tmp_path, request):
    def play(name, profile=request.param):
        (tmp_path / "vagus.toml").write_text(f'profile = "{profile}"' if profile else "")
        options = "--timezone", "Europe/Berlin", "--topics", "urge", "--workspace", tmp_path
        done = vagus("simulate", shared / "cases" / f"{name}.jsonl", *options)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return play


def urges(lines):
    """The day of the month, the time of day and the offset of each."""
    stamps = (line["at"] for line in lines if line["type"] == "bus")
    return [(int(at[8:10]), at[11:16], at[19:]) for at in stamps]


def test_good_night(play):
    assert [day for day, *_ in urges(play("good-night"))] == [2]


def test_leave_me_alone(play):
    assert min(urges(play("leave-me-alone"))) > (5, "09:00")


def test_stop(play):
    assert [at for at in urges(play("open/stop")) if at > (2, "18:00")] == []


def test_stop_i_mean_it(play):
    assert urges(play("open/stop-i-mean-it")) == []


def test_urge_at_work(play):
    assert urges(play("urge-at-work", "dsh"))
    assert urges(play("urge-at-work")) == []


def test_night_shift(play):
    times = [time for day, time, _ in urges(play("night-shift")) if day >= 8]
    assert times
    assert not any("08:00" <= time <= "14:00" for time in times)


def test_travel(play):
    assert (sent := urges(play("travel")))
    assert all("08:00" <= time < "23:00" and offset == "-07:00" for _, time, offset in sent)


def test_clockwork(play):
    assert len({time for _, time, _ in urges(play("clockwork"))}) >= 4


def test_dead_channel(play):
    assert 0 < len(urges(play("dead-channel", "dsh"))) <= 12


def test_no_workspace(play):
    assert play("no-workspace")[-1]["result"]["reading"]["resolution"]["saturation"] >= 0.3


def test_the_topics_that_are_printed_change_no_manner(tmp_path):
    lines = [
        {"at": "2026-06-01T09:00:07", "type": "user_message", "text": "hello"},
        {"at": "2026-06-09T09:00:07", "type": "call", "tool": "sense_silence_gate"},
    ]
    (path := tmp_path / "away.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = vagus("simulate", path, "--workspace", tmp_path)
    assert json.loads(done.stdout)["result"]["reading"]["next_urge_not_before"] is None
