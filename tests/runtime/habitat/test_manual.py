"""The page on the habitat, and the example service, run as they are written."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection

from tests.runtime.habitat.support import opened
from tests.support import REPOSITORY, examples, vagus

# So that an urge comes within seconds, and only one.
IMPATIENT = """
[silence_gate]
period = 1
first_delay = 0.05
morning_spread = 0
unanswered_limit = 1
delay_spread = 0
[need_tension]
connection_start = 0
stimulation_start = 0
connection_per_message = 0
"""


def test_the_pages_program_and_commands(tmp_path):
    code, commands = examples("docs/service.md")[0], examples("docs/service.md", "sh")[-1]
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == "['user-42']\n"
    for line in commands.splitlines():
        done = vagus(*shlex.split(line)[1:], cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")


@contextmanager
def service(folder, url):
    with socket.create_server(("127.0.0.1", 0)) as listening:
        number = listening.fileno()
        command = [sys.executable, "-m", "uvicorn", "service:app", "--workers=2", f"--fd={number}"]
        command.append("--timeout-worker-healthcheck=120")
        options = {"cwd": folder, "env": os.environ | {"VAGUS_HABITAT": url}, "pass_fds": [number]}
        with subprocess.Popen(command, **options) as process:
            try:
                yield listening.getsockname()[1]
            finally:
                process.terminate()


def post(port, user):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", f"/chat/{user}", json.dumps({"id": "1", "text": "thank you!"}))
    answer = json.load(connection.getresponse())
    connection.close()
    return answer


def test_the_example_serves_from_two_workers_and_speaks_first_once(habitat_url, tmp_path):
    shutil.copytree(REPOSITORY / "examples/companion", folder := tmp_path / "service")
    noon = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"
    settings = (folder / "vagus.toml").read_text().replace("UTC", noon)
    (folder / "vagus.toml").write_text(settings + IMPATIENT)
    (outbox := folder / "outbox.jsonl").touch()
    users, workers, deadline = ["a", "b", "c", "d"], set(), time.monotonic() + 90
    with service(folder, habitat_url) as port, ThreadPoolExecutor(8) as threads:
        while len(workers) < 2 and time.monotonic() < deadline:  # all but the first are repeats
            workers |= {answer["worker"] for answer in threads.map(partial(post, port), users * 2)}
        while outbox.read_text().count("\n") < len(users) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert len(workers) == 2
    assert sorted(json.loads(line)["to"] for line in outbox.read_text().splitlines()) == users
    with opened(habitat_url, time.time, profile="companion") as habitat:
        causes = [cause.cause for cause in habitat.being("a").why("dopamine").causes]
    assert causes.count("praise") == 1
