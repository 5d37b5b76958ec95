"""The commands with which the README and the page on games begin, run as they are written."""

import json
import os
import re
import shlex
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from bench.serving import serving
from tests import strict_model
from tests.support import REPOSITORY, examples

SERVER, OLLAMA = "http://127.0.0.1:8737", "http://127.0.0.1:11434/v1"


def test_two_commands_give_a_chat_program_a_character_that_feels():
    commands = examples("README.md", "sh")[0]
    assert commands == examples("docs/chat-programs.md", "sh")[0]
    (base,) = re.findall(rf"base URL to `{SERVER}(\S+)`", (REPOSITORY / "README.md").read_text())
    with strict_model.serving() as model:
        _, _, *options = shlex.split(commands.splitlines()[1].replace(OLLAMA, model.url))
        with serving(*options) as server:
            chat = []
            for _ in range(2):
                chat.append({"role": "user", "content": "You are useless."})
                body = {"model": "m", "messages": chat}
                answer = server.http.post(f"{base}/chat/completions", json=body)
                chat.append(answer.raise_for_status().json()["choices"][0]["message"])
        assert unquote(answer.headers["X-Vagus-Line"]) == "Answer directly but politely."
        assert "Answer directly" in strict_model.text_of(model.requests[-1]["messages"][-1])


@pytest.mark.skipif(not (shutil.which("curl") or "CI" in os.environ), reason="needs curl")
def test_a_game_wrongs_the_baker_over_http():
    start, calls = examples("docs/games.md", "sh")
    _, _, *options = shlex.split(start)
    options = [REPOSITORY / word if word.startswith("examples/") else word for word in options]
    with serving(*options) as server:
        script, env = calls.replace(SERVER, server.url), os.environ | {"no_proxy": "*"}
        printed = subprocess.check_output(["sh", "-ec", script], env=env, text=True)
    *_, said, face = map(json.loads, printed.replace("}{", "}\n{").splitlines())
    assert "angry" in said["line"] and "burnt the orchard" in said["line"]
    assert max(face, key=face.get) == "angry"
