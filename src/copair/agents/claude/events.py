"""Reads the events of `claude -p --output-format stream-json` into a transcript."""

import json
import re
from http import HTTPStatus

from msgspec import convert

from copair.agents.claude.event_types import FallbackEvent, InitEvent, MessageEvent, RateLimit, ResultEvent
from copair.agents.claude.rules import READ_TOOLS, WEB_TOOLS
from copair.agents.claude.startup import confirm_start
from copair.agents.mcp import OWN_SERVER
from copair.agents.turn import SANDBOX_DENIAL, DeadEnd, Json, Retry, ThreadLost, Transcript, Turn, Usage
from copair.base.errors import ErrorKind, Failure

_ERROR_KINDS: dict[str, ErrorKind] = {
    "authentication_failed": "signed_out",
    "rate_limit": "unavailable",
    "overloaded": "unavailable",
    "server_error": "unavailable",
    "billing_error": "usage_limit",
    "prompt_too_long": "too_long",
    "blocking_limit": "too_long",
}
# These come under the same error codes as other failures do, so only their wording tells them apart.
_DEAD_END = r"(?i)usage credits required|start a new session"
_USAGE_LIMIT = r"(?i)hit your .*limit|API usage limits?|spend(ing)? (cap|limit)|out of (credits|extra usage)"
_SHELL_TOOLS = ("Bash", f"mcp__{OWN_SERVER}__run")
# The arguments that say what a tool call is about, best first.
_SUBJECT_ARGUMENTS = ("command", "pattern", "file_path", "url", "query")


