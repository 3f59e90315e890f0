"""The far side of the three model APIs: what each refuses, and how each words an answer."""

import hashlib
import json
import re
import uuid

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
ANTHROPIC_PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class Refused(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Refused(message)


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def parsed(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def subschemas(schema):
    if not isinstance(schema, dict):
        return
    yield schema
    children = [schema.get(keyword) for keyword in ("items", "additionalProperties", "not")]
    for keyword in ("properties", "$defs", "definitions"):
        children += schema.get(keyword, {}).values()
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        children += schema.get(keyword, [])
    for child in children:
        yield from subschemas(child)


def inspect_tools(request, tools, schema_key, refused_at_root=("anyOf", "oneOf", "allOf", "enum", "const", "not")):
    require(request.json.get("model"), "model is required")
    require(request.json.get("tools") != [], "tools may not be empty")
    require(tools or "tool_choice" not in request.json, "tool_choice needs tools")
    require(len(tools) <= 128, "at most 128 tools")
    request.function_names = [tool["name"] for tool in tools]
    request.calls_allowed = request.json.get("tool_choice") not in ("none", {"type": "none"})
    require(len(set(request.function_names)) == len(tools), "tool names must be unique")
    for tool in tools:
        schema = tool[schema_key]
        require(NAME.fullmatch(tool["name"]), f"invalid tool name {tool['name']}")
        require(schema.get("type") == "object", "the schema's root must be an object")
        require(not set(schema) & set(refused_at_root), "keyword not allowed at the schema's root")
        for part in subschemas(schema):
            kinds = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
            require("array" not in kinds or "items" in part, "array schema missing items")


class Pairing:
    """Every call has a well-formed id of its own, and one result before the conversation moves on."""

    def __init__(self, request):
        self.request = request
        self.seen = set()
        self.open = set()

    def call(self, call_id, name):
        require(NAME.fullmatch(call_id), f"invalid call id {call_id}")
        require(NAME.fullmatch(name), f"invalid function name {name}")
        require(call_id not in self.seen, f"repeated call id {call_id}")
        self.seen.add(call_id)
        self.open.add(call_id)

    def result(self, call_id, content):
        require(call_id in self.open, f"result {call_id} answers no call")
        self.open.remove(call_id)
        self.request.results.append(content)
        self.request.ends_with_result = True

    def customer(self, text):
        self.settled()
        self.request.customer_texts.append(text)
        self.request.ends_with_result = False

    def settled(self):
        require(not self.open, f"calls without a result: {sorted(self.open)}")


class ChatCompletions:
    """As strict as the local chat templates that need alternating roles and parse past arguments."""

    def inspect(self, request):
        inspect_tools(request, [tool["function"] for tool in request.json.get("tools", [])], "parameters")
        pairing, previous = Pairing(request), None
        for message in request.json["messages"]:
            role = message["role"]
            if role == "tool":
                require(message["content"], "empty tool message")
                pairing.result(message["tool_call_id"], message["content"])
            elif role == "assistant":
                pairing.settled()
                require(previous in ("user", "tool"), "roles must alternate")
                require(message.get("content") or message.get("tool_calls"), "empty assistant message")
                require(message.get("tool_calls") != [], "tool_calls may not be empty")
                for call in message.get("tool_calls", []):
                    pairing.call(call["id"], call["function"]["name"])
                    require(isinstance(parsed(call["function"]["arguments"]), dict), "arguments are not an object")
            elif role == "user":
                require(previous in (None, "system", "assistant"), "roles must alternate")
                require(message["content"].strip(), "empty user message")
                pairing.customer(message["content"])
            else:
                require(role == "system" and previous is None and message["content"], "misplaced or empty system text")
                request.system = message["content"]
            previous = role
        pairing.settled()
        require(previous in ("user", "tool"), "the last message must be the user's or a tool's")

    def answer(self, request, text, calls):
        message = {"role": "assistant", "content": text or None, "refusal": None}
        if calls:
            message["tool_calls"] = [
                {"id": new_id("call"), "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
                for name, arguments in calls
            ]
        return {
            "id": new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 0,
            "model": request.json["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }


class Responses:
    def inspect(self, request):
        inspect_tools(request, request.json.get("tools", []), "parameters")
        request.system = request.json.get("instructions", "")
        require(request.json["input"], "input is required")
        pairing, reasoned = Pairing(request), False
        for item in request.json["input"]:
            kind = item.get("type", "message")
            if kind == "reasoning":
                require(item.get("encrypted_content"), "reasoning item not found: items are not stored")
                reasoned = True
            elif kind == "function_call":
                require(reasoned or "id" not in item, "function_call sent without its reasoning item")
                require(isinstance(item["arguments"], str), "arguments must be a string")
                pairing.call(item["call_id"], item["name"])
            elif kind == "function_call_output":
                pairing.result(item["call_id"], item["output"])
                reasoned = False
            elif item["role"] == "user":
                pairing.customer(item["content"])
        pairing.settled()

    def answer(self, request, text, calls):
        output = [{"type": "reasoning", "id": new_id("rs"), "summary": [], "encrypted_content": new_id("sealed")}]
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(
                {"type": "message", "id": new_id("msg"), "role": "assistant", "status": "completed", "content": content}
            )
        output += [
            {
                "type": "function_call",
                "id": new_id("fc"),
                "call_id": new_id("call"),
                "name": name,
                "arguments": as_text(arguments),
                "status": "completed",
            }
            for name, arguments in calls
        ]
        return {
            "id": new_id("resp"),
            "object": "response",
            "created_at": 0,
            "model": request.json["model"],
            "status": "completed",
            "error": None,
            "output": output,
        }


class Messages:
    def inspect(self, request):
        body = request.json
        tools = body.get("tools", [])
        inspect_tools(request, tools, "input_schema", refused_at_root=("anyOf", "oneOf", "allOf"))
        for tool in tools:
            for name in tool["input_schema"].get("properties", {}):
                require(ANTHROPIC_PROPERTY.fullmatch(name), f"invalid property name {name}")
        require(body["max_tokens"] > 0, "max_tokens must be positive")
        require(not {"temperature", "top_p", "top_k"} & set(body), "sampling parameters are not supported")
        require(body.get("system", "unset").strip(), "system text must not be blank")
        request.system = body.get("system", "")
        messages = body["messages"]
        require(messages[0]["role"] == messages[-1]["role"] == "user", "start and end with a user message")

        pairing = Pairing(request)
        for position, message in enumerate(messages):
            blocks = message["content"]
            require(blocks, "messages must have content")
            if message["role"] == "assistant":
                pairing.settled()
            for block in [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks:
                if block["type"] == "text":
                    require(block["text"].strip(), "text content blocks must be non-empty")
                    if message["role"] == "user":
                        pairing.customer(block["text"])
                elif block["type"] == "tool_use":
                    require(tools, "tool_use blocks need tools")
                    require(isinstance(block["input"], dict), "tool_use.input must be an object")
                    pairing.call(block["id"], block["name"])
                elif block["type"] == "tool_result":
                    require(block["content"] or not block.get("is_error"), "an error result must have content")
                    pairing.result(block["tool_use_id"], block["content"])
                elif block["type"] == "thinking":
                    require(block["signature"] == self.signature(body, position), "what preceded thinking has changed")
            if message["role"] == "user":
                pairing.settled()

    def signature(self, body, position):
        before = [body.get("system"), body.get("tools"), body["messages"][:position]]
        return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()

    def answer(self, request, text, calls):
        signature = self.signature(request.json, len(request.json["messages"]))
        content = [{"type": "thinking", "thinking": "", "signature": signature}]
        if text:
            content.append({"type": "text", "text": text})
        content += [
            {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": parsed(as_text(arguments))}
            for name, arguments in calls
        ]
        return {
            "id": new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.json["model"],
            "content": content,
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }


FORMATS = {
    "/openai/v1/responses": Responses(),
    "/anthropic/v1/messages": Messages(),
    "/compatible/v1/chat/completions": ChatCompletions(),
}
