"""Reads the files that steer a job, such as guidance, from disk. A review reads the same from a commit."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from copair.base.folders import is_file
from copair.base.secrets import is_secret_file
from copair.base.text import read_text


class ProjectFiles(Protocol):
    """A project's files, by their paths from its top. Links are followed, and no secret file is shown."""

    def read(self, path: str) -> str | None:
        """Return a file's text, or None if there is none to show. Refuse one that is binary or too large."""

    def files_below(self, folders: Iterable[str]) -> list[str]:
        """Return the path of every file in these folders, at any depth."""

    def real_path(self, path: str) -> str:
        """Return where `path` leads. It begins with `..` or `/` if that is outside the project."""


class DiskFiles:
    """The files below `root`. Of what lies outside it, only the guidance in a linked `.claude` folder is shown."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, path: str) -> str | None:
        file = Path(os.path.realpath(self._root / path))
        if not self._may_show(file) or not is_file(file) or is_secret_file(str(file)):
            return None
        return read_text(file)

    def files_below(self, folders: Iterable[str]) -> list[str]:
        found: list[str] = []
        visited = set()
        for top in folders:
            for folder, subfolders, names in os.walk(self._root / top, followlinks=True):
                real = Path(os.path.realpath(folder))
                if real in visited or not self._may_show(real):
                    subfolders.clear()
                    continue
                visited.add(real)
                found += [os.path.relpath(Path(folder, name), self._root) for name in names]
        return sorted(found)

    def real_path(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(self._root / path), self._root)

    def _may_show(self, real: Path) -> bool:
        if real.is_relative_to(self._root):
            return True
        linked = Path(os.path.realpath(self._root / ".claude"))
        return real == linked / "CLAUDE.md" or real.is_relative_to(linked / "rules")
