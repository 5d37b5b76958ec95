"""The console on PostgreSQL, with two workers, behind nginx with the sample of examples/deploy."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from bench.serving import serving
from tests import strict_model
from tests.runtime.server.calls import SETTINGS, heard
from tests.runtime.server.console.pages import button, console, piece, say, value
from tests.runtime.server.test_cards import character
from tests.support import REPOSITORY

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


@contextmanager
def behind_nginx(server, folder):
    sample = (REPOSITORY / "examples/deploy/nginx.conf").read_text("utf-8")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f" http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port};\n"
        f"{sample.replace('http://127.0.0.1:8737', server.url)} }} }}"
    )
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (folder / "pid").exists():  # which it writes once it listens
            assert process.poll() is None
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait(60)


@pytest.mark.skipif(not (NGINX or "CI" in os.environ), reason="there is no nginx")
def test_a_character_is_made_and_chats_and_an_outage_is_told(browser, postgres, tmp_path):
    arguments = "--habitat", postgres.new_database(), "--workers", 2, "--with-card"
    with (
        strict_model.serving() as model,
        serving(*arguments, "--upstream", model.url, token="secret", settings=SETTINGS) as server,
        behind_nginx(server, tmp_path) as url,
        console(browser, server, url=url) as page,
    ):
        page.get_by_label("Token").fill("secret")
        page.keyboard.press("Enter")
        card = character("Mira") + b" " * 2**21  # more than nginx takes by default
        file = {"name": "米拉 50%.json", "mimeType": "application/json", "buffer": card}
        page.get_by_label("Drop a Character Card").set_input_files(file)
        expect(page.locator(".theirs")).to_have_text("I am Mira.")

        half = threading.Event()
        pieces = [piece("Not "), half, piece("buffered."), b"data: [DONE]\n\n"]
        say(page, model.script("You got the orchard wrong again.", strict_model.Wire(pieces)))
        expect(page.locator(".theirs").last).to_have_text("Not")
        expect(value(page, "valence")).to_contain_text("-0.")
        half.set()
        for text in ("one", "two", "three"):
            say(page, text)
        expect(page.locator(".theirs").nth(4)).to_have_text("done")
        assert heard(server.http, "米拉 50%") == 4 and model.only_grew() and not model.refused
        for once in ("Mira is a baker.", "Mira grows pears."):
            assert str(model.requests[0]).count(once) == 1

        expect(button(page, "Stop")).to_be_hidden()
        server.stop()
        say(page, "four")
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        expect(page.locator("#said .problem")).to_contain_text("The server did not answer.")
