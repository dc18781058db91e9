"""Everything that differs between Linux and macOS."""

import os
import sys


def terminal_commands(shell_line: str) -> list[list[str]]:
    """The ways in which to open a terminal window that runs a command line, best first."""
    if sys.platform == "darwin":
        script = ("on run argv", 'tell application "Terminal" to do script (item 1 of argv)', "end run")
        return [["osascript", *(word for line in script for word in ("-e", line)), shell_line]]
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return []
    terminals = (("x-terminal-emulator", "-e"), ("gnome-terminal", "--"), ("konsole", "-e"), ("xterm", "-e"))
    return [[*terminal, "sh", "-c", shell_line] for terminal in terminals]


def pid_namespace() -> str:
    """A process id means something only where this is the same."""
    return os.readlink("/proc/self/ns/pid") if sys.platform == "linux" else ""  # noqa: PTH115
