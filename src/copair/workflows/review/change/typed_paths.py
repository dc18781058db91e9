"""Matches the paths that a user types with those that git has.

A Mac opens a file under any case and any Unicode form of its name, while git knows only one spelling.
"""

import os
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from copair.base.errors import Refused
from copair.git.store import is_under


def from_root(root: Path, path: Path) -> str:
    """Return an absolute path from the top of the project, spelled as it is on disk."""
    if not path.is_relative_to(root):
        top = Path(*path.parts[: len(root.parts)])
        if _fold(str(top)) != _fold(str(root)) or _on_disk(Path("/"), str(top)) != _on_disk(Path("/"), str(root)):
            raise Refused(f"{path} is outside the project, {root}.")
    return _on_disk(root, str(Path(*path.parts[len(root.parts) :])))


def matches(path: str, wanted: str) -> bool:
    """Tell whether `wanted` is a path, a folder above it, or a pattern that it fits in any case."""
    return is_under(path, wanted) or ("*" in wanted and fnmatchcase(_fold(path), _fold(wanted)))


def spellings(root: Path, wanted: str, known: list[str]) -> list[str]:
    """Return each way in which the `known` paths spell `wanted`. A different file of a similar name does not count."""
    found = set()
    depth, folded = wanted.count("/") + 1, _fold(wanted)
    for path in known:
        start = "/".join(path.split("/")[:depth])
        if matches(path, wanted):
            found.add(wanted)
        elif _fold(start) == folded:
            found.add(start)
    return sorted(path for path in found if path == wanted or not _are_two_files(root, path, wanted))


def _are_two_files(root: Path, first: str, second: str) -> bool:
    both_exist = os.path.lexists(root / first) and os.path.lexists(root / second)
    return both_exist and _on_disk(root, first) != _on_disk(root, second)


def _on_disk(root: Path, path: str) -> str:
    """Return `path` with each part as its folder lists it. A part that is not there stays as it is."""
    spelled = Path()
    for part in Path(path).parts:
        names: list[str] = []
        with suppress(OSError):
            names = sorted(os.listdir(root / spelled))  # noqa: PTH208
        if part in names:
            spelled /= part
        else:
            spelled /= next((name for name in names if _fold(name) == _fold(part)), part)
    return str(spelled)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFD", text).casefold()
