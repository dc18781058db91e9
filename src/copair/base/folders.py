"""Tests, finds and deletes paths, also among links and in folders that are read-only or another user's."""

import glob
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

# Before Python 3.14, the methods of `Path` raise where a folder on the way cannot be entered. These return False.
exists = os.path.exists
is_dir = os.path.isdir
is_file = os.path.isfile
is_link = os.path.islink


def can_read(folder: str | Path) -> bool:
    """Tell whether a folder can be both listed and entered."""
    return os.access(folder, os.R_OK | os.X_OK)


def has_no_links(path: Path) -> bool:
    """Tell whether an absolute path is reached without a link, which a model could have made to anywhere."""
    # Before Python 3.13, `Path.resolve` raises at a loop of links.
    return ".." not in path.parts and not any(map(is_link, (path, *path.parents)))


def is_plain_file(path: Path) -> bool:
    """Tell whether an absolute path is a regular file's, with no link on the way."""
    return is_file(path) and has_no_links(path)


def can_read_file(path: Path) -> bool:
    """Tell whether a path is a regular file that may be read, and not a link to one."""
    return os.access(path, os.R_OK) and is_file(path) and not is_link(path)


def find(folder: Path, pattern: str) -> list[Path]:
    """Return what matches a glob pattern. Unlike `Path.glob`, this passes over folders that are closed or go away."""
    return [folder / name for name in glob.glob(pattern, root_dir=folder, include_hidden=True)]  # noqa: PTH207


def unlock(top: str | Path) -> None:
    """Let the owner read and write every folder at or below `top`. Links and other users' folders are left alone."""
    pending = [top]
    while pending:
        folder = pending.pop()
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            mode = os.lstat(folder).st_mode
            if not stat.S_ISDIR(mode):
                continue
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                Path(folder).chmod(stat.S_IRWXU)
            with os.scandir(folder) as entries:
                pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]


def delete(path: str | Path) -> None:
    """Delete a file, a link or a folder, if it exists.

    If a folder holds another user's files, everything else in it is deleted before PermissionError is raised.
    """
    path = Path(path)
    try:
        if not stat.S_ISDIR(path.lstat().st_mode):
            path.unlink()
            return
    except (FileNotFoundError, NotADirectoryError):
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        unlock(path)
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            raise