def read_event(event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
    match event.get("type"), event.get("subtype"):
        case "system", "init":
            _read_start(convert(event, InitEvent), turn, transcript)
        case "system", "api_retry":
            return _retry(event)
        case "system", "model_fallback":
            transcript.model, transcript.fell_back = convert(event, FallbackEvent).fallback_model, True
        case "system", "thinking_tokens":
            transcript.activity = "thinking"
        case "rate_limit_event", _:
            _read_limit(convert(event.get("rate_limit_info"), RateLimit), transcript)
        case "assistant", _:
            _read_message(convert(event, MessageEvent), turn, transcript)
        case "user", _:
            _read_tool_results(convert(event, MessageEvent), turn, transcript)
        case "result", _:
            _read_result(convert(event, ResultEvent), turn, transcript)
        case _:
            return False
    return True


def read_stderr(text: str, turn: Turn) -> Failure | None:
    """Return None, since Claude Code reports its failures as events."""
    return None


def _read_start(start: InitEvent, turn: Turn, transcript: Transcript) -> None:
    transcript.thread_id, transcript.model = start.session_id, start.model
    transcript.activity, transcript.finished = "thinking", False
    confirm_start(start, turn, transcript.tools)
    if start.key_source != "none":
        transcript.api_key_billed = True


def _retry(event: Json) -> Retry:
    status = event.get("error_status")
    if status is None:
        return Retry("offline", "the connection failed")
    message = f"HTTP {status}, {event.get('error')}"
    if event.get("error") == "authentication_failed":
        return Retry("signed_out", message)
    return Retry("other", message)


def _read_limit(limit: RateLimit, transcript: Transcript) -> None:
    transcript.api_key_billed = bool(transcript.api_key_billed)  # only a subscription reports its limits
    if limit.is_using_overage:  # the limit is reached, and the turn goes on at a price
        transcript.billed_as = "paid extra usage"
    elif limit.status == "rejected":
        transcript.failure = Failure("usage_limit", "the usage limit is reached", limit.resets_at)


def _read_message(message: MessageEvent, turn: Turn, transcript: Transcript) -> None:
    if message.error:
        text = " ".join(block.text for block in message.blocks)
        transcript.failure = _failure(message.error, text, earlier=transcript.failure)
        return
    transcript.model_spoke = True
    for block in message.blocks:
        if block.type == "tool_use":
            transcript.running[block.id] = _described(block.name, block.input)
            _read_tool_use(block.name, block.input, turn, transcript)


def _failure(code: str, text: str, *, earlier: Failure | None) -> Failure:
    """Return the failure that an error message reports. A subscription's limit is announced by an earlier event."""
    if re.search(_DEAD_END, text):
        return DeadEnd("Claude Code", text)
    if code == "rate_limit" and earlier and earlier.kind == "usage_limit":
        return Failure("usage_limit", text, earlier.resets_at)
    if re.search(_USAGE_LIMIT, text):
        return Failure("usage_limit", text)
    return Failure(_ERROR_KINDS.get(code, "agent_error"), text)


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


def _read_tool_results(message: MessageEvent, turn: Turn, transcript: Transcript) -> None:
    for block in message.blocks:
        call = transcript.running.pop(block.tool_use_id, None)
        if not call:
            continue
        if block.is_error and re.search(f"{SANDBOX_DENIAL}|No such tool", str(block.content)):
            transcript.refused.append(call)
        tool, _, subject = call.partition(" ")
        if tool == "Read":
            transcript.note_read(turn.fence, [subject], failed=bool(block.is_error))
        elif tool in READ_TOOLS:
            transcript.note_read(turn.fence, [], failed=bool(block.is_error))
        elif tool in WEB_TOOLS and not block.is_error and not _searched_nothing(message):
            transcript.searched = True


def _searched_nothing(message: MessageEvent) -> bool:
    """Tell whether a web tool's result holds nothing from the web. Claude Code marks none of these as an error."""
    details = message.tool_use_result
    if not isinstance(details, dict):
        return False
    if details.get("searchCount") == 0:  # a gateway answered from the model's memory
        return True
    results, status = details.get("results"), details.get("code")
    if isinstance(results, list):  # a search that worked is an object, and an error or a remark is a string
        return not any(isinstance(result, dict) for result in results)
    return isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST


def _described(tool: str, arguments: object) -> str:
    """Return a tool call in one line: a shell's command alone, or else the tool's name and its subject."""
    subject = ""
    if isinstance(arguments, dict):
        subject = next((str(arguments[key]) for key in _SUBJECT_ARGUMENTS if key in arguments), "")
    if tool in _SHELL_TOOLS:
        return subject
    return f"{tool} {subject}"


def _read_result(result: ResultEvent, turn: Turn, transcript: Transcript) -> None:
    transcript.finished = True
    transcript.total_usage = _usage(result)
    for denial in result.permission_denials or []:
        transcript.refused.append(_described(denial.tool_name, denial.tool_input))
    errors = " ".join(map(str, result.errors or []))
    if result.subtype == "error_max_structured_output_retries":
        transcript.failure = None  # the caller finds what is wrong with the last attempt
    elif result.subtype == "success" and not result.is_error:
        transcript.answer = result.result or ""
        if result.structured_output is not None:
            transcript.answer = json.dumps(result.structured_output)
        transcript.failure = None
    elif turn.thread and "No conversation found" in errors:
        transcript.failure = ThreadLost("Claude Code", turn.thread.id)
    elif transcript.failure is None or result.terminal_reason in _ERROR_KINDS:
        kind = _ERROR_KINDS.get(result.terminal_reason or "", "agent_error")
        transcript.failure = Failure(kind, errors or result.result or result.subtype)


def _usage(result: ResultEvent) -> Usage | None:
    if not result.models:
        return None
    models = result.models.values()
    cached = sum(model.cache_read_input_tokens or 0 for model in models)
    uncached = sum((model.input_tokens or 0) + (model.cache_creation_input_tokens or 0) for model in models)
    return Usage(
        input_tokens=cached + uncached,
        cached_input_tokens=cached,
        output_tokens=sum(model.output_tokens or 0 for model in models),
        cost_usd=result.total_cost_usd,
    )
