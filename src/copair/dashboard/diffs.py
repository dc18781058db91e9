"""A job's change as numbered lines, file by file."""

import re
from collections.abc import Collection
from itertools import groupby

from msgspec import Struct

from copair.base.secrets.masking import mask_patch
from copair.base.text import printable
from copair.git.change import patch
from copair.git.store import Store, split_paths

MAX_LINES = 20_000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_PLUMBING = ("diff --git ", "index ", "--- ", "+++ ", "similarity ", "rename to ")


class Line(Struct, frozen=True, array_like=True):
    sign: str
    """`+`, `-`, a space, or `@` for what git says about the lines."""
    old: int | None
    new: int | None
    text: str


class FileDiff(Struct):
    path: str
    added: int
    removed: int
    lines: list[Line]
    left_out: int


def by_file(store: Store, base: str, tree: str, *, only: Collection[str] | None = None) -> list[FileDiff]:
    """Return the diff of each changed file, with keys masked. Lines past MAX_LINES in all are counted, and left out."""
    paths = split_paths(store.git("diff-tree", "-r", "-z", "--name-only", "--find-renames", base, tree))
    text = patch(store, base, tree, binary=False).decode(errors="replace")
    sections = re.split(r"(?m)^(?=diff --git )", text)[1:]
    # A file that became a link has two sections with one heading.
    files = (list(group) for _, group in groupby(sections, key=lambda section: section.partition("\n")[0]))
    diffs, room = [], MAX_LINES
    for path, parts in zip(paths, files, strict=True):
        if only is not None and path not in only:
            continue
        lines = [line for part in parts for line in _numbered(printable(mask_patch(part)))]
        signs = [line.sign for line in lines]
        shown = lines[:room]
        room -= len(shown)
        diff = FileDiff(
            path=printable(path),
            added=signs.count("+"),
            removed=signs.count("-"),
            lines=shown,
            left_out=len(lines) - len(shown),
        )
        diffs.append(diff)
    return diffs


def _numbered(section: str) -> list[Line]:
    lines = []
    old = new = 0
    in_hunk = False
    for text in section.removesuffix("\n").split("\n"):
        if hunk := _HUNK.match(text):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            lines.append(Line("@", None, None, text))
        elif not in_hunk or text.startswith("\\"):
            if not text.startswith(_PLUMBING):
                lines.append(Line("@", None, None, text))
        elif text.startswith("+"):
            lines.append(Line("+", None, new, text[1:]))
            new += 1
        elif text.startswith("-"):
            lines.append(Line("-", old, None, text[1:]))
            old += 1
        else:
            lines.append(Line(" ", old, new, text[1:]))
            old, new = old + 1, new + 1
    return lines
