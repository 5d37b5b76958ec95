"""The real SillyTavern with data of its own, and a browser's page on it.

with sillytavern(browser, folder, model.url) as tavern:
    tavern.open_chat("Seraphina")
    tavern.send("hello")
"""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE = 240  # seconds; its first start compiles its scripts
CONTEXT = "SillyTavern.getContext()"
# Nothing is fetched or updated, and no prompt is printed.
SETTINGS = {
    "BROWSERLAUNCH_ENABLED": "false",
    "ENABLEDOWNLOADABLETOKENIZERS": "false",
    "ENABLESERVERPLUGINSAUTOUPDATE": "false",
    "EXTENSIONS_AUTOUPDATE": "false",
    "EXTENSIONS_MODELS_AUTODOWNLOAD": "false",
    "LOGGING_MINLOGLEVEL": "2",
    "WHITELISTDOCKERHOSTS": "false",
}


class Tavern:
    """`page` is Playwright's, and `data` the folder of the user's characters and chats."""

    def __init__(self, page, data):
        self.page, self.data = page, data

    def run(self, script, argument=None):
        """The body of an async function, which has `st`, its API for extensions, and `given`."""
        return self.page.evaluate(f"async given => {{ const st = {CONTEXT}; {script} }}", argument)

    def command(self, text):
        return self.run("return (await st.executeSlashCommandsWithOptions(given)).pipe", text)

    def configure(self, **settings):
        """Those of Chat Completion, by their names in its settings.json."""
        self.run("Object.assign(st.chatCompletionSettings, given)", settings)

    def open_chat(self, name):
        """A new chat with a character."""
        self.run(
            "await st.getCharacters();"
            f"await st.selectCharacterById({CONTEXT}.characters.findIndex(c => c.name == given));"
            "await (await import('/script.js')).doNewChat()",
            name,
        )

    def send(self, text):
        self.page.fill("#send_textarea", text)
        self._generate("#send_but")

    def swipe(self):
        self._generate("#chat .last_mes .swipe_right")

    def choose(self, option):
        """From the menu beside the box: `regenerate`, `continue` or `impersonate`."""
        self._generate(f"#option_{option}")

    def edit(self, number, text):
        message = self.page.locator(f'#chat .mes[mesid="{number}"]')
        message.locator(".mes_edit").dispatch_event("click")
        message.locator(".edit_textarea").fill(text)
        message.locator(".mes_edit_done").dispatch_event("click")
        self.page.wait_for_function(f"text => {CONTEXT}.chat[{number}].mes == text", arg=text)

    def summarise(self):
        self.command("/summarize source=main")

    @property
    def chat(self):
        return self.run("return st.chat.map(message => message.mes)")

    def _generate(self, button):
        self.run(
            "window.ended = false;"
            "st.eventSource.once(st.eventTypes.GENERATION_ENDED, () => window.ended = true)"
        )
        self.page.locator(button).first.dispatch_event("click")
        self.page.wait_for_function(
            "window.ended && !document.body.dataset.generating && !document.body.dataset.swiping"
        )
        self.page.wait_for_timeout(500)  # It ignores clicks while it saves the chat.


@contextmanager
def sillytavern(browser, folder, model_url, **settings):
    """It chats with `model_url` as its source "Custom". `settings` are as for `configure`."""
    modules = Path(os.environ.get("SILLYTAVERN_MODULES") or Path(os.environ["HOSTS_BIN"]).parent)
    program, root = modules / "sillytavern", Path(folder, "sillytavern")
    (data := root / "default-user").mkdir(parents=True)
    (compiled := modules / ".cache/sillytavern").mkdir(parents=True, exist_ok=True)
    (root / "_webpack").symlink_to(compiled)
    _write_settings(program, data, {"custom_url": model_url} | settings)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["node", program / "server.js", "--port", str(port), "--dataRoot", root]
    command += ["--configPath", root / "config.yaml"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "DO_NOT_TRACK": "1"}
    environment |= {f"SILLYTAVERN_{name}": value for name, value in SETTINGS.items()}
    with (root / "log").open("w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        _wait_for(port, process, root / "log")
        with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
            context.set_default_timeout(PATIENCE * 1_000 / 2)
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{port}")
            page.wait_for_function(
                f"window.SillyTavern && {CONTEXT}.onlineStatus != 'no_connection'"
                " && !document.querySelector('#preloader, dialog[open]')"
            )
            yield Tavern(page, data)
    finally:
        process.terminate()
        process.wait(30)


def _write_settings(program, data, chat_completion):
    """Before its first start, as its default back end is a public service."""
    settings = json.loads((program / "default/content/settings.json").read_text("utf-8"))
    settings |= {"firstRun": False, "main_api": "openai"}
    settings["power_user"] |= {"auto_connect": True, "reduced_motion": True, "fast_ui_mode": True}
    settings["extension_settings"]["memory"] |= {"source": "main", "promptInterval": 100}
    settings["oai_settings"] |= {"chat_completion_source": "custom", "custom_model": "strict"}
    settings["oai_settings"] |= chat_completion
    (data / "settings.json").write_text(json.dumps(settings), "utf-8")


def _wait_for(port, process, log):
    deadline = time.monotonic() + PATIENCE
    while True:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)
