"""Keeps laws and pause files safe from `git clean` and `git stash`, while `rm` still removes them.

git is told to ignore them, which is enough unless it is given `-x` or `--all`. For that case there are copies in git's
folder, and a marker beside the files, which git removes along with them. Only a missing marker brings them back.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from copair.base.homes import can_write
from copair.base.project import Project
from copair.hosts.loop.law import MAX_BYTES

_PATTERNS = (".claude/*loop*.local.md", ".claude/*loop*.stop", ".stop")
_MARKER = ".copair-loop"
_IGNORED = (*_PATTERNS, _MARKER, f".claude/{_MARKER}")


def protect(project: Project) -> None:
    """Put back what git has removed, and bring the copies up to date. A sandbox allows neither; the hook catches up."""
    if not project.git_dir or not project.common_dir or not can_write(project.common_dir):
        return
    for root, git_dir in {project.main_root: project.common_dir, project.root: project.git_dir}.items():
        copies = git_dir / "copair/loop-files"
        with suppress(OSError):
            _restore(copies, root)
            if _files_in(root) or copies.exists():
                _ignore(project.common_dir / "info/exclude")
                _update_copies(root, copies)
                _update_markers(root)


def _restore(copies: Path, root: Path) -> None:
    for name in _files_in(copies):
        was_cleaned = not (root / name).with_name(_MARKER).exists()
        if was_cleaned and not os.path.lexists(root / name):
            _copy(copies / name, root / name)


def _update_markers(root: Path) -> None:
    in_use = {root / name.parent for name in _files_in(root)}
    for folder in (root, root / ".claude"):
        if folder in in_use:
            (folder / _MARKER).touch()
        else:
            (folder / _MARKER).unlink(missing_ok=True)


def _update_copies(root: Path, copies: Path) -> None:
    present = _files_in(root)
    for name in _files_in(copies) - present:
        (copies / name).unlink()
    for name in present:
        partial = copies / f"partial-{os.getpid()}"
        _copy(root / name, partial)
        (copies / name).parent.mkdir(exist_ok=True)
        partial.replace(copies / name)


def _files_in(folder: Path) -> set[Path]:
    found = [path for pattern in _PATTERNS for path in folder.glob(pattern)]
    return {path.relative_to(folder) for path in found if _can_be_copied(path)}


def _can_be_copied(path: Path) -> bool:
    return path.is_symlink() or (path.is_file() and path.stat().st_size <= MAX_BYTES)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def _ignore(exclude_file: Path) -> None:
    exclude_file.parent.mkdir(exist_ok=True)
    with exclude_file.open("a+b") as file:
        file.seek(0)
        listed = file.read().splitlines()
        missing = [line for line in (f"/{pattern}".encode() for pattern in _IGNORED) if line not in listed]
        if missing:
            file.write(b"\n".join([b"", b"# copair's laws and pause files", *missing, b""]))
