"""Gating for the OpenAI Agents SDK, which has no hook that can change or repeat a request."""

import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import Any

import agents
from agents import ModelBehaviorError, ModelResponse, ModelSettings

from vagus.hosts.adapter import Run, Tokens, enclosing_run

PARAMETERS = (
    "system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs",
    "tracing",
)  # fmt: skip


class GatedModel(agents.Model):
    """Asks with a lower limit, and again with the full one if that cut off more than prose.

    The SDK raises at any cut in the Responses API, so there prose is asked for again too.
    """

    def __init__(self, model: agents.Model) -> None:
        self._model = model

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._model.get_default_model_settings()

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    def get_live_input_mode(self) -> Any:
        return self._model.get_live_input_mode()

    async def close(self) -> None:
        await self._model.close()

    async def get_response(self, *given: Any, **named: Any) -> ModelResponse:
        if request := await _lowered(given, named):
            try:
                response = await self._model.get_response(**request.arguments)
            except ModelBehaviorError:
                request.run.lift_gate()
            else:
                if request.accepts(response):
                    return response
        return await self._model.get_response(*given, **named)

    async def stream_response(self, *given: Any, **named: Any) -> AsyncIterator[Any]:
        """A gated response is held back until it is whole, as events cannot be taken back."""
        if request := await _lowered(given, named):
            try:
                events = [event async for event in self._model.stream_response(**request.arguments)]
            except ModelBehaviorError:
                request.run.lift_gate()
            else:
                if all(
                    request.accepts(e.response) for e in events if e.type == "response.completed"
                ):
                    for event in events:
                        yield event
                    return
        async for event in self._model.stream_response(*given, **named):
            yield event


class _GatedRequest:
    def __init__(self, run: Run, arguments: dict[str, Any], limit: int) -> None:
        self.run, self._limit = run, limit
        settings = replace(arguments["model_settings"], max_tokens=limit)
        self.arguments = arguments | {"model_settings": settings}

    def accepts(self, response: Any) -> bool:
        """If not, the response's tokens are counted here, since the SDK will never see it."""
        calls = [item for item in response.output if item.type == "function_call"]
        is_cut = response.usage is not None and response.usage.output_tokens == self._limit
        schema = self.arguments["output_schema"]
        is_prose = not calls and (schema is None or schema.is_plain_text())
        if (is_prose or not is_cut) and all(map(_is_whole, calls)):
            return True
        self.run.lift_gate()
        if response.usage:
            self.run.used(tokens_of(response.usage))
        return False


async def _lowered(given: Sequence[Any], named: dict[str, Any]) -> _GatedRequest | None:
    arguments = dict(zip(PARAMETERS, given, strict=False)) | named
    settings: ModelSettings = arguments["model_settings"]
    # A stored conversation would keep the response that was cut, and so not take a second try.
    if (run := enclosing_run()) is None or arguments.get("conversation_id"):
        return None
    limit = await run.gate(settings.max_tokens, settings.to_json_dict())
    return None if limit is None else _GatedRequest(run, arguments, limit)


def _is_whole(call: Any) -> bool:
    try:
        json.loads(call.arguments or "{}")
    except ValueError:
        return False
    return bool(call.status != "incomplete")


def tokens_of(usage: Any) -> Tokens:
    return Tokens(usage.input_tokens, usage.output_tokens, usage.input_tokens_details.cached_tokens)
