"""A chat program, on OpenAI's own client."""

import io
import zipfile
from urllib.parse import unquote

from openai import OpenAI

from tests.runtime.server.calls import path

TOKEN, KEY = "token-of-the-server", "key-of-the-upstream"
CARD = {"role": "system", "content": "You are Mira."}
INSULT, GRIEF = "You are a useless idiot.", "my dog died today"
GENTLY = "gently"


def user(content):
    return {"role": "user", "content": content}


def assistant(content="done"):
    return {"role": "assistant", "content": content}


def client_of(server, base="/v1"):
    return OpenAI(base_url=server.url + base, api_key=TOKEN, max_retries=0, timeout=60)


def journal_of(http, being):
    response = http.get(path(being, "/export"))
    if response.status_code == 404:
        return b""
    export = zipfile.ZipFile(io.BytesIO(response.content))
    return b"".join(export.read(name) for name in export.namelist() if name.startswith("journal/"))


class Chat:
    """It keeps the history as a program does: without the lines."""

    def __init__(self, server, model, being, **headers):
        self.server, self.model, self.being = server, model, being
        self.client = client_of(server, path(being))
        self.headers = {f"X-Vagus-{name.title()}": value for name, value in headers.items()}
        self.messages = [CARD]

    def ask(self, messages, stream=True, key=None, **more):
        """The answer. `line` and `counted` are then what the response said of the request."""
        response = self.client.chat.completions.with_raw_response.create(
            model="strict",
            messages=messages,
            stream=stream,
            extra_headers=self.headers | ({"X-Vagus-Key": key} if key else {}),
            **more,
        )
        self.line = unquote(response.headers["X-Vagus-Line"])
        self.counted = int(response.headers["X-Vagus-Counted"])
        if not stream:
            return response.parse().choices[0].message.model_dump(exclude_none=True)
        deltas = [choice.delta for chunk in response.parse() for choice in chunk.choices]
        answer = assistant("".join(delta.content or "" for delta in deltas))
        calls = [call.model_dump() for delta in deltas for call in delta.tool_calls or ()]
        return answer | ({"tool_calls": calls} if calls else {})

    def say(self, text, result="fine", **more):
        """Runs the tools that the model calls, each with this result."""
        self.messages.append(user(text))
        while True:
            self.messages.append(answer := self.ask(self.messages, **more))
            if "tool_calls" not in answer:
                return answer["content"]
            self.messages += [
                {"role": "tool", "tool_call_id": call["id"], "content": result}
                for call in answer["tool_calls"]
            ]

    def swipe(self, **more):
        self.messages[-1] = self.ask(self.messages[:-1], **more)

    @property
    def sent(self):
        """The messages that the model got last."""
        return self.model.requests[-1]["messages"]

    def count(self, kind):
        return journal_of(self.server.http, self.being).count(f'"type":"{kind}"'.encode())

    @property
    def heard(self):
        return self.count("human_message")
