"""OpenAI's Responses API, as far as Codex uses it."""

import json
import uuid
from collections.abc import Iterator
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

_OWN_TOOLS = "mcp__copair"


def read_request(body: Json, headers: dict[str, str]) -> Request:
    items = body["input"]
    tools = _declared_tools(body)
    since_last_prompt = takewhile(lambda item: item.get("role") != "user", reversed(items))
    return Request(
        agent="codex",
        body=body,
        headers=headers,
        effort=(body.get("reasoning") or {}).get("effort"),
        tools=[inner.get("name", inner["type"]) for tool in tools for inner in tool.get("tools", [tool])],
        schema=(body.get("text") or {}).get("format", {}).get("schema"),
        prompts=["\n".join(strings_in(item["content"])) for item in items if item.get("role") == "user"],
        calls_this_turn=len([item for item in since_last_prompt if "output" in item]),
        tool_results=["\n".join(strings_in(item["output"])) for item in items if "output" in item],
    )


def _declared_tools(body: Json) -> list[Json]:
    """Return the tools on offer. Newer models get them inside the input, where a later message can take some back."""
    tools: list[Json] = []
    for holder in (body, *body["input"]):
        tools += holder.get("tools") or []
        if holder.get("role") != "developer":
            continue
        text = "\n".join(strings_in(holder.get("content")))
        if "namespaces are no longer available" in text:
            tools = [tool for tool in tools if f"- {tool.get('name')}" not in text.split("\n")]
    return tools


def events(output: Output, request: Request, input_tokens: int = INPUT_TOKENS) -> Iterator[Event]:
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield "response.created", {"response": response}
    if isinstance(output, Searching):
        search = {
            "type": "web_search_call",
            "id": "ws",
            "status": "completed",
            "action": {"type": "search", "query": "q"},
        }
        yield "response.output_item.done", {"item": search}
        output = output.answer
    if isinstance(output, Shell) and "run" in request.tools:
        output = Call(f"{_OWN_TOOLS}__run", {"command": output.command, **output.options})
    yield "response.output_item.done", {"item": _item(output, code_mode="exec" in request.tools)}
    usage = {"input_tokens": input_tokens, "output_tokens": OUTPUT_TOKENS, "total_tokens": input_tokens + OUTPUT_TOKENS}
    yield "response.completed", {"response": {**response, "usage": usage}}


def _item(output: Say | Reply | Shell | Call, code_mode: bool) -> Json:
    call_id = f"call_{uuid.uuid4().hex}"
    match output:
        case Say(text):
            return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        case Reply(value):
            return _item(Say(json.dumps(value)), code_mode)
        case Shell(command, options):
            return _item(Call("exec_command", {"cmd": command, **options}), code_mode)
        case Call(tool, arguments) if tool.startswith(_OWN_TOOLS):
            call = {"type": "function_call", "call_id": call_id, "arguments": json.dumps(arguments)}
            return {**call, "namespace": _OWN_TOOLS, "name": tool.removeprefix(f"{_OWN_TOOLS}__")}
        case Call(tool, arguments):
            if code_mode:
                # These models have one tool, which runs JavaScript that calls the others.
                tool, arguments = "exec", f"text(await tools.{tool}({json.dumps(arguments)}))"
            if isinstance(arguments, str):
                return {"type": "custom_tool_call", "call_id": call_id, "name": tool, "input": arguments}
            return {"type": "function_call", "call_id": call_id, "name": tool, "arguments": json.dumps(arguments)}
