"""Copying and removing files, with reflinks where the file system has them."""

import fcntl
import os
import shlex
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from copair.base import folders

_FICLONE = 0x40049409
_UNDELETABLE = ".undeletable-"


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


def remove(path: Path) -> None:
    """Make room at `path`. A folder that cannot be deleted, since it holds another user's files, is renamed."""
    try:
        folders.delete(path)
    except PermissionError:
        path.rename(path.with_name(f"{path.name}{_UNDELETABLE}{time.time_ns()}"))


def undeletable_in(folder: Path) -> list[Path]:
    """Return what `remove` had to rename in a folder."""
    return sorted(folder.glob(f"*{_UNDELETABLE}*"))


def describe_undeletable(paths: list[Path]) -> str:
    command = shlex.join(["sudo", "rm", "-r", *map(str, paths)])
    return f"A command left another user's files, as Docker does, which copair cannot delete. Run `{command}`."
