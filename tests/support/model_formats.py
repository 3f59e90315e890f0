"""The far side of the three model APIs: what each refuses, and how each words an answer.

A Chat Completions model behaves as DeepSeek, Gemini, Mistral or Ollama does when its name starts with that word.
"""

import base64
import hashlib
import json
import re
import uuid
from typing import NamedTuple

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
ANTHROPIC_PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
NOTE = re.compile(r"\[System note: (.*)\]", re.DOTALL)
SENT_AT = re.compile(r"\[([^\]\n]*\d:\d\d[^\]\n]*)\] ")
CACHE_FIELDS = ("cache_control", "prompt_cache_breakpoint")
CHARACTERS_PER_TOKEN = 4
MIN_CACHED_TOKENS = 1024
LOOKBACK_PIECES = 20
OLLAMA_CONTEXT_TOKENS = 4096


class Tokens(NamedTuple):
    input: int
    cached: int
    written: int
    output: int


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


def without_marks(value):
    if isinstance(value, list):
        return [without_marks(each) for each in value]
    if isinstance(value, dict):
        return {name: without_marks(each) for name, each in value.items() if name not in CACHE_FIELDS}
    return value


def add_piece(request, value, marked=False):
    """The prompt is read in pieces, in the provider's order. The cache is written at the end of a marked one."""
    if marked:
        request.marks.append(len(request.pieces))
    request.pieces.append(json.dumps(without_marks(value) if marked else value, ensure_ascii=False))


