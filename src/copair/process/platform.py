"""Everything that differs between Linux and macOS."""

import os
import sys

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


# macOS has a sandbox built in. On Linux, Claude Code needs these programs for one.
CLAUDE_SANDBOX_PROGRAMS = ("bwrap", "socat") if sys.platform == "linux" else ()


def terminal_commands(shell_line: str) -> list[list[str]]:
    """The ways in which to open a terminal window that runs a command line, best first."""
    if sys.platform == "darwin":
        script = ("on run argv", 'tell application "Terminal" to do script (item 1 of argv)', "end run")
        return [["osascript", *(word for line in script for word in ("-e", line)), shell_line]]
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return []
    terminals = (("x-terminal-emulator", "-e"), ("gnome-terminal", "--"), ("konsole", "-e"), ("xterm", "-e"))
    return [[*terminal, "sh", "-c", shell_line] for terminal in terminals]


def listening_sockets() -> list[str]:
    """The files of the Unix sockets on which something listens. For Linux alone."""
    with open("/proc/net/unix", "rb") as table:  # noqa: PTH123 (the keeper imports this, and pathlib is slow to)
        rows = [line.rstrip(b"\n").split(maxsplit=7) for line in table]
    paths = {os.path.realpath(os.fsdecode(row[7])) for row in rows if len(row) == 8 and row[7].startswith(b"/")}
    return sorted(path for path in paths if _reachable_in_a_sandbox(path) and not path.startswith("/dev/"))


def _reachable_in_a_sandbox(path: str) -> bool:
    """There root is like any user, so it could not even cover a socket in another user's private folder."""
    if not os.access(path, os.W_OK):
        return False
    while os.getuid() == 0 and (path := os.path.dirname(path)) != "/":  # noqa: PTH120
        try:
            folder = os.stat(path)  # noqa: PTH116
        except FileNotFoundError:
            return False
        if not (folder.st_uid == 0 or folder.st_mode & (0o010 if folder.st_gid in (0, *os.getgroups()) else 0o001)):
            return False
    return True


def pid_namespace() -> str:
    """A process id means something only where this is the same."""
    return os.readlink("/proc/self/ns/pid") if sys.platform == "linux" else ""  # noqa: PTH115


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends. macOS has no way to."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def signal_when_parent_ends(number: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, number)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)
