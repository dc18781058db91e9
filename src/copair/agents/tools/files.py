"""Plain tools for reading, for an agent that has none of its own on a machine where no command can be sandboxed."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from copair.agents.turn import Fence
from copair.base.errors import Refused
from copair.base.secrets import mask
from copair.base.text import decode, is_binary, split_lines, storable

MAX_FILE_BYTES = 5_000_000
LINES_PER_READ = 500
MOST_RESULTS = 500

Action = Callable[[Fence, dict[str, str]], str]


def read(fence: Fence, arguments: dict[str, str]) -> str:
    name, first = arguments["path"], arguments.get("first_line") or "1"
    if not first.isdecimal():
        raise Refused("first_line takes a number.")
    if not fence.holds_file(fence.folder / name):
        raise Refused(f"there is no file {name} in your working folder.")
    if (text := _text(fence.folder / name)) is None:
        raise Refused(f"{name} is not text, or has over {MAX_FILE_BYTES:,} bytes.")
    lines, start = split_lines(mask(text)), max(int(first), 1)
    shown = [f"{number}| {line}" for number, line in enumerate(lines[start - 1 :][:LINES_PER_READ], start)]
    return "\n".join([*shown, f"[{len(lines):,} lines in all]"])


def search(fence: Fence, arguments: dict[str, str]) -> str:
    matches = (
        f"{storable(fence.shown(str(file)))}:{number}: {line[:300]}"
        for file in _files(fence, arguments.get("path") or ".")
        if arguments["text"] in (text := _text(file) or "")
        for number, line in enumerate(split_lines(mask(text)), 1)  # a part of a key would not be known for one
        if arguments["text"] in line
    )
    return _first_results(matches)


def list_files(fence: Fence, arguments: dict[str, str]) -> str:
    return _first_results(storable(fence.shown(str(file))) for file in _files(fence, arguments["path"]))


def _files(fence: Fence, name: str) -> Iterator[Path]:
    start = Path(os.path.realpath(fence.folder / name))
    if not (start.exists() and any(start.is_relative_to(folder) for folder in (str(fence.folder), *fence.read_only))):
        raise Refused(f"there is no {name} in your working folder.")
    below = (Path(parent, file) for parent, _, files in os.walk(start) for file in sorted(files))
    return filter(fence.holds_file, [start] if start.is_file() else below)


def _text(file: Path) -> str | None:
    if file.stat().st_size > MAX_FILE_BYTES:
        return None
    text = decode(file.read_bytes())
    return None if is_binary(text) else text


def _first_results(results: Iterator[str]) -> str:
    first = list(islice(results, MOST_RESULTS + 1))
    if len(first) > MOST_RESULTS:
        first[-1] = "[there are more; name a narrower folder]"
    return "\n".join(first) or "[nothing was found]"


TOOLS: dict[str, tuple[str, dict[str, str], Action]] = {
    "read": (
        f"Read up to {LINES_PER_READ} lines of a file, with their numbers.",
        {"path": "The file, from your working folder.", "first_line": "Where to begin. 1 unless given."},
        read,
    ),
    "search": (
        "Find the lines that hold an exact text.",
        {"text": "The text. It is not a pattern.", "path": "A file or folder. Your working folder unless given."},
        search,
    ),
    "list": ("List the files below a folder.", {"path": "The folder; `.` is your working folder."}, list_files),
}
