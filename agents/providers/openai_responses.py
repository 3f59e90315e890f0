"""OpenAI's Responses format. Its newer models call tools only through this one."""

from collections.abc import Iterator
from typing import Any

from .errors import AttemptFailed
from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, Prompt
from .repair import CallIds, arguments_text, sendable_name


def build_request(model: str, prompt: Prompt) -> dict[str, Any]:
    # OpenAI keeps every conversation unless told not to.
    body: dict[str, Any] = {
        "model": model,
        "store": False,
        "input": [item for entry in prompt.entries for item in _items(entry)],
    }
    if prompt.system.strip():
        body["instructions"] = prompt.system
    if prompt.functions:
        # Strict mode takes only part of JSON Schema, and makes every property required.
        body["tools"] = [
            {
                "type": "function",
                "name": spec.name,
                "description": spec.description,
                "parameters": spec.parameters,
                "strict": False,
            }
            for spec in prompt.functions
        ]
        if not prompt.allow_calls:
            body["tool_choice"] = "none"
    return body


def read_answer(body: dict[str, Any], ids: CallIds) -> Answer:
    if body.get("status") not in (None, "completed"):
        filtered = (body.get("incomplete_details") or {}).get("reason") == "content_filter"
        raise AttemptFailed("refusal" if filtered else "cut_off")

    texts, calls, echo = [], [], []
    for item in body["output"]:
        if item["type"] == "message":
            if any(part["type"] == "refusal" for part in item["content"]):
                raise AttemptFailed("refusal")
            texts.append("".join(part["text"] for part in item["content"] if part["type"] == "output_text"))
        elif item["type"] == "function_call":
            if item.get("status") not in (None, "completed"):
                raise AttemptFailed("cut_off")
            call = FunctionCall(ids.claim(item.get("call_id")), item["name"], arguments_text(item.get("arguments")))
            calls.append(call)
            item = item | {"call_id": call.id, "name": sendable_name(call.name), "arguments": call.arguments}
        echo.append(item)
    # Without its encrypted content, a reasoning item points at a stored response that does not exist.
    replayable = all(item.get("encrypted_content") for item in echo if item["type"] == "reasoning")
    return Answer("\n\n".join(texts), tuple(calls), echo if replayable else None)


def _items(entry: Entry) -> Iterator[dict[str, Any]]:
    if isinstance(entry, CustomerText):
        yield {"role": "user", "content": entry.text}
    elif isinstance(entry, FunctionResult):
        yield {"type": "function_call_output", "call_id": entry.call_id, "output": entry.content}
    elif entry.echo is not None:
        yield from entry.echo
    else:
        if entry.text:
            yield {"role": "assistant", "content": entry.text}
        for call in entry.calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
