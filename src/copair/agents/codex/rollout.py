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

# What a failed request of `web__run` gives the model in place of results, in Codex 0.177.
_SEARCH_ERROR = re.compile(
    r"http [45]\d\d [\w ]+: (?:Some\(|None)|^\W*(?:network error|connection failed|retry limit reached|timeout\W*$)",
    re.M,
)


class _Item(msgspec.Struct):
    kind: object = None


class _Text(msgspec.Struct):
    text: str = ""


class _Payload(msgspec.Struct):
    type: str = ""
    cwd: str | None = None
    status: object = None
    item: _Item | None = None
    output: str | list[_Text] = ""

    @property
    def output_text(self) -> str:
        if isinstance(self.output, str):
            return self.output
        return "\n".join(part.text for part in self.output)


def every_search_failed(thread_id: str) -> bool:
    """Tell whether a thread searched, and got only errors. Codex 0.177's events report a failed search as completed."""
    searches = failures = 0
    for payload in _payloads(thread_id, ("event_msg", "response_item")):
        if payload.type == "web_search_call":
            searches += 1
            if payload.status == "failed":
                failures += 1
        elif payload.type == "item_completed" and payload.item and payload.item.kind == "web.search":
            searches += 1
        else:
            failures += len(_SEARCH_ERROR.findall(payload.output_text))
    return 0 < searches <= failures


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
