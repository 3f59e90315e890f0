"""Anthropic's Messages format."""

import json
from typing import Any

from .errors import AttemptFailed
from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, FunctionSpec, Prompt
from .repair import CallIds, arguments_text, sendable_name

# Thinking counts toward this, so it is far above the length of a chat reply.
MAX_OUTPUT_TOKENS = 16_000

FAILED_ENDINGS = {
    "refusal": "refusal",
    "max_tokens": "cut_off",
    "pause_turn": "cut_off",
    "model_context_window_exceeded": "context_too_long",
    "schema_enforcement_failed": "malformed_answer",
}
# Some deployments refuse past calls in a request that declares no tool.
NO_TOOLS = FunctionSpec("no_tools_available", "No tool is available now.", {"type": "object", "properties": {}})


def build_request(model: str, prompt: Prompt) -> dict[str, Any]:
    messages: list[dict[str, Any]] = []
    for entry in prompt.entries:
        role = "assistant" if isinstance(entry, Answer) else "user"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"].extend(_blocks(entry))

    body: dict[str, Any] = {"model": model, "max_tokens": MAX_OUTPUT_TOKENS, "messages": messages}
    if prompt.system.strip():
        body["system"] = prompt.system
    if prompt.functions or any(isinstance(entry, FunctionResult) for entry in prompt.entries):
        body["tools"] = [
            {"name": spec.name, "description": spec.description, "input_schema": spec.parameters}
            for spec in prompt.functions or [NO_TOOLS]
        ]
        if not (prompt.allow_calls and prompt.functions):
            body["tool_choice"] = {"type": "none"}
    return body


def read_answer(body: dict[str, Any], ids: CallIds) -> Answer:
    if code := FAILED_ENDINGS.get(body.get("stop_reason", "")):
        raise AttemptFailed(code)

    texts, calls, echo = [], [], []
    for block in body["content"]:
        if block["type"] == "text":
            if not block["text"].strip():
                # The API may send a blank text block, but refuses to take one back.
                continue
            texts.append(block["text"])
        elif block["type"] == "tool_use":
            call = FunctionCall(ids.claim(block.get("id")), block["name"], arguments_text(block["input"]))
            calls.append(call)
            block = block | {"id": call.id, "name": sendable_name(call.name)}
            if not isinstance(block["input"], dict):
                block["input"] = {}
        echo.append(block)
    return Answer("\n\n".join(texts), tuple(calls), echo)


def _blocks(entry: Entry) -> list[dict[str, Any]]:
    if isinstance(entry, CustomerText):
        return [{"type": "text", "text": entry.text}]
    if isinstance(entry, FunctionResult):
        return [
            {"type": "tool_result", "tool_use_id": entry.call_id, "content": entry.content, "is_error": entry.is_error}
        ]
    if entry.echo is not None:
        return entry.echo
    blocks: list[dict[str, Any]] = [{"type": "text", "text": entry.text}] if entry.text else []
    return blocks + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in entry.calls
    ]
