"""Codex's own record of a thread, for what its events do not tell."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from copair.agents.codex.setup import home
from copair.agents.json_lines import json_object
from copair.base.process.supervised import MAX_LINE_BYTES


class _Payload(msgspec.Struct):
    cwd: str | None = None


def session_folder(thread_id: str) -> Path | None:
    """Return the folder in which a session last worked."""
    folders = [payload.cwd for payload in _payloads(thread_id, ("session_meta", "turn_context")) if payload.cwd]
    if not folders:
        return None
    return Path(folders[-1])


def _payloads(thread_id: str, kinds: tuple[str, ...]) -> Iterator[_Payload]:
    if not re.fullmatch(r"[\w-]+", thread_id):
        return
    for path in filter(Path.is_file, (home() / "sessions").glob(f"*/*/*/rollout-*{thread_id}.jsonl")):
        with path.open("rb") as file:
            for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
                entry = json_object(line) or {}
                if entry.get("type") in kinds:
                    with suppress(msgspec.ValidationError):
                        yield msgspec.convert(entry.get("payload"), _Payload)
