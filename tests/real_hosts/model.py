"""A scripted model on loopback, which speaks the APIs of Anthropic, OpenAI, Google and DeepSeek."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

DONE = "Done."


class Call(NamedTuple):
    name: str
    arguments: dict
    namespace: str | None = None  # Codex groups some of its tools


class Model(ThreadingHTTPServer):
    """`scripts` maps words of a prompt to the calls that answer it. The first match counts.

    `requests` has each request that offered tools. The others ask for titles and the like.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = []

    def next_call(self, request):
        if not request.get("tools"):
            return None
        text = json.dumps(request, ensure_ascii=False)
        self.requests.append(text)
        script = next((calls for words, calls in self.scripts.items() if words in text), None)
        return script.pop(0) if script else None


@contextmanager
def serving():
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if not (api := next((api for end, api in APIS.items() if path.endswith(end)), None)):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(self.server.next_call(request), f"id_{uuid.uuid4().hex}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"{name}data: {data}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def anthropic(call, key):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": key, "type": "message", "role": "assistant", "model": "fake", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    if call:
        block = {"type": "tool_use", "id": key, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def openai(call, key):
    text = [{"type": "output_text", "text": DONE}]
    item = {"type": "message", "role": "assistant", "content": text}
    if call:
        item = {"type": "function_call", "call_id": key, **call._asdict()}
        item["arguments"] = json.dumps(call.arguments)
    yield {"type": "response.created", "response": {"id": key}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": key}}


def google(call, key):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": DONE}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def deepseek(call, key):
    delta = {"role": "assistant", "content": DONE}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": key, "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    stop = "tool_calls" if call else "stop"
    yield {"id": key, "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}
    yield "[DONE]"


APIS = {
    "/messages": anthropic,
    "/responses": openai,
    ":streamGenerateContent": google,
    "/chat/completions": deepseek,
}
