"""The Chat Completions format, as local servers and gateways speak it."""

import re
from typing import Any

from .errors import AttemptFailed, failure_inside_answer
from .protocol import Answer, CustomerText, FunctionCall, Prompt
from .repair import CallIds, arguments_text, sendable_arguments, sendable_name

NO_REPLY = "(No reply reached the customer.)"
# Servers without a reasoning parser leave the model's private notes in the text.
INLINE_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


def build_request(model: str, prompt: Prompt) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "messages": _messages(prompt)}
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
    if ending in ("length", "model_length", "error"):
        raise AttemptFailed("cut_off")

    calls, echoed_calls = [], []
    for raw in message.get("tool_calls") or ():
        function = raw["function"]
        call = FunctionCall(ids.claim(raw.get("id")), function["name"], arguments_text(function.get("arguments")))
        calls.append(call)
        echoed_calls.append(raw | _tool_call(call.id, sendable_name(call.name), sendable_arguments(call.arguments)))
    # Unknown fields go back too: Gemini refuses a call that has lost its thought signature.
    echo = {name: value for name, value in message.items() if value} | {"role": "assistant"}
    if calls:
        echo = {"content": None} | echo | {"tool_calls": echoed_calls}
    return Answer(_text(message.get("content")), tuple(calls), echo)


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    """Many chat templates fail unless the customer and the assistant take turns."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": prompt.system}] if prompt.system.strip() else []
    for entry in prompt.entries:
        previous = messages[-1]["role"] if messages else None
        if isinstance(entry, CustomerText):
            if previous == "user":
                messages[-1]["content"] += "\n\n" + entry.text
                continue
            if previous == "tool":
                messages.append({"role": "assistant", "content": NO_REPLY})
            messages.append({"role": "user", "content": entry.text})
        elif isinstance(entry, Answer):
            message = entry.echo or _assistant_message(entry)
            if previous == "assistant":
                earlier = _text(messages.pop()["content"])
                message = message | {"content": f"{earlier}\n\n{entry.text}".strip()}
            messages.append(message)
        else:
            messages.append({"role": "tool", "tool_call_id": entry.call_id, "content": entry.content})
    return messages


def _assistant_message(answer: Answer) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": answer.text or None}
    if answer.calls:
        message["tool_calls"] = [_tool_call(call.id, call.name, call.arguments) for call in answer.calls]
    return message


def _tool_call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return INLINE_REASONING.sub("", content or "")
