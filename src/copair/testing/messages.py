"""Anthropic's Messages API, as far as Claude Code uses it."""

import json
import uuid
from collections.abc import Iterable, Iterator
from itertools import takewhile

from copair.testing.script import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Call,
    Event,
    Json,
    Output,
    Reply,
    Request,
    Say,
    Searching,
    Shell,
    strings_in,
)


def read_request(body: Json, headers: dict[str, str]) -> Request:
    tools = {tool["name"]: tool for tool in body.get("tools", [])}
    blocks = [block for message in body["messages"] if message["role"] == "user" for block in _blocks(message)]
    blocks = [block for block in blocks if not block.get("text", "").startswith("<system-reminder>")]
    results = [block for block in blocks if block["type"] == "tool_result"]
    return Request(
        agent="claude",
        body=body,
        headers=headers,
        effort=body.get("output_config", {}).get("effort"),
        tools=list(tools),
        schema=tools.get("StructuredOutput", {}).get("input_schema"),
        prompts=[block["text"] for block in blocks if block["type"] == "text"],
        calls_this_turn=len(list(takewhile(lambda block: block["type"] == "tool_result", reversed(blocks)))),
        tool_results=["\n".join(strings_in(result.get("content"))) for result in results],
    )


def is_search(request: Request) -> bool:
    """Tell whether this is the separate request in which Claude Code runs a web search. Scripts never see those."""
    return request.agent == "claude" and request.tools == ["web_search"]


def events(output: Output, request: Request, input_tokens: int = INPUT_TOKENS) -> Iterator[Event]:
    usage = {"input_tokens": input_tokens, "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": request.model, "content": []}
    yield "message_start", {"message": {**message, "usage": usage}}
    if isinstance(output, Searching):
        has_searched = request.calls_this_turn > 0
        output = output.answer if has_searched else Call("WebSearch", {"query": "the question"})
    if isinstance(output, Shell):
        tool = "mcp__copair__run" if "mcp__copair__run" in request.tools else "Bash"
        output = Call(tool, {"command": output.command, **output.options})
    block, delta = _content(output)
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    stop_reason = "end_turn" if isinstance(output, Say) else "tool_use"
    yield "message_delta", {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield "message_stop", {}


def whole_message(answer: Iterable[Event]) -> Json:
    """Return the message that the events of one answer add up to."""
    parts = dict(answer)
    block, delta = parts["content_block_start"]["content_block"], parts["content_block_delta"]["delta"]
    if block["type"] == "text":
        block["text"] = delta["text"]
    else:
        block["input"] = json.loads(delta["partial_json"])
    message, ending = parts["message_start"]["message"], parts["message_delta"]
    return {**message, **ending["delta"], "content": [block], "usage": message["usage"] | ending["usage"]}


def search_events(request: Request, works: bool) -> Iterator[Event]:
    """Answer Claude Code's request for a web search, with one result or with the service's error."""
    start, *_, ending, stop = events(Say(""), request)
    call, arguments = _content(Call("web_search", {"query": "the question"}))
    found: object = [{"type": "web_search_result", "title": "A result", "url": "https://example.invalid/"}]
    if not works:
        found = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    result = {"type": "web_search_tool_result", "tool_use_id": call["id"], "content": found}
    yield start
    yield "content_block_start", {"index": 0, "content_block": {**call, "type": "server_tool_use"}}
    yield "content_block_delta", {"index": 0, "delta": arguments}
    yield "content_block_stop", {"index": 0}
    yield "content_block_start", {"index": 1, "content_block": result}
    yield "content_block_stop", {"index": 1}
    yield from (ending, stop)


def _content(output: Say | Reply | Call) -> tuple[Json, Json]:
    match output:
        case Say(text):
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case Reply(value):
            return _content(Call("StructuredOutput", value))
        case Call(tool, arguments):
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": tool, "input": {}}
            return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return list(content)


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"
