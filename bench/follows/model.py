"""A language model on the processor: greedy, in batches, and with its answers kept on disk."""

import hashlib
import json
import os
import sys
import time
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Cache, DynamicLayer

Chat = list[dict[str, str]]
BATCH = 120


class Answer(NamedTuple):
    text: str
    whole: bool  # False if it was cut off


class Model:
    def __init__(self, name: str, kept: Path, dtype: str) -> None:
        self.name, self._kept, self._dtype = name, kept, dtype
        rows = kept.read_text("utf-8").splitlines() if kept.exists() else []
        self._answers = {key: Answer(*answer) for key, *answer in map(json.loads, rows)}
        self._tokenizer: Any = AutoTokenizer.from_pretrained(name, padding_side="left")
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token

    @cached_property
    def _network(self) -> Any:
        network = AutoModelForCausalLM.from_pretrained(self.name, dtype=self._dtype)
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear) and layer.bias is None:
                weight = layer.weight.detach()
                if weight.dtype == torch.bfloat16:  # A copy is aligned, as the mapped file is not.
                    weight = weight.clone()
                layer.forward = partial(_weights_first, weight)
        return network

    def answer(self, chats: list[Chat], most_tokens: int) -> list[Answer]:
        template = self._tokenizer.apply_chat_template
        prompts = [template(chat, add_generation_prompt=True, tokenize=False) for chat in chats]
        keys = {prompt: self._key(prompt, most_tokens) for prompt in prompts}
        new = sorted((prompt for prompt, key in keys.items() if key not in self._answers), key=len)
        for start in range(0, len(new), BATCH):
            batch, began = new[start : start + BATCH], time.process_time()
            answers = self._generate(batch, most_tokens)
            with self._kept.open("a", encoding="utf-8") as file:
                for prompt, answer in zip(batch, answers, strict=True):
                    self._answers[keys[prompt]] = answer
                    print(json.dumps([keys[prompt], *answer]), file=file)
            took = time.process_time() - began
            print(f"{start + len(batch)} of {len(new)} answers, {took:.0f} s", file=sys.stderr)
        return [self._answers[keys[prompt]] for prompt in prompts]

    def _key(self, prompt: str, most_tokens: int) -> str:
        asked = [self.name, self._dtype, most_tokens, prompt]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()

    @torch.inference_mode()
    def _generate(self, prompts: list[str], most_tokens: int) -> list[Answer]:
        """Unlike `generate`, it drops the finished rows, which are most of a batch's cost."""
        torch.set_num_threads(1 if os.getloadavg()[0] > 3 else os.cpu_count() or 1)
        ids, mask, cache = self._prefilled(prompts, most_tokens)
        positions = (mask.cumsum(1) - 1)[:, -ids.shape[1] :].clamp(min=0)
        ends = torch.tensor(self._network.generation_config.eos_token_id)
        rows = torch.arange(len(prompts))
        done = torch.zeros_like(rows, dtype=torch.bool)
        written: list[list[int]] = [[] for _ in prompts]
        for _ in range(most_tokens):
            output = self._network(ids, mask, position_ids=positions, cache=cache, logits_to_keep=1)
            ids, positions = output.logits.argmax(-1), positions[:, -1:] + 1
            mask = torch.cat([mask, torch.ones_like(ids)], 1)
            done |= torch.isin(ids[:, 0], ends)
            for row, token in zip(rows[~done].tolist(), ids[~done, 0].tolist(), strict=True):
                written[row].append(token)
            if done.all():
                break
            if 6 * done.sum() >= len(done):
                left = (~done).nonzero()[:, 0]
                cache.batch_select_indices(left)
                ids, positions, mask, rows, done = (
                    each[left] for each in (ids, positions, mask, rows, done)
                )
        decode = self._tokenizer.decode
        return [Answer(decode(tokens).strip(), len(tokens) < most_tokens) for tokens in written]

    def _prefilled(self, prompts: list[str], most_tokens: int) -> tuple[Any, Any, Cache]:
        """The start that all prompts share is read once. Returns the rest, its mask, the cache."""
        tokens = self._tokenizer(prompts, add_special_tokens=False).input_ids
        columns = zip(*(each[:-1] for each in tokens), strict=False)
        shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
        rest = self._tokenizer.pad(
            {"input_ids": [each[shared:] for each in tokens]}, return_tensors="pt"
        )
        mask = torch.nn.functional.pad(rest.attention_mask, (shared, 0), value=1)
        layers = range(self._network.config.num_hidden_layers)
        cache = Cache(layers=[_Preallocated(mask.shape[1] + most_tokens) for _ in layers])
        if shared:
            self._network(torch.tensor([tokens[0][:shared]]), cache=cache, logits_to_keep=1)
            cache.batch_select_indices(torch.zeros(len(prompts), dtype=torch.long))
        return rest.input_ids, mask, cache


def _weights_first(weight: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
    """The same product, in the order that spares oneDNN repacking the weights for each token."""
    product = weight @ given.flatten(0, -2).T
    return product.T.contiguous().unflatten(0, given.shape[:-1])


class _Preallocated(DynamicLayer):  # type: ignore[misc]
    """`DynamicLayer` copies all its keys and values for each new token."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self._length, self._used = length, 0
        self._stores: list[torch.Tensor] = []

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> Any:
        if not self._stores:
            shape = (*keys.shape[:2], self._length, keys.shape[3])
            self._stores = [keys.new_empty(shape), values.new_empty(shape)]
        start, self._used = self._used, self._used + keys.shape[2]
        for store, new in zip(self._stores, (keys, values), strict=True):
            store[:, :, start : self._used] = new
        return tuple(store[:, :, : self._used] for store in self._stores)

    def get_seq_length(self) -> int:
        return self._used

    def batch_select_indices(self, indices: torch.Tensor) -> None:
        self._stores = [store[indices] for store in self._stores]
