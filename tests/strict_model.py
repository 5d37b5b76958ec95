"""A scripted model on loopback that speaks OpenAI's Chat Completions, and is strict about roles.

It answers 400 to whatever the chat template of Gemma 3, Cohere or Ministral would raise an error
for. That covers Qwen3 too, which drops its reasoning at a user's message in the middle of a turn.

    with serving() as model:
        model.script("deploy", Call("work", {"ok": False}), "It failed.")
        ...  # point a client at model.url, and have the user say "deploy"
        assert model.only_grew()
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise
from typing import NamedTuple

DONE = "done"
USAGE = {
    "prompt_tokens": 900,
    "completion_tokens": 100,
    "total_tokens": 1_000,
    "prompt_tokens_details": {"cached_tokens": 400},
}
# The roles that may come next. `calls` is an assistant's message whose calls await results.
FOLLOWS = {
    None: {"system", "user"},
    "system": {"user"},
    "user": {"assistant"},
    "assistant": {"user"},
    "calls": {"tool"},
    "tool": {"assistant"},
}


class Call(NamedTuple):
    name: str
    arguments: dict


class Status(NamedTuple):
    """An error in place of an answer."""

    code: int
    headers: tuple = ()


class Wire(NamedTuple):
    """A stream of these very bytes. At an `Event` it waits, and it may end in `CUT` or `STALL`."""

    pieces: list


CUT, STALL = object(), object()  # A `STALL` in place of an answer is silent from the start.


def refusal(messages):
    """Why a strict template would refuse these messages, or None."""
    last, awaited = None, set()
    for place, message in enumerate(messages):
        role = message["role"].replace("developer", "system")
        if role not in FOLLOWS[last]:
            return f"message {place}: the role {role} cannot follow {last}"
        if role == "tool":
            if message["tool_call_id"] not in awaited:
                return f"message {place}: no call awaits this result"
            awaited.remove(message["tool_call_id"])
        else:
            awaited = {call["id"] for call in message.get("tool_calls") or ()}
        last = "calls" if awaited else role
    return None if last in ("user", "tool") else f"the messages cannot end with {last}"


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class StrictModel(ThreadingHTTPServer):
    """`requests` has the body of each request that it took, and `refused` each reason for a 400.

    Unless it `is_strict`, it takes roles in any order, as hosted models do.
    """

    def __init__(self, is_strict=True):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.forget(is_strict)

    def forget(self, is_strict=True):
        """Makes it as new."""
        self.requests, self.refused, self.is_strict = [], [], is_strict
        self.received = []  # the headers and bytes of every request
        self.left = threading.Event()  # set when a caller hangs up on a `STALL`
        self._scripts, self._ids = {}, count()

    def script(self, words, *steps):
        """Answers a user's message that has these words with each step in turn, then with `DONE`.

        A step is text, a `Call`, a list of calls to make at once, a `Status` or a `Wire`.
        """
        self._scripts[words] = list(steps)
        return words

    def only_grew(self):
        """Whether each request began with the one before, as a prompt cache needs."""
        return all(
            later.get("tools") == earlier.get("tools")
            and later["messages"][: len(earlier["messages"])] == earlier["messages"]
            for earlier, later in pairwise(self.requests)
        )

    def answer(self, request):
        """The assistant's message, or the step that stands in its place."""
        self.requests.append(request)
        said = text_of([{}, *(one for one in request["messages"] if one["role"] == "user")][-1])
        steps = next((steps for words, steps in self._scripts.items() if words in said), None)
        step = steps.pop(0) if steps else DONE
        if isinstance(step, Status | Wire) or step is STALL:
            return step
        if isinstance(step, str):
            return {"role": "assistant", "content": step}
        calls = [
            {
                "id": f"call{next(self._ids):05}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for name, arguments in (step if isinstance(step, list) else [step])
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}


@contextmanager
def serving(is_strict=True):
    with StrictModel(is_strict) as model:
        threading.Thread(target=model.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.received.append((self.headers, b""))
        if self.path != "/v1/models":
            return self.fail(404, "no such route")
        return self.send(200, {"object": "list", "data": [{"id": "strict", "object": "model"}]})

    def do_POST(self):
        request = json.loads(data := self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.headers, data))
        if self.path != "/v1/chat/completions":
            return self.fail(404, "no such route")
        if self.server.is_strict and (reason := refusal(request["messages"])):
            self.server.refused.append(reason)
            return self.fail(400, reason)
        if isinstance(message := self.server.answer(request), Status):
            return self.fail(message.code, "as the script has it", message.headers)
        if message is STALL:
            return self.stall()
        if isinstance(message, Wire):
            return self.send_pieces(message.pieces)
        head = {"id": f"chat-{len(self.server.requests)}", "created": 1, "model": request["model"]}
        reason = "tool_calls" if "tool_calls" in message else "stop"
        if request.get("stream"):
            return self.stream(request, head | {"object": "chat.completion.chunk"}, message, reason)
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
        body = {"object": "chat.completion", "choices": choices, "usage": USAGE}
        return self.send(200, head | body)

    def stream(self, request, head, message, reason):
        def chunk(delta, reason=None):
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

        text, calls = message["content"] or "", enumerate(message.get("tool_calls", ()))
        chunks = [chunk({"role": "assistant", "content": text[:2]})]
        chunks += [chunk({"content": text[2:]})] if text[2:] else []
        chunks += [chunk({"tool_calls": [call | {"index": index}]}) for index, call in calls]
        chunks.append(chunk({}, reason))
        if (request.get("stream_options") or {}).get("include_usage"):
            chunks.append(head | {"choices": [], "usage": USAGE})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for data in [*map(json.dumps, chunks), "[DONE]"]:
            self.wfile.write(f"data: {data}\n\n".encode())

    def send_pieces(self, pieces):
        """In chunks, so that a cut can be told from the end."""
        self.wfile.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n"
        )
        for piece in [*pieces, b""]:
            if piece is STALL:
                self.stall()
            if piece in (CUT, STALL):
                return
            if isinstance(piece, threading.Event):
                assert piece.wait(60)
            else:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))

    def stall(self):
        with suppress(ConnectionError):
            self.rfile.read(1)
        self.server.left.set()

    def fail(self, status, reason, headers=()):
        self.send(status, {"error": {"message": reason, "type": "invalid_request_error"}}, headers)

    def send(self, status, body, headers=()):
        data = json.dumps(body).encode()
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
