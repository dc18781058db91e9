"""Opens terminals, prevents sleep and identifies PID namespaces, which Linux and macOS do differently."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


def terminal_commands(shell_line: str) -> list[list[str]]:
    """Return the commands that could open a terminal window running `shell_line`, best first."""
    if sys.platform == "darwin":
        open_terminal = 'tell application "Terminal" to do script (item 1 of argv)'
        return [["osascript", "-e", "on run argv", "-e", open_terminal, "-e", "end run", shell_line]]
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return []
    terminals = (("x-terminal-emulator", "-e"), ("gnome-terminal", "--"), ("konsole", "-e"), ("xterm", "-e"))
    return [[*terminal, "sh", "-c", shell_line] for terminal in terminals]


@contextmanager
def kept_awake(on_failure: Callable[[str], object]) -> Iterator[None]:
    """Keep a Mac from sleeping until the block ends or this process dies. Other systems are left alone."""
    with ExitStack() as stack:
        if sys.platform == "darwin":
            command = ["caffeinate", "-i", "-s", "-w", str(os.getpid())]
            try:
                process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL))
                stack.callback(process.terminate)
            except OSError as error:
                on_failure(f"The machine may go to sleep, since caffeinate could not be started: {error.strerror}.")
        yield


def pid_namespace() -> str:
    """Return the name of this process's PID namespace. A process id means something only within one."""
    if sys.platform != "linux":
        return ""
    return os.readlink("/proc/self/ns/pid")  # noqa: PTH115
