"""The Chat Completions format, as local servers and gateways speak it."""

import json
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from workspaces.text import is_storable, storable

from .errors import AttemptFailed, failure_inside_answer
from .protocol import Answer, CustomerText, FunctionCall, Note, Prompt, Usage
from .repair import CallIds, arguments_text

NO_REPLY = "(No reply reached the customer.)"
# Servers without a reasoning parser leave the model's private notes in the text.
INLINE_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)
MAX_KEPT_CHARACTERS = 16_000
# What Google documents for a call that Gemini did not make, or whose signature is lost.
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
USUAL_CONTEXT_SIZES = [2**power for power in range(11, 18)]

Content = str | list[dict[str, Any]]


def build_request(model: str, prompt: Prompt) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "messages": _messages(prompt)}
    _fill_missing_reasoning(model.lower(), [each for each in body["messages"] if each["role"] == "assistant"])
    if prompt.functions:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": spec.name, "description": spec.description, "parameters": spec.parameters},
            }
            for spec in prompt.functions
        ]
        if not prompt.allow_calls:
            body["tool_choice"] = "none"
    return body


def read_answer(body: dict[str, Any], ids: CallIds) -> Answer:
    choice = body["choices"][0]
    if choice.get("error"):
        raise failure_inside_answer(choice["error"])
    message, ending = choice["message"], choice.get("finish_reason")
    if ending == "content_filter" or message.get("refusal"):
        raise AttemptFailed("refusal")
    if ending in ("error", "insufficient_system_resource"):
        raise AttemptFailed("unavailable", transient=True)
    if ending in ("length", "model_length"):
        raise AttemptFailed("cut_off")

    raw_calls = message.get("tool_calls") or ()
    calls = tuple(
        FunctionCall(
            ids.claim(raw.get("id")), raw["function"]["name"], arguments_text(raw["function"].get("arguments"))
        )
        for raw in raw_calls
    )
    # Unknown fields go back too, since servers put their reasoning and its signatures there.
    fields = _other_fields(message, "role", "content", "tool_calls")
    if isinstance(message.get("reasoning_content"), str):
        fields["reasoning_content"] = message["reasoning_content"]
    echo = {"message": fields, "calls": [_other_fields(raw, "id", "type", "function", "index") for raw in raw_calls]}
    return Answer(_text(message.get("content")), calls, echo, kept=_kept(echo))


def read_usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    # Some servers count reasoning only in the total.
    output = max(usage["completion_tokens"], (usage.get("total_tokens") or 0) - usage["prompt_tokens"])
    return Usage(usage["prompt_tokens"], cached, details.get("cache_write_tokens") or 0, output)


def prompt_was_cut(request: dict[str, Any], body: dict[str, Any]) -> bool:
    """Ollama cuts a prompt that does not fit and answers 200. The only sign is fewer tokens read than words sent."""
    read = body["usage"].get("prompt_tokens") if isinstance(body.get("usage"), dict) else None
    if not isinstance(read, int) or read <= 0:
        return False
    # Other servers are not doubted, as some count badly. Behind a gateway, Ollama shows by a count that fills it.
    if body.get("system_fingerprint") != "fp_ollama" and all(abs(read - size) > 8 for size in USUAL_CONTEXT_SIZES):
        return False
    return read < sum(len(re.findall(r"\w+", _text(message["content"]))) for message in request["messages"])


def _other_fields(value: dict[str, Any], *known: str) -> dict[str, Any]:
    return {name: content for name, content in value.items() if content and name not in known}


def _kept(echo: dict[str, Any]) -> dict[str, Any]:
    """DeepSeek wants its reasoning back in every later request, and Gemini the signatures on its calls."""
    kept: dict[str, Any] = {}
    if isinstance(reasoning := echo["message"].get("reasoning_content"), str):
        kept["message"] = {"reasoning_content": storable(reasoning[:MAX_KEPT_CHARACTERS])}
    signatures = [_signature(call.get("extra_content")) for call in echo["calls"]]
    if any(signatures) and len(json.dumps(signatures)) <= MAX_KEPT_CHARACTERS:
        kept["calls"] = signatures
    return kept


def _signature(extra_content: Any) -> dict[str, Any]:
    match extra_content:
        case {"google": {"thought_signature": str(signature)}} if is_storable(signature):
            return {"extra_content": {"google": {"thought_signature": signature}}}
    return {}


def _fill_missing_reasoning(model: str, answers: list[dict[str, Any]]) -> None:
    """These models refuse an answer without its reasoning, even one that another model gave."""
    if "deepseek" in model or any("reasoning_content" in answer for answer in answers):
        for answer in answers:
            answer.setdefault("reasoning_content", "")
    if "gemini" in model:
        for answer in answers:
            for first_call in answer.get("tool_calls", [])[:1]:
                first_call.setdefault("extra_content", NO_SIGNATURE)


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    """Many chat templates fail unless the customer and the assistant take turns."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": prompt.system}] if prompt.system.strip() else []
    for entry in prompt.entries:
        previous = messages[-1]["role"] if messages else None
        if isinstance(entry, CustomerText | Note):
            if previous == "user":
                messages[-1]["content"] = _joined(messages[-1]["content"], _user_content(entry))
                continue
            if previous == "tool":
                messages.append({"role": "assistant", "content": NO_REPLY})
            messages.append({"role": "user", "content": _user_content(entry)})
        elif isinstance(entry, Answer):
            message = _assistant_message(entry)
            if previous == "assistant":
                earlier = _text(messages.pop()["content"])
                message = message | {"content": f"{earlier}\n\n{entry.text}".strip()}
            messages.append(message)
        else:
            messages.append({"role": "tool", "tool_call_id": entry.call_id, "content": entry.content})
    return messages


def _user_content(entry: CustomerText | Note) -> Content:
    """Plain text unless it has a photo, since some servers take nothing else."""
    if isinstance(entry, Note) or not entry.photos:
        return entry.text
    photos = [{"type": "image_url", "image_url": {"url": photo.data_url}} for photo in entry.photos]
    return [*photos, *_parts(entry.text)]


def _joined(first: Content, second: Content) -> Content:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [*_parts(first), *_parts(second)]


def _parts(content: Content) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _assistant_message(answer: Answer) -> dict[str, Any]:
    extras = answer.echo or answer.kept
    message: dict[str, Any] = {"role": "assistant", "content": answer.text or None}
    if answer.calls:
        call_fields: Iterator[dict[str, Any]] = chain(extras.get("calls", ()), repeat({}))
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}} | fields
            for call, fields in zip(answer.calls, call_fields, strict=False)
        ]
    return message | extras.get("message", {})


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return INLINE_REASONING.sub("", content or "")