def count_tokens(request, cache, output_text):
    """Reads and writes `cache`, a set of the beginnings of earlier prompts."""
    digest, size, ends = hashlib.sha256(f"{request.path} {request.json['model']}".encode()), 0, []
    for piece in request.pieces:
        digest.update(piece.encode())
        size += len(piece)
        ends.append((digest.digest(), size // CHARACTERS_PER_TOKEN))
    in_reach = [end for mark in request.marks for end in ends[max(mark + 1 - LOOKBACK_PIECES, 0) : mark + 1]]
    cached = max((tokens for beginning, tokens in in_reach if beginning in cache), default=0)
    stored = dict(ends[mark] for mark in request.marks if ends[mark][1] >= MIN_CACHED_TOKENS)
    cache.update(stored)
    written = max(stored.values(), default=cached) - cached
    return Tokens(ends[-1][1], cached, written, 1 + len(output_text) // CHARACTERS_PER_TOKEN)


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
        # Chat Completions gets neighbouring texts and notes in one message.
        for part in re.split(r"\n\n(?=\[)|(?<=\])\n\n", text):
            if note := NOTE.fullmatch(part):
                self.request.notes.append(note[1])
                continue
            if sent_at := SENT_AT.match(part):
                self.request.sent_at.append(sent_at[1])
            self.request.customer_texts.append(part[sent_at.end() :] if sent_at else part)
            self.request.ends_with_result = False

    def photo(self, data_url):
        start, _comma, data = data_url.partition(",")
        content = base64.b64decode(data, validate=True)
        require(start == "data:image/jpeg;base64" and content.startswith(b"\xff\xd8"), "image does not match its type")
        self.request.photos.append(content)

    def settled(self):
        require(not self.open, f"calls without a result: {sorted(self.open)}")


class ChatCompletions:
    """As strict as the local chat templates that need alternating roles and parse past arguments."""

    def inspect(self, request):
        inspect_tools(request, [tool["function"] for tool in request.json.get("tools", [])], "parameters")
        require(not any("cache" in name for name in request.json), "unknown field about the cache")
        pairing, previous = Pairing(request), None
        add_piece(request, request.json.get("tools"))
        for message in request.json["messages"]:
            add_piece(request, message)
            request.marks.append(len(request.pieces) - 1)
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
                self.inspect_dialect(request.json["model"], message)
            elif role == "user":
                require(previous in (None, "system", "assistant"), "roles must alternate")
                content = message["content"]
                for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                    if part["type"] == "image_url":
                        pairing.photo(part["image_url"]["url"])
                    else:
                        require(part["type"] == "text" and part["text"].strip(), "empty user message")
                        pairing.customer(part["text"])
            else:
                require(role == "system" and previous is None and message["content"], "misplaced or empty system text")
                request.system = message["content"]
            previous = role
        pairing.settled()
        require(previous in ("user", "tool"), "the last message must be the user's or a tool's")

    def inspect_dialect(self, model, message):
        calls = message.get("tool_calls", [])
        if model.startswith("deepseek"):
            require("reasoning_content" in message, "the reasoning_content must be passed back")
        else:
            require("reasoning_content" not in message, "property 'reasoning_content' is unsupported")
        if model.startswith("gemini") and calls:
            signature = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature", "")
            is_valid = signature.startswith(model) or signature == "skip_thought_signature_validator"
            require(is_valid, "function call is missing a thought_signature")
        if model.startswith("mistral"):
            require(all(re.fullmatch("[A-Za-z0-9]{9}", call["id"]) for call in calls), "ids are 9 letters and digits")

    def answer(self, request, text, calls):
        model, tokens = request.json["model"], request.tokens
        message = {"role": "assistant", "content": text or None, "refusal": None}
        if calls:
            message["tool_calls"] = [
                {"id": new_id("call"), "type": "function", "function": {"name": name, "arguments": as_text(arguments)}}
                for name, arguments in calls
            ]
        if model.startswith("deepseek"):
            message["reasoning_content"] = new_id("pienso") if calls else ""
        if model.startswith("gemini") and calls:
            message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": new_id(model)}}
        is_ollama = model.startswith("ollama")
        read = tokens.input if tokens.input <= OLLAMA_CONTEXT_TOKENS or not is_ollama else OLLAMA_CONTEXT_TOKENS - 300
        return {
            "id": new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "system_fingerprint": "fp_ollama" if is_ollama else None,
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {
                "prompt_tokens": read,
                "prompt_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.written},
                "completion_tokens": tokens.output,
                "total_tokens": read + tokens.output,
            },
        }


class Responses:
    def inspect(self, request):
        inspect_tools(request, request.json.get("tools", []), "parameters")
        model, items = request.json["model"], request.json["input"]
        require(items, "input is required")
        pairing, reasoned = Pairing(request), False
        add_piece(request, request.json.get("tools"))
        for item in items:
            kind, content = item.get("type", "message"), item.get("content")
            marked = isinstance(content, list) and "prompt_cache_breakpoint" in content[-1]
            require(not marked or re.match(r"gpt-(5\.[6-9]|[6-9])", model), "prompt_cache_breakpoint is not supported")
            require(item.get("phase") in (None, "commentary", "final_answer"), "invalid phase")
            add_piece(request, item, marked or item is items[-1])
            if kind == "reasoning":
                require(item.get("encrypted_content"), "reasoning item not found: items are not stored")
                require(item["encrypted_content"].startswith(model), "the encrypted content could not be verified")
                reasoned = True
            elif kind == "function_call":
                require(reasoned or "id" not in item, "function_call sent without its reasoning item")
                require(isinstance(item["arguments"], str), "arguments must be a string")
                pairing.call(item["call_id"], item["name"])
            elif kind == "function_call_output":
                pairing.result(item["call_id"], item["output"])
                reasoned = False
            elif item["role"] == "developer" and item is items[0] and not NOTE.fullmatch(str(content)):
                request.system = content if isinstance(content, str) else content[0]["text"]
            elif item["role"] == "user" and isinstance(content, list):
                for part in content:
                    if part["type"] == "input_image":
                        require(part["detail"] in ("auto", "low", "high"), "invalid detail")
                        pairing.photo(part["image_url"])
                    else:
                        require(part["type"] == "input_text", "invalid content type")
                        pairing.customer(part["text"])
            elif item["role"] in ("user", "developer"):
                pairing.customer(content)
        if "instructions" in request.json:
            request.system = request.json["instructions"]
            add_piece(request, request.system)
        pairing.settled()

    def answer(self, request, text, calls):
        model, tokens = request.json["model"], request.tokens
        output = [{"type": "reasoning", "id": new_id("rs"), "summary": [], "encrypted_content": new_id(model)}]
        if text:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            output.append(
                {"type": "message", "id": new_id("msg"), "role": "assistant", "status": "completed", "content": content}
                | {"phase": "commentary" if calls else "final_answer"}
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
            "usage": {
                "input_tokens": tokens.input,
                "input_tokens_details": {"cached_tokens": tokens.cached, "cache_write_tokens": tokens.written},
                "output_tokens": tokens.output,
            },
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
        needs_workspace = "unscoped" in request.headers.get("Authorization", request.headers.get("X-Api-Key", ""))
        require(not needs_workspace or request.headers["anthropic-workspace-id"], "anthropic-workspace-id is required")
        add_piece(request, tools)
        for block in self.blocks(body.get("system", [])):
            require(block["text"].strip(), "system text must not be blank")
            request.system += block["text"]
            add_piece(request, block, "cache_control" in block)
        add_piece(request, body.get("tool_choice"))
        messages = body["messages"]
        require(messages[0]["role"] == messages[-1]["role"] == "user", "start and end with a user message")

        pairing = Pairing(request)
        for position, message in enumerate(messages):
            blocks = message["content"]
            require(blocks, "messages must have content")
            if message["role"] == "assistant":
                pairing.settled()
            for block in self.blocks(blocks):
                add_piece(request, block, "cache_control" in block)
                if block["type"] == "text":
                    require(block["text"].strip(), "text content blocks must be non-empty")
                    if message["role"] == "user":
                        pairing.customer(block["text"])
                elif block["type"] == "image":
                    pairing.photo("data:{media_type};{type},{data}".format_map(block["source"]))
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
        if "cache_control" in body:
            request.marks.append(len(request.pieces) - 1)
        require(len(request.marks) <= 4, "at most 4 blocks with cache_control")

    def blocks(self, content):
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    def signature(self, body, position):
        before = without_marks([body["model"], body.get("system"), body.get("tools"), body["messages"][:position]])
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
            "usage": {
                "input_tokens": request.tokens.input - request.tokens.cached - request.tokens.written,
                "cache_read_input_tokens": request.tokens.cached,
                "cache_creation_input_tokens": request.tokens.written,
                "output_tokens": request.tokens.output,
            },
        }


FORMATS = {
    "/openai/v1/responses": Responses(),
    "/anthropic/v1/messages": Messages(),
    "/compatible/v1/chat/completions": ChatCompletions(),
}
