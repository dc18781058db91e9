"""Runs a short command to its end, and returns its output."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from copair.base.errors import Failure

_MAX_SHOWN_CHARACTERS = 200


class CommandFailed(Failure):
    def __init__(self, command: Sequence[str], status: int, stdout: bytes, stderr: bytes) -> None:
        self.status = status
        self.stdout = stdout
        self.said = (stderr or stdout).decode(errors="replace").strip()
        super().__init__("command", f"`{_abbreviate(command)}` failed: {self.said or f'exit code {status}'}")


def run(
    command: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: bytes = b"",
    timeout: float = 600,
    inherited: Sequence[BinaryIO] = (),
) -> bytes:
    """Run a command and return its standard output. Any exit code but 0 raises `CommandFailed`."""
    descriptors = [file.fileno() for file in inherited]
    try:
        completed = subprocess.run(
            command, env=env, cwd=cwd, input=stdin, capture_output=True, timeout=timeout, pass_fds=descriptors
        )
    except FileNotFoundError as error:
        if error.filename != command[0]:
            raise
        raise Failure("not_installed", f"{command[0]} is not installed, or not on PATH.") from error
    except subprocess.TimeoutExpired as error:
        raise Failure("timeout", f"`{_abbreviate(command)}` did not finish in {timeout:g} s.") from error
    if completed.returncode:
        raise CommandFailed(command, completed.returncode, completed.stdout, completed.stderr)
    return completed.stdout


def _abbreviate(command: Sequence[str]) -> str:
    return " ".join(command)[:_MAX_SHOWN_CHARACTERS]
