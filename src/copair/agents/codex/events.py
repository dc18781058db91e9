"""What Codex's events mean. They carry no error codes, so the wording of its error events is all there is."""

import re
import shlex
from datetime import datetime

from copair.agents.turn import Json, Retry, ThreadLost, Transcript, Turn, Usage
from copair.errors import ErrorKind, Failure

_ERROR_WORDING: dict[ErrorKind, str] = {
    "usage_limit": r"hit your usage limit|Quota exceeded|last status: 429",
    "signed_out": r"status 401|Missing environment variable|Not logged in|token could not be refreshed",
    "too_long": r"ran out of room|Input exceeds the maximum length",
}
_CALLS = ("command_execution", "mcp_tool_call")


def read_event(event: Json, turn: Turn, transcript: Transcript) -> Retry | bool:
    match event.get("type"):
        case "thread.started":
            if turn.thread and event["thread_id"] != turn.thread.id:  # it starts a new one without a word
                raise ThreadLost("Codex", turn.thread.id)
            transcript.thread_id, transcript.model = event["thread_id"], turn.speaker.model
            transcript.activity = "thinking"
        case "item.started" | "item.updated" | "item.completed":
            return _read_item(event["item"], event["type"] == "item.completed", turn, transcript)
        case "error":
            # A retry notice, or the cause of a failure that a completed turn may yet overrule.
            transcript.failure = failure = _failure(event["message"])
            if "waiting for network" in failure.message:
                return Retry("offline", failure.message)
            return Retry("signed_out" if failure.kind == "signed_out" else "other", failure.message)
        case "turn.failed":
            transcript.finished, transcript.failure = True, _failure(event["error"]["message"])
        case "turn.completed":
            usage = event["usage"]
            counts = (int(usage.get(name, 0)) for name in ("input_tokens", "cached_input_tokens", "output_tokens"))
            transcript.finished, transcript.failure, transcript.total_usage = True, None, Usage(*counts)
        case _:
            return False
    return True


def read_stderr(text: str, turn: Turn) -> Failure | None:
    if turn.thread and "no rollout found" in text:
        return ThreadLost("Codex", turn.thread.id)
    return None


def _read_item(item: Json, completed: bool, turn: Turn, transcript: Transcript) -> bool:
    kind = item["type"]
    if kind == "error":  # only a warning
        return False
    transcript.model_spoke, transcript.failure = True, None
    if completed:
        transcript.running.pop(item.get("id", ""), None)
    elif kind in _CALLS:
        transcript.running[item["id"]] = kind
    if kind == "agent_message":
        transcript.answer = str(item["text"])
    elif kind == "web_search":
        transcript.searched |= completed
        transcript.activity = f"searching {item.get('query', '')}"
    elif kind == "command_execution":
        script = _script(item["command"])
        transcript.activity = "thinking" if completed else f"running {script}"
        if completed:
            named = re.findall(r"""'([^']+)'|"([^"]+)"|([^\s'";|&<>()]+)""", script)[:200]
            words = ("".join(groups).removeprefix(f"{turn.fence.folder}/").removeprefix("./") for groups in named)
            transcript.opened += [word for word in words if turn.fence.holds_file(turn.fence.folder / word)]
    return True


def _script(command: str) -> str:
    """The command without the `bash -c` around it."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command


def _failure(message: str) -> Failure:
    for kind, wording in _ERROR_WORDING.items():
        if re.search(wording, message):
            return Failure(kind, message, _reset_time(message))
    return Failure("agent_error", message)


def _reset_time(message: str) -> float | None:
    """It gives local time, and a date only if that is not today."""
    found = re.search(r"(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)", message)
    if not found:
        return None
    day = f"{found[1]} {found[2]}" if found[1] else datetime.now().strftime("%b %d %Y")
    return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp()
