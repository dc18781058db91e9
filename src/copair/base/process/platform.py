"""Opens terminals and identifies PID namespaces, which Linux and macOS do differently."""

import os
import sys


def terminal_commands(shell_line: str) -> list[list[str]]:
    """Return the commands that could open a terminal window running `shell_line`, best first."""
    if sys.platform == "darwin":
        open_terminal = 'tell application "Terminal" to do script (item 1 of argv)'
        return [["osascript", "-e", "on run argv", "-e", open_terminal, "-e", "end run", shell_line]]
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return []
    terminals = (("x-terminal-emulator", "-e"), ("gnome-terminal", "--"), ("konsole", "-e"), ("xterm", "-e"))
    return [[*terminal, "sh", "-c", shell_line] for terminal in terminals]


def pid_namespace() -> str:
    """Return the name of this process's PID namespace. A process id means something only within one."""
    if sys.platform != "linux":
        return ""
    return os.readlink("/proc/self/ns/pid")  # noqa: PTH115
