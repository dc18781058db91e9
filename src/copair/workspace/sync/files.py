"""Copying and removing files, with reflinks where the file system has them."""

import fcntl
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

_FICLONE = 0x40049409


def clone(source: str, target: str) -> bool:
    """Make `target` a new file that shares its data with `source`, and tell whether the file system could."""
    if sys.platform == "darwin":
        import ctypes

        return bool(ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)
    with Path(source).open("rb") as original, Path(target).open("xb") as copy, suppress(OSError):
        fcntl.ioctl(copy, _FICLONE, original.fileno())
        return True
    Path(target).unlink()
    return False


def can_clone(source: Path, folder: Path) -> bool:
    """Tell whether files from where `source` is can be cloned into `folder`."""
    trial = folder / "clone-trial"
    try:
        trial.unlink(missing_ok=True)
        return clone(str(source), str(trial))
    except OSError:
        return False
    finally:
        trial.unlink(missing_ok=True)


def copy(source: str, target: str) -> None:
    """Copy a regular file with its mode and its time."""
    if not clone(source, target):
        shutil.copyfile(source, target)
    shutil.copystat(source, target)


def remove(path: str | Path) -> None:
    """Remove a file, a link or a folder, also where a tool has made folders read-only, as Go does."""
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
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)
