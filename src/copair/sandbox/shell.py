"""Runs a shell command, in the sandbox or outside it, and masks its output as it comes."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from copair.process.supervised import output_lines, supervised
from copair.sandbox import backend
from copair.sandbox.policy import Policy
from copair.secrets import StreamMasker


@dataclass(frozen=True)
class Shell:
    """A folder, with the policy and the variables under which commands run there."""

    folder: Path
    environment: dict[str, str]
    policy: Policy | None
    """None runs commands with the user's own rights."""
    secrets: Sequence[str] = ()
    """Values to mask, beyond those that look like keys."""
    locks: Sequence[IO[bytes]] = field(default_factory=list)
    """Held until the last process of a command is gone."""

    def run(
        self,
        command: Sequence[str],
        seconds: float,
        on_line: Callable[[str], None],
        on_tick: Callable[[], None],
    ) -> int | None:
        """Return the command's exit code, or None if it ran out of time. `on_tick` stops it by raising."""
        environment = {**self.environment, "PWD": str(self.folder)}
        if self.policy:
            command = [*backend.command_prefix(self.policy), *command]
            environment |= backend.variables(self.policy)
        masker = StreamMasker(self.secrets, on_line)
        deadline = time.monotonic() + seconds
        with supervised(
            command,
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            locks=self.locks,
        ) as process:
            for line in output_lines(process):
                if line is not None:
                    masker.add(line.decode(errors="replace"))
                    continue
                masker.flush()
                on_tick()
                if time.monotonic() > deadline:
                    masker.close()
                    return None
        masker.close()
        return process.returncode


def script(text: str) -> list[str]:
    """Return the command line for a model's command. Models write for bash."""
    return ["/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh", "-c", text]
