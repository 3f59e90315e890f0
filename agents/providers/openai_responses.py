"""OpenAI's Responses format. Its newer models call tools only through this one."""

import re
from collections.abc import Iterator
from typing import Any

from .errors import AttemptFailed
from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, Note, Prompt, Usage
from .repair import CallIds, arguments_text, sendable_name

VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")
FIRST_WITH_CACHE_MARKS = (5, 6)
PHASES = ("commentary", "final_answer")


def build_request(model: str, prompt: Prompt) -> dict[str, Any]:
    # Not in `instructions`, which newer models place after the input and never cache.
    system = [_system_message(model, prompt.system)] if prompt.system.strip() else []
    # OpenAI keeps every conversation unless told not to.
    body: dict[str, Any] = {
        "model": model,
        "store": False,
        "input": system + [item for entry in prompt.entries for item in _items(entry)],
    }
    if prompt.cache_key:
        body["prompt_cache_key"] = prompt.cache_key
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

    messages, calls, echo = [], [], []
    for item in body["output"]:
        if item["type"] == "message":
            if any(part["type"] == "refusal" for part in item["content"]):
                raise AttemptFailed("refusal")
            text = "".join(part["text"] for part in item["content"] if part["type"] == "output_text")
            messages.append((text, item.get("phase")))
        elif item["type"] == "function_call":
            if item.get("status") not in (None, "completed"):
                raise AttemptFailed("cut_off")
            call = FunctionCall(ids.claim(item.get("call_id")), item["name"], arguments_text(item.get("arguments")))
            calls.append(call)
            item = item | {"call_id": call.id, "name": sendable_name(call.name), "arguments": call.arguments}
        echo.append(item)
    if not calls:
        # Commentary is the model thinking aloud, and is not for the customer.
        messages = [(text, phase) for text, phase in messages if phase != "commentary"]
    kept = {"phase": messages[-1][1]} if messages and messages[-1][1] in PHASES else {}
    reasoning = [item for item in echo if item["type"] == "reasoning"]
    # Without its encrypted content, a reasoning item points at a stored response that does not exist.
    replayable = reasoning and all(item.get("encrypted_content") for item in reasoning)
    return Answer("\n\n".join(text for text, _phase in messages), tuple(calls), echo if replayable else None, kept=kept)


def read_usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("input_tokens_details") or {}
    cached, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage(usage["input_tokens"], cached, written, usage["output_tokens"])


def _system_message(model: str, text: str) -> dict[str, Any]:
    """With a mark at its end, all of an agent's conversations share it in the cache. Earlier models refuse one."""
    version = VERSION.search(model)
    if version and (int(version[1]), int(version[2] or 0)) >= FIRST_WITH_CACHE_MARKS:
        part = {"type": "input_text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}
        return {"role": "developer", "content": [part]}
    return {"role": "developer", "content": text}


def _items(entry: Entry) -> Iterator[dict[str, Any]]:
    if isinstance(entry, CustomerText) and entry.photos:
        photos = [{"type": "input_image", "image_url": photo.data_url, "detail": "auto"} for photo in entry.photos]
        yield {"role": "user", "content": [*photos, {"type": "input_text", "text": entry.text}]}
    elif isinstance(entry, CustomerText):
        yield {"role": "user", "content": entry.text}
    elif isinstance(entry, Note):
        yield {"role": "developer", "content": entry.text}
    elif isinstance(entry, FunctionResult):
        yield {"type": "function_call_output", "call_id": entry.call_id, "output": entry.content}
    elif entry.echo is not None:
        yield from entry.echo
    else:
        if entry.text:
            phase = entry.kept.get("phase") or ("commentary" if entry.calls else None)
            yield {"role": "assistant", "content": entry.text} | ({"phase": phase} if phase else {})
        for call in entry.calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
