"""Splits a change into parts that each fit one turn: by file, and within a file only where one is too big."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from copair.agents.prompt import Material, compose
from copair.workflows.review.change.material import FileDiff

SEPARATOR = "\n\n"


@dataclass
class Part:
    files: list[str] = field(default_factory=list)
    in_fragments: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    size: int = 0

    @property
    def text(self) -> str:
        return SEPARATOR.join(self.pieces)


def split(file_diffs: list[FileDiff], room: int) -> list[Part]:
    """Return the diffs in parts of about `room` bytes each."""
    parts: list[Part] = []
    for file_diff in file_diffs:
        for piece in _pieces(file_diff, room):
            size = len(piece.encode()) + len(SEPARATOR)
            if not parts or parts[-1].size + size > room:
                parts.append(Part())
            parts[-1].files.append(file_diff.path)
            if file_diff.has_gaps:
                parts[-1].in_fragments.append(file_diff.path)
            parts[-1].pieces.append(piece)
            parts[-1].size += size
    return parts


def in_one(file_diffs: list[FileDiff]) -> Part:
    return split(file_diffs, room=sys.maxsize)[0]


def room_for_code(briefing: list[str | Material], part_bytes: int) -> int:
    """Return the bytes that a part has for code: at least half, so that a long list of files cannot crowd it out."""
    return max(part_bytes - len(compose(*briefing).encode()), part_bytes // 2)


def _pieces(file_diff: FileDiff, room: int) -> Iterator[str]:
    whole = f"=== {file_diff.heading}\n{file_diff.body}"
    if len(whole.encode()) <= room:
        yield whole
        return
    body = file_diff.body.encode() + b"\n"
    slices = []
    start = 0
    while start < len(body):
        # Take as many whole lines as fit, and at least one.
        end = max(body.rfind(b"\n", start, start + room), body.find(b"\n", start)) + 1
        slices.append(body[start : end - 1].decode())
        start = end
    for number, text in enumerate(slices, 1):
        yield f"=== {file_diff.heading}, piece {number} of {len(slices)}\n{text}"
