"""Adds the user's own, git-ignored guidance to that of the base. AGENTS.override.md is usually of that kind."""

import os
from collections.abc import Iterable

from copair.base.errors import Refused
from copair.base.process.command import CommandFailed
from copair.config.project_files import DiskFiles, ProjectFiles
from copair.git.store import Store


class WithIgnoredFiles:
    """The files of `base`, and where it has none, those in the checkout that git ignores."""

    def __init__(self, base: ProjectFiles, store: Store, changed: list[str]) -> None:
        self._base = base
        self._store = store
        self._disk = DiskFiles(store.root)
        self._changes_ignore_rules = any(path.rpartition("/")[2] == ".gitignore" for path in changed)

    def read(self, path: str) -> str | None:
        text = self._base.read(path)
        if text is not None or self._store.agent_wrote_here:
            return text
        if not os.path.exists(self._store.root / path) or not self._is_ignored(path):  # noqa: PTH110
            return None
        if self._changes_ignore_rules:  # the change may have hidden instructions to its own reviewer there
            raise Refused(f"git ignores {path}, and this change edits the ignore rules.")
        return self._disk.read(path)

    def files_below(self, folders: Iterable[str]) -> list[str]:
        folders = list(folders)
        return sorted({*self._base.files_below(folders), *self._disk.files_below(folders)})

    def real_path(self, path: str) -> str:
        return self._base.real_path(path)

    def _is_ignored(self, path: str) -> bool:
        """Tell whether git ignores the file that `path` leads to, or the `.claude` that leads out of the project."""
        real = self._disk.real_path(path)
        if real.startswith("../"):
            real = ".claude"
        try:
            self._store.git("check-ignore", "--quiet", "--", f"./{real}", env={"GIT_LITERAL_PATHSPECS": "0"})
        except CommandFailed:
            return False
        return True
