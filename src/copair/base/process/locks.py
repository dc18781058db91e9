"""File locks. The kernel frees one when the last process that has it open ends, however that happens."""

import fcntl
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

_POLL_SECONDS = 0.05


def try_lock(path: Path, shared: bool = False) -> BinaryIO | None:
    """Take a lock without waiting, and return the open file that holds it, or None if it is taken.

    Closing the file frees the lock. A child that inherits the file holds the lock too.
    """
    file: BinaryIO
    if shared:
        file = path.open("rb")  # so that it works where nothing may be written
        operation = fcntl.LOCK_SH
    else:
        file = path.open("ab")
        operation = fcntl.LOCK_EX
    try:
        fcntl.flock(file, operation | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def wait_for_lock(path: Path, while_waiting: Callable[[], None]) -> BinaryIO:
    """Wait for an exclusive lock, and return the open file that holds it. `while_waiting` can give up by raising."""
    while not (file := try_lock(path)):
        while_waiting()
        time.sleep(_POLL_SECONDS)
    return file


def is_locked(path: Path) -> bool:
    try:
        file = try_lock(path, shared=True)
    except FileNotFoundError:
        return False
    if file:
        file.close()
    return file is None
