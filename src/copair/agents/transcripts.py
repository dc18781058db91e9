"""The little that a hook needs from a host's transcript. Both hosts write JSON Lines, and a line may be broken."""

import os
from pathlib import Path

from copair.agents.json_lines import json_object

TAIL_BYTES = 4_000_000


def last_reply(transcript: str | None) -> str:
    """Return the last text that the session's model wrote, leaving out its subagents."""
    tail, _ = _tail(transcript, since=0)
    for line in reversed(tail.split(b"\n")):
        entry = json_object(line) or {}
        match entry.get("payload") or entry.get("message"):
            case {"role": "assistant", "content": content} if not entry.get("isSidechain"):
                text = _text_of(content)
                if text.strip():
                    return text
    return ""


def used_a_tool(transcript: str | None, since: int) -> tuple[bool, int]:
    """Return whether Claude Code has used a tool after byte `since` of its transcript, and the transcript's size."""
    added, size = _tail(transcript, since)
    return b'"type":"tool_use"' in added.replace(b'": "', b'":"'), size


def _text_of(content: object) -> str:
    if isinstance(content, list):
        texts = (block.get("text", "") for block in content if isinstance(block, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    if isinstance(content, str):
        return content
    return ""


def _tail(transcript: str | None, since: int) -> tuple[bytes, int]:
    """Return at most the last TAIL_BYTES after byte `since`, and the file's size."""
    if not transcript or not os.path.isfile(transcript):  # noqa: PTH113 (it never raises)
        return b"", 0
    with Path(transcript).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(min(since, size), size - TAIL_BYTES))
        return file.read(TAIL_BYTES), size
