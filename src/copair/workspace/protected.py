"""What a writer may not change in its folder, since it would take effect later, outside any sandbox."""

import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from copair.base import folders
from copair.base.homes import private_folder
from copair.base.project import SHARED_FOLDER, Project
from copair.base.text import listed
from copair.sandbox.shell import CommandRunner
from copair.workspace.repository import hooks_folder

PROTECTED = (".git", ".agents", ".claude", ".codex", ".mcp.json", SHARED_FOLDER)
SET_ASIDE_PREFIX = "protected-"


def in_checkout(project: Project) -> list[Path]:
    """Return what git does not track and the user will soon run without a look: hooks and installed programs."""
    root = project.root
    configs = folders.find(root, "*/pyvenv.cfg") + folders.find(root, "*/*/pyvenv.cfg")
    paths = [hooks_folder(project), root / "node_modules/.bin"]
    paths += [config.with_name(name) for config in configs for name in ("bin", "lib")]
    return existing_inside(root, paths)


def existing_inside(folder: Path, paths: list[Path]) -> list[Path]:
    """Return the real path of each path that exists and lies in the folder. A link could lead anywhere."""
    real = {Path(os.path.realpath(path)) for path in paths if folders.exists(path)}
    return sorted(path for path in real if folder in path.parents)


class WriterCommands:
    """A writer's shell. A sandbox can hold only paths that exist, so new protected names are undone afterwards."""

    def __init__(self, folder: Path, make_shell: Callable[[bool], CommandRunner], set_aside: Path) -> None:
        self._folder = folder
        self._make_shell = make_shell
        self._set_aside = set_aside
        self._shells: dict[bool, CommandRunner] = {}
        self._lock = threading.Lock()
        self._running = 0
        self._before: dict[str, object] = {}
        self._folder_mode = 0

    def shell(self, sandboxed: bool) -> CommandRunner:
        self._begin()
        with self._lock:
            if sandboxed not in self._shells:
                self._shells[sandboxed] = self._make_shell(sandboxed)
            return self._shells[sandboxed]

    def after_command(self) -> str:
        changed = self._end()
        if not changed:
            return ""
        return f"[{listed(changed)} cannot be changed by a writer, so that was undone]"

    @contextmanager
    def guarding(self, undone: list[str]) -> Iterator[None]:
        self._begin()
        try:
            yield
        finally:
            undone += [f"write {name}" for name in self._end()]

    def _begin(self) -> None:
        with self._lock:
            if not self._running:
                self._before = self._state()
                self._folder_mode = self._mode()
            self._running += 1

    def _end(self) -> list[str]:
        """Put the protected names back as they were, and return those that had changed."""
        with self._lock:
            self._running -= 1
            if self._mode() not in (self._folder_mode, 0):  # nothing could be undone in a read-only folder
                self._folder.chmod(stat.S_IMODE(self._folder_mode))
            changed = [name for name, now in self._state().items() if now != self._before[name]]
            for name in changed:
                if os.path.lexists(self._folder / name):
                    kept = tempfile.mkdtemp(prefix=SET_ASIDE_PREFIX, dir=private_folder(self._set_aside))
                    folders.unlock(self._folder / name)
                    shutil.move(self._folder / name, kept)
                target = self._before[name]
                if isinstance(target, Path) and self._folder.is_dir():
                    (self._folder / name).symlink_to(target)
        return changed

    def _mode(self) -> int:
        """Return the folder's own mode, or 0 if it was deleted."""
        try:
            return self._folder.stat().st_mode
        except FileNotFoundError:
            return 0

    def _state(self) -> dict[str, object]:
        """Return, for each protected name, where it links to, or else whether it exists."""
        paths = {name: self._folder / name for name in PROTECTED}
        return {name: path.readlink() if path.is_symlink() else path.exists() for name, path in paths.items()}
