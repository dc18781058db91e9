"""Files that no snapshot holds: those that git ignores, secret ones, and nested repositories."""

import os
import shutil
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from copair import records
from copair.git.snapshot import ignored_paths
from copair.project import SHARED_FOLDER
from copair.text import storable
from copair.workspace.desk import Desk

MOST_ORIGINALS = 500
MOST_ORIGINAL_BYTES = 20_000_000


def fingerprints(desk: Desk) -> dict[str, str]:
    """For each, a value that changes when anything in it does. The folder that copair itself uses is left out."""
    return {
        storable(name): records.digest(
            sorted((info.st_ino, info.st_size, info.st_mtime_ns) for _, info in _files(desk.folder / name))
        )
        for name in _names(desk)
        if not name.startswith(f"{SHARED_FOLDER}/")
    }


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted({name for name, _ in before.items() ^ after.items()})


def set_aside(desk: Desk, since: int, destination: Path | None) -> list[str]:
    """Move out, or with no destination delete, those files that were written since then."""
    moved = []
    for name in _names(desk):
        for path, info in _files(desk.folder / name):
            # Package managers link to a shared cache, where any other install would touch the change time.
            if (info.st_mtime_ns if info.st_nlink > 1 else info.st_ctime_ns) <= since:
                continue
            if destination:
                target = destination / str(since) / path.relative_to(desk.folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)
            else:
                path.unlink()
            if (original := _originals(desk) / path.relative_to(desk.folder)).is_file():
                shutil.copy(original, path)
            else:
                moved.append(storable(name))
    return list(dict.fromkeys(moved))


def keep_originals(desk: Desk) -> None:
    """Copy the small things that setup generated, to put back if the writer's own build replaces them."""
    shutil.rmtree(_originals(desk), ignore_errors=True)
    for name in _names(desk):
        files = list(islice(_files(desk.folder / name), MOST_ORIGINALS + 1))
        if len(files) <= MOST_ORIGINALS and sum(info.st_size for _, info in files) <= MOST_ORIGINAL_BYTES:
            for path, info in files:
                if stat.S_ISREG(info.st_mode):
                    (copy := _originals(desk) / path.relative_to(desk.folder)).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(path, copy)


def _originals(desk: Desk) -> Path:
    return desk.job.folder.worktrees / ".from-setup"


def _names(desk: Desk) -> list[str]:
    left_out = [skipped.file for skipped in desk.snapshot().left_out]
    return [*left_out, *ignored_paths(desk.store)]


def _files(top: Path) -> Iterator[tuple[Path, os.stat_result]]:
    try:
        info = top.lstat()
        children = list(top.iterdir()) if stat.S_ISDIR(info.st_mode) else None
    except OSError:  # gone, or another user's
        return
    if children is None:
        yield top, info
    for child in children or []:
        yield from _files(child)
