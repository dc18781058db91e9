"""Short commands, run to their end."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from copair.base.errors import Failure


class CommandFailed(Failure):
    def __init__(self, command: Sequence[str], status: int, stdout: bytes, stderr: bytes) -> None:
        self.status = status
        self.stdout = stdout
        self.said = (stderr or stdout).decode(errors="replace").strip()
        super().__init__("command", f"`{' '.join(command)[:200]}` failed: {self.said or f'exit code {status}'}")


def run(
    command: Sequence[str], *, env: Mapping[str, str], cwd: Path | None = None, stdin: bytes = b"", timeout: float = 600
) -> bytes:
    """The command's output. Any exit code but 0 is an error."""
    try:
        done = subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True, timeout=timeout)
    except FileNotFoundError as error:
        if error.filename != command[0]:
            raise
        raise Failure("not_installed", f"{command[0]} is not installed, or not on PATH.") from error
    except subprocess.TimeoutExpired as error:
        raise Failure("timeout", f"`{' '.join(command)[:200]}` did not finish in {timeout:g} s.") from error
    if done.returncode:
        raise CommandFailed(command, done.returncode, done.stdout, done.stderr)
    return done.stdout
