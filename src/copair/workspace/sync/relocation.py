"""Rewrites the checkout's path to the workspace's, in the files and variables that hold it."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote


class Relocation:
    def __init__(self, moves: Mapping[Path, Path]) -> None:
        """`moves` gives the new path of each folder. No new path needs quoting, so every spelling leads to the same."""
        self._new = {
            os.fsencode(spelling): bytes(new) for old, new in moves.items() for spelling in _spellings(str(old))
        }
        self.needles = sorted(self._new, key=lambda spelling: (-len(spelling), spelling))
        """Longest first, and in the same order in every process, since a copy is kept only if these are as before."""
        # Whole names only, though a compiler's option may stand directly before one.
        before = rb"(?:(?<![\w.-])|(?<=-[A-Z])|(?<=-isystem))"
        self._pattern = re.compile(before + rb"(?:%b)(?![\w-]|\.\w)" % b"|".join(map(re.escape, self.needles)))
        self.is_ambiguous = any(len(old.parts) <= 2 for old in moves)
        """Whether a path is so short, like /app, that a library's source may hold it for other reasons."""

    def occurs_in(self, data: bytes) -> bool:
        return any(needle in data for needle in self.needles)

    def of_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: self._new[found[0]], data) if self.occurs_in(data) else data

    def of_text(self, text: str) -> str:
        return os.fsdecode(self.of_bytes(os.fsencode(text)))


def other_names(folder: Path, candidates: list[Path]) -> list[Path]:
    """Return the paths through symbolic links by which the user reaches a folder. Tools record what was typed."""
    found = [Path(str(folder).removeprefix("/private"))]  # on macOS, /tmp and /var are links into /private
    for candidate in (Path(os.environ.get("PWD", "/")), *candidates):
        found += [candidate, *candidate.parents]
    return [path for path in dict.fromkeys(found) if path != folder and os.path.realpath(path) == str(folder)]


def _spellings(path: str) -> set[str]:
    """Return a path as shells, makefiles, Ninja, URLs and JSON write it."""
    escaped = {path.replace(" ", space) for space in (" ", "\\ ", "\\\\ ", "$ ")}
    return {*escaped, quote(path), json.dumps(path)[1:-1]}
