"""What Claude Code's events mean."""

import json
import re

from msgspec import convert

from copair.agents.claude.rules import READ_TOOLS
from copair.agents.claude.shapes import Limit, Message, Result, Start
from copair.agents.claude.startup import confirm_start
from copair.agents.mcp import OWN_SERVER
from copair.agents.turn import SANDBOX_DENIAL, Json, Retry, ThreadLost, Transcript, Turn, Usage
from copair.base.errors import ErrorKind, Failure

_ERROR_KINDS: dict[str, ErrorKind] = {
    "authentication_failed": "signed_out",
    "rate_limit": "usage_limit",
    "billing_error": "usage_limit",
    "prompt_too_long": "too_long",
    "blocking_limit": "too_long",
}


def read_event(event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
    match event.get("type"), event.get("subtype"):
        case "system", "init":
            _read_start(convert(event, Start), turn, transcript)
        case "system", "api_retry":
            return _retry(event)
        case "rate_limit_event", _:
            _read_limit(convert(event.get("rate_limit_info"), Limit), transcript)
        case "assistant", _:
            _read_message(convert(event, Message), turn, transcript)
        case "user", _:
            _read_tool_results(convert(event, Message), turn, transcript)
        case "result", _:
            _read_result(convert(event, Result), turn, transcript)
        case _:
            return False
    return True


def read_stderr(text: str, turn: Turn) -> Failure | None:
    return None


def _read_start(start: Start, turn: Turn, transcript: Transcript) -> None:
    transcript.thread_id, transcript.model = start.session_id, start.model
    transcript.activity, transcript.finished = "thinking", False
    confirm_start(start, turn, transcript.tools)
    if start.key_source != "none":
        transcript.api_key_billed = True


def _retry(event: Json) -> Retry:
    status = event.get("error_status")
    if status is None:
        return Retry("offline", "the connection failed")
    rejected = event.get("error") == "authentication_failed"
    return Retry("signed_out" if rejected else "other", f"HTTP {status}, {event.get('error')}")


def _read_limit(limit: Limit, transcript: Transcript) -> None:
    transcript.api_key_billed = bool(transcript.api_key_billed)  # only a subscription reports its limits
    if limit.status == "rejected":
        transcript.failure = Failure("usage_limit", "the usage limit is reached", limit.resets_at)


def _read_message(message: Message, turn: Turn, transcript: Transcript) -> None:
    if message.error:
        said = " ".join(block.text for block in message.blocks)
        resets_at = transcript.failure.resets_at if transcript.failure else None
        transcript.failure = Failure(_ERROR_KINDS.get(message.error, "agent_error"), said, resets_at)
        return
    transcript.model_spoke = True
    for block in message.blocks:
        if block.type == "tool_use":
            transcript.running[block.id] = _described(block.name, block.input)
            _read_tool_use(block.name, block.input, turn, transcript)


def _read_tool_use(tool: str, arguments: object, turn: Turn, transcript: Transcript) -> None:
    match tool, arguments:
        case "StructuredOutput", _:
            transcript.activity = "answering"
            if not transcript.finished:
                transcript.answer = json.dumps(arguments)  # kept in case every attempt is rejected
        case "Read", {"file_path": str(name)}:
            transcript.activity = f"reading {turn.fence.shown(name)}"
        case _:
            transcript.activity = _described(tool, arguments)


def _read_tool_results(message: Message, turn: Turn, transcript: Transcript) -> None:
    for block in message.blocks:
        call = transcript.running.pop(block.tool_use_id, None)
        if call and block.is_error and re.search(f"{SANDBOX_DENIAL}|No such tool", str(block.content)):
            transcript.refused.append(call)
        tool, _, subject = (call or "").partition(" ")
        if tool in READ_TOOLS:
            transcript.note_read(turn.fence, [subject] if tool == "Read" else [], failed=bool(block.is_error))
        if call and call.startswith(("WebSearch ", "WebFetch ")) and not block.is_error:
            # A gateway may answer the search from the model's memory, and then none is counted.
            details = message.tool_use_result
            transcript.searched |= not (isinstance(details, dict) and details.get("searchCount") == 0)


def _described(tool: str, arguments: object) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    subject = next((given[key] for key in ("command", "pattern", "file_path", "url", "query") if key in given), "")
    return str(subject) if tool in ("Bash", f"mcp__{OWN_SERVER}__run") else f"{tool} {subject}"


def _read_result(result: Result, turn: Turn, transcript: Transcript) -> None:
    transcript.finished = True
    transcript.total_usage = _usage(result)
    transcript.refused += [_described(one.tool_name, one.tool_input) for one in result.permission_denials or []]
    errors = " ".join(map(str, result.errors or []))
    if result.subtype == "error_max_structured_output_retries":
        transcript.failure = None  # the caller finds what is wrong with the last attempt
    elif result.subtype == "success" and not result.is_error:
        structured = result.structured_output
        transcript.answer = (result.result or "") if structured is None else json.dumps(structured)
        transcript.failure = None
    elif turn.thread and "No conversation found" in errors:
        transcript.failure = ThreadLost("Claude Code", turn.thread.id)
    elif transcript.failure is None or result.terminal_reason in _ERROR_KINDS:
        kind = _ERROR_KINDS.get(result.terminal_reason or "", "agent_error")
        transcript.failure = Failure(kind, errors or result.result or result.subtype)


def _usage(result: Result) -> Usage | None:
    if not result.models:
        return None
    models = result.models.values()
    cached = sum(model.cache_read_input_tokens or 0 for model in models)
    uncached = sum((model.input_tokens or 0) + (model.cache_creation_input_tokens or 0) for model in models)
    return Usage(cached + uncached, cached, sum(model.output_tokens or 0 for model in models), result.total_cost_usd)
