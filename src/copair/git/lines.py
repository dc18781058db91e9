"""Compares texts, line by line."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from copair.base.environment import git_environment
from copair.base.process.command import CommandFailed, run
from copair.git.settings import as_only_configuration


class Edit(NamedTuple):
    """The lines `old` became the lines `new`. Both count from 0, and either may be empty."""

    old: range
    new: range


class LineDiffer:
    """Compares many pairs of texts in one run of git, out of reach of any configuration or attribute."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        (folder / "old").mkdir()
        (folder / "new").mkdir()

    def add(self, number: int, old: list[str], new: list[str]) -> None:
        for side, lines in (("old", old), ("new", new)):
            (self._folder / side / str(number)).write_bytes("\n".join([*lines, ""]).encode())

    def edits(self) -> dict[int, list[Edit]]:
        """Return the edits of each pair that differs, by its number."""
        no_config = as_only_configuration([]) | {"GIT_DIR": os.devnull}
        options = ["--no-index", "--text", "--unified=0", "--no-renames", "--no-ext-diff", "--no-color"]
        try:
            output = run(["git", "diff", *options, "old", "new"], cwd=self._folder, env=git_environment() | no_config)
        except CommandFailed as error:
            if error.status != 1 or not error.stdout:
                raise
            output = error.stdout
        edits: dict[int, list[Edit]] = {}
        for match in re.finditer(rb"(?m)^(?:diff --git \S+/(\d+) |@@ -(\S+) \+(\S+) @@)", output):
            if match[1]:
                current: list[Edit] = []
                edits[int(match[1])] = current
            else:
                current.append(Edit(_hunk_range(match[2]), _hunk_range(match[3])))
        return edits


def _hunk_range(text: bytes) -> range:
    """Convert `START,LENGTH` from a hunk's header to a range that counts from 0."""
    start, _, length = text.partition(b",")
    size = int(length or 1)
    first = int(start) - 1
    if size == 0:
        first += 1  # an empty range is named by the line before it
    return range(first, first + size)
