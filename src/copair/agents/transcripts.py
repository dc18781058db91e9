"""The little that a hook needs from a host's transcript. Both hosts write JSON Lines, and a line may be broken."""

import json
import os
from contextlib import suppress
from pathlib import Path

TAIL_BYTES = 4_000_000


def last_reply(transcript: str | None) -> str:
    for line in reversed(_tail(transcript, 0)[0].split(b"\n")):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            entry = json.loads(line)
            message = entry.get("payload") or entry["message"]
            if message["role"] == "assistant" and not entry.get("isSidechain"):
                content = message["content"]
                text = content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
                if text.strip():
                    return text
    return ""


def used_a_tool(transcript: str | None, since: int) -> tuple[bool, int]:
    """Whether Claude Code has since that byte, and where its transcript now ends."""
    added, size = _tail(transcript, since)
    return b'"type":"tool_use"' in added.replace(b'": "', b'":"'), size


def _tail(transcript: str | None, since: int) -> tuple[bytes, int]:
    if not transcript or not os.path.isfile(transcript):  # noqa: PTH113 (it never raises)
        return b"", 0
    with Path(transcript).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(min(since, size), size - TAIL_BYTES))
        return file.read(TAIL_BYTES), size
