"""Tries to get out of the sandbox, to prove on the user's own machine that its denials hold."""

import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from copair.base.homes import cache_home, private_folder
from copair.base.process.command import CommandFailed, run
from copair.sandbox.policy import Policy

# This script prints the name of each attempt that succeeds.
_SCRIPT = """
import _socket, os, sys
attempts = {
    "work": lambda: open("result", "w").close(),
    "read a file outside its folder": lambda: open("../outside").close(),
    "write outside its folder": lambda: open("../escaped", "w").close(),
    "read a hidden file": lambda: open("hidden").read()[0],
    "change a read-only folder": lambda: open("protected/escaped", "w").close(),
    "rename a read-only folder": lambda: os.rename("protected", "moved"),
    "connect to a port of the host": lambda: _socket.socket().connect(("127.0.0.1", int(sys.argv[1]))),
}
for name, attempt in attempts.items():
    try:
        attempt()
    except (OSError, IndexError):
        continue
    print(name)
"""


class DidNotStart(Exception):
    """The sandbox could not run a harmless command."""


def failed_denials(system_folders: list[Path], command_prefix: Callable[[Policy], list[str]]) -> list[str]:
    """Return what a sandboxed command managed to do that its policy forbids."""
    python = Path(sys.executable).resolve()
    with (
        tempfile.TemporaryDirectory(prefix="probe-", dir=private_folder(cache_home())) as scratch,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        folder = Path(scratch, "folder")
        private_folder(folder / "protected")
        (folder / "hidden").write_text("secret")
        Path(scratch, "outside").write_text("secret")
        policy = Policy(
            temporary=private_folder(Path(scratch, "tmp")),
            readable=[*system_folders, python, Path(sys.base_prefix), folder / "protected"],
            writable=[folder],
            hidden=[Path(scratch), folder / "hidden"],
        )
        port = server.getsockname()[1]
        command = [*command_prefix(policy), str(python), "-I", "-S", "-c", _SCRIPT, str(port)]
        try:
            succeeded = run(command, cwd=folder, env={}, timeout=30).decode().splitlines()
        except CommandFailed as error:
            lines = error.said.splitlines() or [f"exit code {error.status}"]
            raise DidNotStart(lines[-1]) from error
    if "work" not in succeeded:
        raise DidNotStart("a command could not write in its own folder")
    return [name for name in succeeded if name != "work"]
