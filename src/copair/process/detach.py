"""A process that outlives whatever started it."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO


def detach(work: Callable[[], None], log: Path, keep: IO[bytes]) -> None:
    """Run `work` in a grandchild with a session of its own. Of the open files it gets only `keep`.

    A host kills the descendants of a command that it times out, even those in a new session. An orphan is no
    longer among them.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if os.fork() == 0:
            os.chdir("/")
            _leave_the_terminal(log, keep.fileno())
            work()
    finally:
        os._exit(0)


def _leave_the_terminal(log: Path, keep: int) -> None:
    nothing = os.open(os.devnull, os.O_RDONLY)
    # Inherited descriptors are replaced and not closed, because objects that own them may still be collected.
    for path in list(Path("/dev/fd").iterdir()):
        if int(path.name) not in (keep, nothing):
            os.dup2(nothing, int(path.name), inheritable=int(path.name) <= 2)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    os.dup2(output, 1)
    os.dup2(output, 2)
