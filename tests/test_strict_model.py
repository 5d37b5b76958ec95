"""The strict model must refuse what the templates refuse, or the tests on it prove nothing."""

import openai
import pytest

from tests.strict_model import serving

CALL = {"type": "function", "function": {"name": "work", "arguments": "{}"}}
MESSAGES = {
    "s": {"role": "system", "content": "Be brief."},
    "u": {"role": "user", "content": "hello"},
    "a": {"role": "assistant", "content": "hi"},
    "c": {"role": "assistant", "tool_calls": [CALL | {"id": "1"}, CALL | {"id": "2"}]},
    "1": {"role": "tool", "tool_call_id": "1", "content": "one"},
    "2": {"role": "tool", "tool_call_id": "2", "content": "two"},
}


def test_which_orders_of_roles_it_takes():
    taken = ["u", "suau", "suc12", "uc21au"]
    refused = ["suu", "ssu", "usu", "sau", "uaau", "uc12u", "uc1", "uc1au", "uc11", "ua1", "ua"]
    with serving() as model, openai.OpenAI(base_url=model.url, api_key="none") as client:

        def ask(roles):
            messages = [MESSAGES[role] for role in roles]
            return client.chat.completions.create(model="strict", messages=messages)

        assert {ask(roles).choices[0].message.content for roles in taken} == {"done"}
        for roles in refused:
            with pytest.raises(openai.BadRequestError):
                ask(roles)
        assert (len(model.requests), len(model.refused)) == (len(taken), len(refused))
        assert not model.only_grew()
        del model.requests[::3]
        model.requests[0]["messages"][2:] = []
        assert model.only_grew()
