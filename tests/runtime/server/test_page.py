"""The clients on the manual's page run as they stand, but for the port."""

import json
import os
import shutil
import subprocess
from contextlib import chdir

import pytest
from starlette.testclient import TestClient

from bench.serving import serving
from tests.runtime.server.calls import SETTINGS, heard, ok
from tests.support import examples


def output_of(language, server, *command, **env):
    if not (shutil.which(needed := {"sh": "curl", "js": "node"}[language]) or "CI" in os.environ):
        pytest.skip(f"there is no {needed} on PATH")
    code = examples("docs/service.md", language)[0]
    code, env = code.replace("http://127.0.0.1:8737", server.url), os.environ | env
    return subprocess.check_output([*command, code], env=env | {"no_proxy": "*"}, encoding="utf-8")


def test_curl(server):
    printed = output_of("sh", server, "sh", "-ec").replace("}{", "}\n{").splitlines()
    settings, start, end, why = map(json.loads, printed)
    assert settings["timezone"] == "Europe/Paris" and start.keys() == end.keys() == {"line"}
    assert why["causes"][0]["cause"] == "praise"


def test_javascript():
    with serving(token="secret", settings=SETTINGS) as server:
        node = "node", "--input-type=module", "-e"
        printed = output_of("js", server, *node, VAGUS_TOKEN="secret")
        assert "again.\nAnswer directly" in printed and "Cortisol" in printed
        assert heard(server.http, "user-42") == 3


def test_the_mounted_app(tmp_path):
    code, names = examples("docs/service.md")[-1], {}
    exec(code, names)
    with chdir(tmp_path), TestClient(names["app"]) as http:
        assert http.get("/vagus/v1/beings").status_code == 401
        http.headers["Authorization"] = "Bearer a long secret"
        assert ok(http.get("/vagus/openapi.json"))["servers"] == [{"url": "/vagus"}]
        assert "Vagus console" in http.get("/vagus/").text
