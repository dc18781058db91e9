"""Codex's own record of a thread, for what its events do not tell."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from copair.agents.codex.setup import home
from copair.agents.turn import SANDBOX_DENIAL, Json, Transcript, Turn

_REFUSAL = rf"{SANDBOX_DENIAL}|reject command|patch rejected|rejected: "
_STRING = r"""("?\bcmd"?\s*:\s*)?("(?:[^"\\]|\\.)*")"""
_PATCHED_FILE = r"(?m)^\*\*\* (\w+ File: .+)"


def finish(turn: Turn, transcript: Transcript) -> None:
    """A command that is refused at once produces no event."""
    if turn.fence.kind != "write" or not transcript.thread_id:
        return
    calls: dict[str, str] = {}
    for payload in _payloads(transcript.thread_id):
        if payload.get("type") == "task_started":
            transcript.refused.clear()  # those were an earlier turn's
        elif source := payload.get("input") or payload.get("arguments"):
            calls[payload.get("call_id", "")] = str(source)
        elif payload.get("call_id") in calls and _was_refused(str(payload.get("output"))):
            transcript.refused += _subjects(calls[payload["call_id"]])


def session_folder(thread_id: str) -> Path | None:
    """The folder in which a session was last at work."""
    folders = [payload["cwd"] for payload in _payloads(thread_id, ("session_meta", "turn_context")) if "cwd" in payload]
    return Path(folders[-1]) if folders else None


def _was_refused(output: str) -> bool:
    succeeded = re.search(r'"exit_code":0|exited with code 0', output)
    return not succeeded and bool(re.search(_REFUSAL, output))


def _subjects(source: str) -> list[str]:
    """The commands and patched files in a call, which is JSON or JavaScript."""
    subjects = []
    for is_command, literal in re.findall(_STRING, source):
        with suppress(ValueError):
            text = json.loads(literal)
            subjects += [text] if is_command else re.findall(_PATCHED_FILE, text)
    return subjects or re.findall(_PATCHED_FILE, source) or [source[:200]]


def _payloads(thread_id: str, kinds: tuple[str, ...] = ("event_msg", "response_item")) -> Iterator[Json]:
    if not re.fullmatch(r"[\w-]+", thread_id):
        return
    for path in (home() / "sessions").glob(f"*/*/*/rollout-*{thread_id}.jsonl"):
        with path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # a line that is still being written
                    entry = json.loads(line)
                    if entry.get("type") in kinds:
                        yield entry["payload"]
