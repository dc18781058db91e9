"""File locks. The kernel frees one when the last process that has it open ends, however that happens."""

import fcntl
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO


def try_lock(path: Path, shared: bool = False) -> BinaryIO | None:
    """An open file that holds the lock until it is closed. A child that inherits it holds the lock too."""
    file = path.open("rb" if shared else "ab")  # a shared lock can be had where nothing may be written
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def wait_for_lock(path: Path, while_waiting: Callable[[], None]) -> BinaryIO:
    """`while_waiting` ends the wait by raising."""
    while not (file := try_lock(path)):
        while_waiting()
        time.sleep(0.05)
    return file


def is_locked(path: Path) -> bool:
    try:
        file = try_lock(path, shared=True)
    except FileNotFoundError:
        return False
    if file:
        file.close()
    return file is None
