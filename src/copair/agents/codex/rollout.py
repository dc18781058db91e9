"""Codex's own record of a thread, for what its events do not tell."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from copair.agents.codex.setup import home
from copair.agents.json_lines import json_object
from copair.agents.turn import SANDBOX_DENIAL, Transcript, Turn
from copair.process.supervised import MAX_LINE_BYTES

_REFUSAL = rf"{SANDBOX_DENIAL}|reject command|patch rejected|rejected: "
_STRING = r"""("?\bcmd"?\s*:\s*)?(?<!\\)("(?:[^"\\]|\\.)*+")"""
_PATCHED_FILE = r"(?m)^\*\*\* (\w+ File: .+)"


class _Payload(msgspec.Struct):
    type: str = ""
    call_id: str | None = None
    input: Any = None
    arguments: Any = None
    output: Any = None
    cwd: str | None = None


def finish(turn: Turn, transcript: Transcript) -> None:
    """A command that is refused at once produces no event."""
    if turn.fence.kind != "write" or not transcript.thread_id:
        return
    calls: dict[str | None, str] = {}
    for payload in _payloads(transcript.thread_id):
        if payload.type == "task_started":
            transcript.refused.clear()  # those were an earlier turn's
        elif source := payload.input or payload.arguments:
            calls[payload.call_id] = str(source)
        elif payload.call_id in calls and _was_refused(str(payload.output)):
            transcript.refused += _subjects(calls[payload.call_id])


def session_folder(thread_id: str) -> Path | None:
    """The folder in which a session was last at work."""
    folders = [payload.cwd for payload in _payloads(thread_id, ("session_meta", "turn_context")) if payload.cwd]
    return Path(folders[-1]) if folders else None


def _was_refused(output: str) -> bool:
    succeeded = re.search(r'"exit_code":0|exited with code 0', output)
    return not succeeded and bool(re.search(_REFUSAL, output))


def _subjects(source: str) -> list[str]:
    """The commands and patched files in a call, which is JSON or JavaScript."""
    subjects: list[str] = []
    for is_command, literal in re.findall(_STRING, source):
        with suppress(msgspec.DecodeError):
            text = msgspec.json.decode(literal, type=str)
            subjects += [text] if is_command else re.findall(_PATCHED_FILE, text)
    return subjects or re.findall(_PATCHED_FILE, source) or [source[:200]]


def _payloads(thread_id: str, kinds: tuple[str, ...] = ("event_msg", "response_item")) -> Iterator[_Payload]:
    if not re.fullmatch(r"[\w-]+", thread_id):
        return
    for path in filter(Path.is_file, (home() / "sessions").glob(f"*/*/*/rollout-*{thread_id}.jsonl")):
        with path.open("rb") as file:
            for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
                if (entry := json_object(line)) and entry.get("type") in kinds:
                    with suppress(msgspec.ValidationError):
                        yield msgspec.convert(entry.get("payload"), _Payload)
