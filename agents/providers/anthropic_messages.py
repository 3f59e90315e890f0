"""Anthropic's Messages format."""

import json
from typing import Any

from .errors import AttemptFailed
from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, FunctionSpec, Note, Prompt, Usage
from .repair import CallIds, arguments_text, sendable_name

# Thinking counts toward this, so it is far above the length of a chat reply.
MAX_OUTPUT_TOKENS = 16_000

CACHE_MARK = {"type": "ephemeral"}
# From a mark, the cache looks this far back for the end of an earlier request.
LOOKBACK_BLOCKS = 20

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
    _mark_distant_ends(messages)

    body: dict[str, Any] = {"model": model, "max_tokens": MAX_OUTPUT_TOKENS, "messages": messages}
    body["cache_control"] = CACHE_MARK
    if prompt.system.strip():
        # With a mark of its own, all of an agent's conversations share the tools and the system text.
        body["system"] = [{"type": "text", "text": prompt.system, "cache_control": CACHE_MARK}]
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
    reasoned = any(block["type"] not in ("text", "tool_use") for block in echo)
    return Answer("\n\n".join(texts), tuple(calls), echo if reasoned else None)


def read_usage(usage: dict[str, Any]) -> Usage:
    cached, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return Usage(usage["input_tokens"] + cached + written, cached, written, usage["output_tokens"])


def _mark_distant_ends(messages: list[dict[str, Any]]) -> None:
    """Marks where the last request ended, and the customer's message before, if the cache would not look that far.

    The match ends at that message when the turn that answered it comes back without its thinking.
    """
    earlier = range(len(messages) - 3, -1, -2)
    spoken = [index for index in earlier if any(block["type"] == "text" for block in messages[index]["content"])]
    for index in {*earlier[:1], *spoken[:1]}:
        if sum(len(message["content"]) for message in messages[index + 1 :]) >= LOOKBACK_BLOCKS:
            messages[index]["content"][-1]["cache_control"] = CACHE_MARK


def _blocks(entry: Entry) -> list[dict[str, Any]]:
    if isinstance(entry, CustomerText):
        sources = [{"type": "base64", "media_type": "image/jpeg", "data": photo.base64} for photo in entry.photos]
        return [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": entry.text}]
    if isinstance(entry, Note):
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
