"""What Claude Code's events mean."""

import json
import re

from copair.agents.claude.startup import confirm_start
from copair.agents.turn import SANDBOX_DENIAL, Json, Retry, ThreadLost, Transcript, Turn, Usage
from copair.errors import ErrorKind, Failure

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
            transcript.thread_id, transcript.model = event["session_id"], event.get("model")
            transcript.activity, transcript.finished = "thinking", False
            confirm_start(event, turn)
            if event.get("apiKeySource", "none") != "none":
                transcript.api_key_billed = True
        case "system", "api_retry":
            return _retry(event)
        case "rate_limit_event", _:
            _read_limit(event["rate_limit_info"], transcript)
        case "assistant", _:
            _read_message(event, turn, transcript)
        case "user", _:
            _read_tool_results(event, transcript)
        case "result", _:
            _read_result(event, turn, transcript)
        case _:
            return False
    return True


def finish(turn: Turn, transcript: Transcript) -> None:
    """Its events leave nothing out."""


def read_stderr(text: str, turn: Turn) -> Failure | None:
    return None


def _retry(event: Json) -> Retry:
    status = event.get("error_status")
    if status is None:
        return Retry("offline", "the connection failed")
    rejected = event.get("error") == "authentication_failed"
    return Retry("signed_out" if rejected else "other", f"HTTP {status}, {event.get('error')}")


def _read_limit(limit: Json, transcript: Transcript) -> None:
    transcript.api_key_billed = bool(transcript.api_key_billed)  # only a subscription reports its limits
    if limit.get("status") == "rejected":
        transcript.failure = Failure("usage_limit", "the usage limit is reached", limit.get("resetsAt"))


def _read_message(event: Json, turn: Turn, transcript: Transcript) -> None:
    if error := event.get("error"):
        said = " ".join(block.get("text", "") for block in _blocks(event))
        resets_at = transcript.failure.resets_at if transcript.failure else None
        transcript.failure = Failure(_ERROR_KINDS.get(error, "agent_error"), said, resets_at)
        return
    transcript.model_spoke = True
    for block in _blocks(event):
        if block.get("type") == "tool_use":
            transcript.running[block["id"]] = _described(block["name"], block["input"])
            _read_tool_use(block["name"], block["input"], turn, transcript)


def _read_tool_use(tool: str, arguments: Json, turn: Turn, transcript: Transcript) -> None:
    if tool == "StructuredOutput":
        transcript.answer = json.dumps(arguments)  # kept in case every attempt is rejected
        transcript.activity = "answering"
    elif tool == "Read":
        path = turn.fence.folder / str(arguments.get("file_path"))
        shown = str(path.relative_to(turn.fence.folder) if path.is_relative_to(turn.fence.folder) else path)
        transcript.activity = f"reading {shown}"
        if turn.fence.holds_file(path):
            transcript.opened.append(shown)
    else:
        transcript.activity = _described(tool, arguments)


def _read_tool_results(event: Json, transcript: Transcript) -> None:
    for block in _blocks(event):
        call = transcript.running.pop(block.get("tool_use_id", ""), None)
        if call and block.get("is_error") and re.search(f"{SANDBOX_DENIAL}|No such tool", str(block.get("content"))):
            transcript.refused.append(call)
        if call and call.startswith(("WebSearch ", "WebFetch ")) and not block.get("is_error"):
            # A gateway may answer the search from the model's memory, and then none is counted.
            details = event.get("tool_use_result")
            transcript.searched |= not (isinstance(details, dict) and details.get("searchCount") == 0)


def _described(tool: str, arguments: Json) -> str:
    subject = next(
        (arguments[key] for key in ("command", "pattern", "file_path", "url", "query") if key in arguments), ""
    )
    return str(subject) if tool == "Bash" else f"{tool} {subject}"


def _read_result(event: Json, turn: Turn, transcript: Transcript) -> None:
    transcript.finished = True
    transcript.total_usage = _usage(event)
    transcript.refused += [_described(d["tool_name"], d["tool_input"]) for d in event.get("permission_denials") or []]
    errors = " ".join(map(str, event.get("errors") or []))
    if event.get("subtype") == "error_max_structured_output_retries":
        transcript.failure = None  # the caller finds what is wrong with the last attempt
    elif not event["is_error"] and event.get("subtype") == "success":
        structured = event.get("structured_output")
        transcript.answer = str(event.get("result") or "") if structured is None else json.dumps(structured)
        transcript.failure = None
    elif turn.thread and "No conversation found" in errors:
        transcript.failure = ThreadLost("Claude Code", turn.thread.id)
    elif transcript.failure is None or event.get("terminal_reason") in _ERROR_KINDS:
        kind = _ERROR_KINDS.get(event.get("terminal_reason", ""), "agent_error")
        transcript.failure = Failure(kind, errors or str(event.get("result") or event.get("subtype")))


def _usage(result: Json) -> Usage | None:
    models = list((result.get("modelUsage") or {}).values())
    if not models:
        return None

    def total(*names: str) -> int:
        return sum(int(model.get(name, 0)) for model in models for name in names)

    return Usage(
        input_tokens=total("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
        cached_input_tokens=total("cacheReadInputTokens"),
        output_tokens=total("outputTokens"),
        cost_usd=float(result["total_cost_usd"]),
    )


def _blocks(event: Json) -> list[Json]:
    content = event["message"]["content"]
    return content if isinstance(content, list) else []
