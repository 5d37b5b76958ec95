"""Loops as they really look: with timings in their results, and unlike waiting for a job."""

import json
from dataclasses import make_dataclass
from datetime import timedelta
from subprocess import CompletedProcess

import pytest

from tests.actors.hormone.scenes import scene
from tests.actors.test_nudge import call, nudged
from tests.support import vagus
from vagus.hosts.dsh import translate

Run = make_dataclass("Run", ["output", "duration", "spent"])
TIMED = [
    lambda n: f"FAILED test_a\n1 failed in 0.3{n}s",
    lambda n: f" 1 failed in {10**n}.01s{' (0:01:40)' * (n > 1)} ".center(80, "="),
    lambda n: f"\x1b[31m1 failed\x1b[0m in \x1b[1m{n}.5s\x1b[0m",
    lambda n: f"✕ adds{f' ({n} ms)' * bool(n)}\nTime:        {n}.2 s, estimated {n} s",
    lambda n: ["took 900ms", "took 1.2s", "took 1m2.5s", "took 2 minutes 3 seconds"][n],
    lambda n: f"real\t0m{n}.012s\nuser 0.{n}\n",
    lambda n: f"[20:0{n}:1{n}] refused; at 9:1{n} PM; Time: 00:00.01{n}",
    lambda n: f"2026-06-0{n + 1}T20:00:0{n}.12{n}Z ERROR refused",
    lambda n: f"see /home/a/.npm/_logs/2026-06-01T20_00_0{n}_12{n}Z-debug-0.log",
    lambda n: f"ts=178000000{n}.5 ERROR refused",
    lambda n: f"# duration_ms 4{n}.2\n100%|██| 5/5 [00:0{n}<00:00, 3{n}.1it/s]",
    lambda n: f"失败，耗时{n}.5秒",
    lambda n: f"<A at 0x7f3a2b1c00{n}0> in /tmp/pytest-{n}/x, /tmp/tmpab{n}_x9zq, pid {n}",
    lambda n: {"error": "refused", "meta": {"elapsedMs": n, "request_id": "abcd"[n]}},
    lambda n: json.dumps({"failed": 1, "duration": n / 7, "started_at": n}),
]
NEW = [
    lambda n: f"{9 - n} failed, {n} passed in 0.3{n}s",
    lambda n: f"Time: 0.3s {9 - n} failed",
    lambda n: f"failures: {9 - n} suites",
    lambda n: f"failed {9 - n} times, timeouts: 1",
    lambda n: f"timeouts: {9 - n}",
    lambda n: f"a.py:1{n}:20: error",
    lambda n: f"a.js\n  1{n}:20  error  Missing semicolon",
    lambda n: f"FAILED test_{n}s",
    lambda n: f"{n}0% of 5 MB",
    lambda n: {"failed": 9 - n, "duration": 1},
]
WAITS = [
    ("job_output", {"id": 7}, "still running"),
    ("job_output", {"id": 7}, "(no new output)\n[status: running]"),
    ("TaskOutput", {"id": 7}, "<status>running</status>\n" + "0 errors, compiled\n" * 99),
    ("read_background_output", {"pid": 7}, "Full Log Output:\nlinking"),
    ("get_export", {"id": 7}, {"id": 7, "state": "IN_PROGRESS", "error": None}),
    ("get_export", {"id": 7}, {"done": False}),
    ("bash", {"command": "kubectl get pods"}, "web-1 0/1 ContainerCreating 0 31s"),
    ("bash", {"command": "ci view 7"}, "Build 7 is queued"),
    ("bash", {"command": "ci view 7"}, "not finished yet"),
    ("bash", {"command": "ci view 7"}, "任务仍在运行中"),
    ("bash", {"command": "sleep 30 && tail -1 build.log"}, "linking"),
    ("bash", {"command": "sleep 30; tail -1 test.log"}, "test_a PASSED"),
]
NO_WAITS = [
    ("job_output", {"id": 7}, "(no new output)\n[status: completed]"),
    ("bash", {"command": "cargo test"}, "running 5 tests\ntest result: ok"),
    ("bash", {"command": "make test"}, "Running tests...\nOK"),
    ("bash", {"command": "mocha"}, "5 passing\n1 pending"),
    ("bash", {"command": "migrate"}, "No pending migrations"),
    ("bash", {"command": "service db status"}, "db is not running"),
    ("bash", {"command": "sleep 1; pytest | tail -1"}, "1 failed"),
    ("bash", {"command": "grep -r sleep ."}, "a.py"),
    ("read_file", {"path": "a.py"}, 'status = "pending"'),
    ("TaskUpdate", {"id": 7}, {"status": "in_progress"}),
    ("get_order_status", {"id": 7}, "shipped"),
]


