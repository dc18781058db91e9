"""`supervisor LIFELINE COMMAND...` runs a command, and leaves none of its processes behind.

LIFELINE is a pipe from the worker. It closes when the worker asks for a stop, or dies. Locks that the supervisor
inherits stay held until the last process is gone.

This script starts for every command, so it runs without `site` and imports as little as it can.
"""

import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` itself imports enum, which takes as long as Python's start

SECONDS_TO_SAVE_STATE = 3
SECONDS_FOR_LEFTOVERS = 1
SECONDS_OF_GRACE = 0.02
GRACE_PERIODS = 3
KILL_ATTEMPTS = 5
SIGNAL_EXIT_BASE = 128  # as in a shell, death by signal N is exit code 128 + N
EXIT_CANNOT_RUN = 127
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, command: list[str]) -> int:
    _prctl(PR_SET_CHILD_SUBREAPER, 1)  # become the parent of any descendant whose own parent ends
    wakeup_reader, wakeup_writer = os.pipe()
    os.set_blocking(wakeup_writer, False)
    signal.set_wakeup_fd(wakeup_writer)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    child = _start(command)
    status = _wait(child, lifeline, wakeup_reader)
    if status is None:
        _stop_in_stages(child)
    elif _has_lasting_children(wakeup_reader):
        _stop_in_stages(None)
    _kill_group(child)
    return _exit_code(status)


def _wait(child: int, lifeline: int, wakeup_reader: int) -> int | None:
    """Return the child's wait status, or None if the supervisor is told to stop first."""
    while (status := _reap(child)) is None:
        ready, _, _ = select.select([lifeline, wakeup_reader], [], [])
        if lifeline in ready or signal.SIGTERM in os.read(wakeup_reader, 1024):
            return None
    return status


def _exit_code(status: int | None) -> int:
    if status is None:
        return SIGNAL_EXIT_BASE + signal.SIGTERM
    if os.WIFSIGNALED(status):
        return SIGNAL_EXIT_BASE + os.WTERMSIG(status)
    return os.WEXITSTATUS(status)


def _start(command: list[str]) -> int:
    """Start the command in a session of its own, with only the standard streams open. Return its process id."""
    child = os.fork()
    if child:
        return child
    try:
        os.setsid()
        _prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        for name in os.listdir("/dev/fd"):  # noqa: PTH208 (pathlib would slow every turn)
            if int(name) > 2:
                os.closerange(int(name), int(name) + 1)
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    os._exit(EXIT_CANNOT_RUN)


def _reap(child: int) -> int | None:
    """Return the child's wait status if it has ended. Adopted orphans that ended before it are collected too."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == 0:
            return None
        if pid == child:
            return status


def _has_lasting_children(wakeup_reader: int) -> bool:
    """Tell whether any child outlives a moment's grace. bubblewrap always leaves one that is just ending."""
    for _ in range(GRACE_PERIODS):
        if not _has_children():
            return False
        if select.select([wakeup_reader], [], [], SECONDS_OF_GRACE)[0]:
            os.read(wakeup_reader, 1024)
    return _has_children()


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _stop_in_stages(child: int | None) -> None:
    """Terminate the child if it still runs, then terminate every descendant, then kill those that are left."""
    import site
    from contextlib import suppress

    site.main()
    import psutil  # it matches a process's start time before each signal

    def stop(processes: list[psutil.Process], number: int, seconds: float) -> list[psutil.Process]:
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)
        return psutil.wait_procs(processes, seconds)[1]

    supervisor = psutil.Process()
    descendants = supervisor.children(recursive=True)  # where orphans are not adopted, this is the last chance
    stop([process for process in descendants if process.pid == child], signal.SIGTERM, SECONDS_TO_SAVE_STATE)
    left = stop([*{*descendants, *supervisor.children(recursive=True)}], signal.SIGTERM, SECONDS_FOR_LEFTOVERS)
    for _ in range(KILL_ATTEMPTS):
        left = stop([*{*left, *supervisor.children(recursive=True)}], signal.SIGKILL, SECONDS_FOR_LEFTOVERS)


def _kill_group(leader: int) -> None:
    try:
        os.killpg(leader, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _prctl(option: int, value: int) -> None:
    """Set an option of this process on Linux. macOS has nothing like it."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
