"""Starts a program that outlives whatever started it."""

import signal
import subprocess
from collections.abc import Sequence


def detach(command: Sequence[str], descriptors: Sequence[int]) -> None:
    """Start a program in a session of its own, as an orphan. Of the open files it gets only `descriptors`.

    A host kills the descendants of a command that it times out, even those in a new session. An orphan is no
    longer among them.
    """
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=descriptors,
        start_new_session=True,
        check=True,
    )


def restore_signals() -> None:
    """Restore SIGINT and SIGQUIT in a detached program.

    The shell ignores both in a background job, and the program's children would inherit that.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
