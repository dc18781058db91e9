"""Reads the events of `codex exec --json` into a transcript.

Codex 0.177's events carry no error codes, so a failure is known only by its wording.
"""

import re
import shlex
from datetime import datetime

from msgspec import Struct, convert

from copair.agents.codex import rollout
from copair.agents.mcp import OWN_SERVER
from copair.agents.tools.command_rules import words_in
from copair.agents.turn import Json, Retry, ThreadId, ThreadLost, Tokens, Transcript, Turn, Usage, require_fence
from copair.base.errors import ErrorKind, Failure

_ERROR_WORDING: dict[ErrorKind, str] = {
    "usage_limit": r"hit your usage limit|Quota exceeded|out of credits|spend cap",
    "signed_out": r"status 401|Missing environment variable|Not logged in|token could not be refreshed",
    "too_long": r"ran out of room|Input exceeds the maximum length",
    "unavailable": (
        r"is at capacity|capacity is unavailable|high demand|overloaded|rate limit exceeded|status:? (408|429|5\d\d)"
        r"|stream disconnected|Connection failed|Error while reading the server response|request timed out"
    ),
}
_CALLS = ("command_execution", "mcp_tool_call")


class _Change(Struct):
    path: str = ""


class _Item(Struct):
    type: str
    id: str = ""
    text: str = ""
    message: str = ""
    phase: str | None = None
    command: str = ""
    query: str | None = None
    status: str | None = None
    server: str = ""
    error: object = None
    changes: list[_Change] = []


class _Problem(Struct):
    message: str


class _Counts(Struct):
    input_tokens: Tokens = 0
    cached_input_tokens: Tokens = 0
    output_tokens: Tokens = 0


def read_event(event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
    match event.get("type"):
        case "thread.started":
            thread_id = convert(event.get("thread_id"), ThreadId)
            if turn.thread and thread_id != turn.thread.id:  # Codex 0.177 can silently start a new thread
                raise ThreadLost("Codex", turn.thread.id)
            transcript.thread_id, transcript.model = thread_id, turn.model_choice.model
            transcript.activity = "thinking"
        case "item.started" | "item.updated" | "item.completed" if not transcript.finished:
            item = convert(event.get("item"), _Item)
            return _read_item(item, turn, transcript, completed=event["type"] == "item.completed")
        case "error":
            return _read_error(convert(event, _Problem).message, transcript)
        case "turn.failed":
            transcript.finished = True
            transcript.failure = _failure(convert(event.get("error"), _Problem).message)
        case "turn.completed" if not transcript.finished:
            used = convert(event.get("usage"), _Counts)
            transcript.total_usage = Usage(used.input_tokens, used.cached_input_tokens, used.output_tokens)
            transcript.finished, transcript.failure = True, None
            if transcript.searched and transcript.thread_id:
                transcript.searched = not rollout.every_search_failed(transcript.thread_id)
        case _:
            return False
    return True


def read_stderr(text: str, turn: Turn) -> Failure | None:
    if turn.thread and re.search(r"no rollout found|rollout.* is empty", text):
        return ThreadLost("Codex", turn.thread.id)
    if "required MCP server" in text:
        return Failure("fence", f"Codex could not start copair's tool server: {text.strip()[-500:]}")
    return None


def _read_error(message: str, transcript: Transcript) -> Retry:
    """Read a retry notice, or the cause of a failure that a completed turn may yet overrule."""
    transcript.failure = _failure(message)
    if "waiting for network" in message:
        return Retry("offline", message)
    if transcript.failure.kind == "signed_out":
        return Retry("signed_out", message)
    return Retry("other", message)


def _read_item(item: _Item, turn: Turn, transcript: Transcript, *, completed: bool) -> bool:
    if item.type == "error":  # only a warning
        if rerouted := re.match(r"model rerouted: \S+ -> (\S+)", item.message):
            transcript.model, transcript.fell_back = rerouted[1], True
        return False
    transcript.model_spoke, transcript.failure = True, None
    if completed:
        transcript.running.pop(item.id, None)
    elif item.type in _CALLS:
        transcript.running[item.id] = item.type
    # The model's remarks along the way fit the reply's schema too, and would read as a review with no findings.
    if item.type in (*_CALLS, "file_change", "web_search") and not completed:
        transcript.answer = ""
    if item.type != "agent_message":
        _read_tool_use(item, turn, transcript, completed=completed)
    elif completed and item.phase != "commentary":
        transcript.answer = item.text
    else:
        transcript.answer = ""
    return True


def _read_tool_use(item: _Item, turn: Turn, transcript: Transcript, *, completed: bool) -> None:
    if item.type == "web_search":
        transcript.searched |= completed
        transcript.activity = f"searching {item.query or ''}"
    elif item.type == "command_execution":
        require_fence(turn.fence.permissions.unrestricted, "Codex", "it has a shell of its own")
        if completed:
            transcript.activity = "thinking"
            transcript.note_read(turn.fence, words_in(_script(item.command)), failed=False)
        else:
            transcript.activity = f"running {_script(item.command)}"
    elif item.type == "mcp_tool_call" and item.server == OWN_SERVER:
        transcript.lost_tools |= "Transport closed" in str(item.error)
    elif item.type == "file_change" and item.status == "failed":
        transcript.refused += [f"apply_patch {change.path}" for change in item.changes]


def _script(command: str) -> str:
    """Return a command without the `bash -c` around it."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    match words:
        case [_, "-c" | "-lc", script]:
            return script
    return command


def _failure(message: str) -> Failure:
    for kind, wording in _ERROR_WORDING.items():
        if re.search(wording, message):
            return Failure(kind, message, _reset_time(message))
    return Failure("agent_error", message)


def _reset_time(message: str) -> float | None:
    """Return when a usage limit resets. Codex 0.177 gives local time, with a date only if that is not today."""
    found = re.search(r"(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", message)
    if not found:
        return None
    month_and_day, year, clock = found.groups()
    day = datetime.now().strftime("%b %d %Y")
    if month_and_day:
        day = f"{month_and_day} {year}"
    try:
        return datetime.strptime(f"{day} {clock}", "%b %d %Y %I:%M %p").timestamp()
    except ValueError:
        return None
