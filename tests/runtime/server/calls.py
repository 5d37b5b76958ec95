"""What the server's tests say to it."""

import io
import json
import zipfile
from urllib.parse import quote

SETTINGS = 'profile = "companion"\ntimezone = "UTC"\n[dlc]\ncards_dir = "bundled"\n'
FAILURES = [{"type": "tool_result", "ok": False}] * 6 + [{"type": "turn_end"}]
HELLO = {"type": "user_message", "text": "hello"}


def path(being, rest=""):
    return f"/v1/beings/{quote(being, safe='')}{rest}"


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["error"]


def tell(http, being, *events, headers=None, **more):
    return http.post(path(being, "/events"), json={"events": events, **more}, headers=headers)


def play(http, being, command="/stoke", **options):
    return ok(http.post(path(being, "/tools/dlc_execute"), json={"command": command}, **options))


def heard(http, being):
    """How many messages its journal holds."""
    export = zipfile.ZipFile(io.BytesIO(http.get(path(being, "/export")).content))
    journal = [name for name in export.namelist() if name.startswith("journal/")]
    return sum(export.read(name).count(b'"type":"human_message"') for name in journal)


def blocks(response):
    """Each block of a stream of server-sent events, as its fields."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = json.loads(value) if name == "data" else value
        else:
            yield fields
            fields = {}
