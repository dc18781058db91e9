"""Plain tools for reading, which need no sandbox.

`TOOLS` are for an agent that has none of its own, on a machine where no command can be run.
"""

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
MAX_RESULTS = 500
MAX_MATCH_CHARACTERS = 300

Action = Callable[[Fence, dict[str, str]], str]


def read(fence: Fence, arguments: dict[str, str]) -> str:
    name = arguments["path"]
    if not fence.holds_file(fence.folder / name):
        raise Refused(f"there is no file {name} in your working folder.")
    text = _text(fence.folder / name)
    if text is None:
        raise Refused(f"{name} is not text, or has over {MAX_FILE_BYTES:,} bytes.")
    return _numbered_lines(mask(text), arguments)


def read_old(fence: Fence, arguments: dict[str, str]) -> str:
    assert fence.old_file
    return _numbered_lines(fence.old_file(fence.shown(arguments["path"])), arguments)


def search(fence: Fence, arguments: dict[str, str]) -> str:
    return _first_results(_matches(fence, arguments["text"], arguments.get("path") or "."))


def list_files(fence: Fence, arguments: dict[str, str]) -> str:
    return _first_results(storable(fence.shown(str(file))) for file in _files(fence, arguments["path"]))


def _numbered_lines(text: str, arguments: dict[str, str]) -> str:
    first_line = arguments.get("first_line") or "1"
    if not first_line.isdecimal():
        raise Refused("first_line takes a number.")
    lines = split_lines(text)
    start = max(int(first_line), 1)
    shown = [f"{number}| {line}" for number, line in enumerate(lines[start - 1 :][:LINES_PER_READ], start)]
    return "\n".join([*shown, f"[{len(lines):,} lines in all]"])


def _matches(fence: Fence, wanted: str, name: str) -> Iterator[str]:
    for file in _files(fence, name):
        text = _text(file) or ""
        if wanted not in text:
            continue
        # The whole file is masked first, since one line of a key would not be recognised as a key.
        for number, line in enumerate(split_lines(mask(text)), 1):
            if wanted in line:
                yield f"{storable(fence.shown(str(file)))}:{number}: {line[:MAX_MATCH_CHARACTERS]}"


def _files(fence: Fence, name: str) -> Iterator[Path]:
    start = Path(os.path.realpath(fence.folder / name))
    if not (start.exists() and any(start.is_relative_to(folder) for folder in (str(fence.folder), *fence.read_only))):
        raise Refused(f"there is no {name} in your working folder.")
    if start.is_file():
        return filter(fence.holds_file, [start])
    below = (Path(parent, file) for parent, _, files in os.walk(start) for file in sorted(files))
    return filter(fence.holds_file, below)


def _text(file: Path) -> str | None:
    if file.stat().st_size > MAX_FILE_BYTES:
        return None
    text = decode(file.read_bytes())
    if is_binary(text):
        return None
    return text


def _first_results(results: Iterator[str]) -> str:
    first = list(islice(results, MAX_RESULTS + 1))
    if len(first) > MAX_RESULTS:
        first[-1] = "[there are more; name a narrower folder]"
    return "\n".join(first) or "[nothing was found]"


READ_PARAMETERS = {"path": "The file, from your working folder.", "first_line": "Where to begin. 1 unless given."}
READ_OLD = f"Read up to {LINES_PER_READ} lines of any file as it was before the change, with their numbers."
TOOLS: dict[str, tuple[str, dict[str, str], Action]] = {
    "read": (f"Read up to {LINES_PER_READ} lines of a file, with their numbers.", READ_PARAMETERS, read),
    "search": (
        "Find the lines that hold an exact text.",
        {"text": "The text. It is not a pattern.", "path": "A file or folder. Your working folder unless given."},
        search,
    ),
    "list": ("List the files below a folder.", {"path": "The folder; `.` is your working folder."}, list_files),
}
