"""Runs a shell command, in the sandbox or outside it, and masks its output as it comes."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from copair.base.process.supervised import output_lines, supervised
from copair.base.secrets import StreamMasker
from copair.sandbox import backend
from copair.sandbox.policy import Policy

# These tell Python or the system's loader where to find code, and for a command they can lead to a model's files.
_LOADER_PREFIXES = ("PYTHON", "LD_", "DYLD_")
_LOADER_VARIABLES = ("HOME", "GCONV_PATH", "LOCPATH")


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
        held_back = {name: environment.pop(name) for name in list(environment) if _steers_a_loader(name)}
        command = ["/usr/bin/env", *(f"{name}={value}" for name, value in held_back.items()), *command]
        environment |= own_absolute_paths(held_back)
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


def _steers_a_loader(name: str) -> bool:
    """Tell whether a variable must be kept from the programs that start a command, which run outside the sandbox."""
    return name.startswith(_LOADER_PREFIXES) or name in _LOADER_VARIABLES


def own_absolute_paths(names: Iterable[str]) -> dict[str, str]:
    """Return this process's own values for these variables, without the paths that depend on the current folder."""
    found = {}
    for name in names:
        if paths := [path for path in os.environ.get(name, "").split(os.pathsep) if path.startswith("/")]:
            found[name] = os.pathsep.join(paths)
    return found


def script(text: str) -> list[str]:
    """Return the command line for a model's command. Models write for bash."""
    return ["/bin/bash" if os.access("/bin/bash", os.X_OK) else "/bin/sh", "-c", text]
