"""Tells which folders have been written to since a moment, at a fraction of the cost of comparing their files."""

import os
import time
from pathlib import Path

from copair.base.errors import Failure
from copair.base.process.command import run

LONGEST_TICK_SECONDS = 0.02


class Stamp:
    """A file that marks the moment at which it was made."""

    def __init__(self, file: Path) -> None:
        self._file = file
        # File times advance in ticks. A write in the stamp's own tick has to count as later, so that is a new one.
        first = now = _touch(file)
        deadline = time.monotonic() + LONGEST_TICK_SECONDS
        while now == first and time.monotonic() < deadline:
            time.sleep(0.001)
            now = _touch(file)
        os.utime(file, ns=(now - 1, now - 1))
        self._time = file.stat().st_mtime_ns

    def has_writes_in(self, folders: list[Path]) -> bool:
        """Tell whether anything in these folders may have been added, changed or removed. In doubt, it has.

        Every such write sets the ctime of a file or of its folder, and no program can put that back.
        """
        try:
            if self._file.stat().st_mtime_ns != self._time:
                return True
            command = ["find", *map(str, folders), "-cnewer", str(self._file), "-print", "-quit"]
            return bool(run(command, env={"PATH": os.defpath}))
        except (Failure, OSError):
            return True


def _touch(file: Path) -> int:
    """Return the time as the file system has it."""
    file.touch()
    return file.stat().st_mtime_ns