async def told(calls):
    async with scene(profile="coder") as (_, being):
        return [n for n, line in (await nudged(being, calls)).items() if "same result" in line]


@pytest.mark.parametrize("result", TIMED)
async def test_a_timing_does_not_make_a_result_new(result):
    assert await told([call("bash", result=result(n)) for n in range(4)]) == [4]


@pytest.mark.parametrize("result", NEW)
async def test_any_other_number_does(result):
    assert await told([call("bash", result=result(n)) for n in range(4)]) == []


async def test_a_timing_in_the_arguments_is_a_change():
    assert await told([call("edit", arguments=f"timeout = {n}s") for n in range(4)]) == []


@pytest.mark.parametrize(("name", "arguments", "result"), WAITS)
async def test_waiting_is_no_loop_unless_the_call_fails(name, arguments, result):
    assert await told([call(name, True, None, arguments, result)] * 9) == []
    assert await told([call(name, False, None, arguments, result)] * 4) == [4]


@pytest.mark.parametrize(("name", "arguments", "result"), NO_WAITS)
async def test_slow_calls_that_wait_for_nothing_are_a_loop(name, arguments, result):
    async with scene(profile="coder") as (world, being):
        for _ in range(4):
            await world.advance(minutes=1)
            await being.emit(call(name, True, None, arguments, result))
        assert "same result" in await being.nudge()


async def test_a_wait_excuses_a_look_at_the_log_but_not_a_failure():
    pause = call("bash", arguments={"command": "sleep 30"}, result="")
    assert await told([pause, call("read", result="linking")] * 9) == []
    assert await told([pause, call("test", False)] * 4) == [8]
    installs = [call("bash", arguments=n, result="installing") for n in range(5)]
    assert await told([one for new in installs for one in (new, call("test", False))]) == []


async def by_turn(results, _):
    async with scene() as (_, being), being.turn("go") as turn:
        return [await turn.tool("bash", "x", result) for result in results]


async def by_dsh(results, _):
    def events(result):
        yield {"type": "tool/call", "data": {"callId": "c", "name": "bash", "arguments": "{}"}}
        message = {"source": {"callId": "c"}, "content": [{"type": "text", "text": result}]}
        yield {"type": "tool/result", "data": {"message": message}}

    async with scene() as (_, being):
        lines = await nudged(being, translate(e for result in results for e in events(result)))
    return [lines.get(number + 1) for number in range(len(results))]


async def by_hook(results, workspace):
    """With no holder, so that some wait in the queue."""
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": "x"}
    given = (json.dumps(event | {"tool_response": {"stdout": result}}) for result in results)
    return [vagus("hook", "--workspace", workspace, input=one).stdout for one in given]


@pytest.mark.parametrize("way", [by_turn, by_dsh, by_hook])
async def test_every_way_in_agrees(way, workspace):
    waits = [f"still running after {n}0s" for n in range(5)]
    results = [*waits, *(f"{9 - n} failed in 1s" for n in range(4)), *map(TIMED[0], range(4))]
    assert [*map(bool, await way(results, workspace))] == [False] * 12 + [True]


@pytest.mark.parametrize(
    "result",
    [
        lambda n: Run("1 failed", n / 7, timedelta(seconds=n)),
        lambda n: CompletedProcess("pytest", 1, b"1 failed in 0.3%ds" % n),
    ],
)
async def test_a_turn_sees_past_the_timings_in_objects(result):
    assert (await by_turn(map(result, range(4)), None))[3]


@pytest.mark.parametrize(("case", "wanted"), [("loop-with-timings", True), ("waiting", False)])
def test_the_outside_samples(shared, case, wanted):
    folder = shared / "cases/open"
    done = vagus("simulate", folder / f"{case}.jsonl", "--config", folder / "coder.toml")
    assert done.returncode == 0
    assert ("same result" in done.stdout) == wanted
