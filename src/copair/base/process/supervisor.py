"""`supervisor LIFELINE COMMAND...` runs a command, and leaves none of its processes behind.

LIFELINE is a pipe from the worker. It closes when the worker asks for a stop, or dies. Locks that the supervisor
inherits stay held until the last process is gone.

It starts for every command, so it runs without `site` and imports as little as it can.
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
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, command: list[str]) -> int:
    _prctl(PR_SET_CHILD_SUBREAPER, 1)  # become the parent of any descendant whose own parent ends
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    child = _start(command)
    while (status := _reap(child)) is None:
        ready, _, _ = select.select([lifeline, woken], [], [])
        if lifeline in ready or signal.SIGTERM in os.read(woken, 1024):
            break
    if status is None or _has_lasting_children(woken):
        _stop_in_stages(child if status is None else None)
    _kill_group(child)
    code = -signal.SIGTERM if status is None else os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code


def _start(command: list[str]) -> int:
    if child := os.fork():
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
    os._exit(127)


def _reap(child: int) -> int | None:
    """The child's status once it has ended. Adopted orphans that ended before it are collected too."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == child:
            return ended[1]
    return None


def _has_lasting_children(woken: int) -> bool:
    """Tell whether any child outlives a moment's grace. bubblewrap always leaves one that is just ending."""
    for _ in range(3):
        if not _has_children():
            return False
        if select.select([woken], [], [], SECONDS_OF_GRACE)[0]:
            os.read(woken, 1024)
    return _has_children()


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _stop_in_stages(child: int | None) -> None:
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
    listed_first = supervisor.children(recursive=True)  # where orphans are not adopted, this is the last chance
    stop([process for process in listed_first if process.pid == child], signal.SIGTERM, SECONDS_TO_SAVE_STATE)
    left = stop([*{*listed_first, *supervisor.children(recursive=True)}], signal.SIGTERM, SECONDS_FOR_LEFTOVERS)
    for _ in range(5):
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
