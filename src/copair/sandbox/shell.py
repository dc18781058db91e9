"""Runs a shell command, in the sandbox or outside it, and masks its output as it comes."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from copair.base.colour import without_colour
from copair.base.process.supervised import output_lines, supervised
from copair.base.secrets import StreamMasker
from copair.sandbox import backend
from copair.sandbox.policy import Policy

# These tell Python or the system's loader where to find code, and for a command they can lead to a model's files.
_LOADER_PREFIXES = ("PYTHON", "LD_", "DYLD_")
_LOADER_VARIABLES = ("HOME", "GCONV_PATH", "LOCPATH")


@dataclass(frozen=True)
class CommandRunner:
    """A folder, with the policy and the variables under which commands run there."""

    folder: Path
    environment: dict[str, str]
    policy: Policy | None
    """None runs commands with the user's own rights."""
    secrets: Sequence[str] = ()
    """Values to mask, beyond those that look like keys."""
    locks: Sequence[IO[bytes]] = field(default_factory=list)
    """Locks that stay held until the last process of a command is gone."""

    def run(
        self,
        command: Sequence[str],
        seconds: float,
        on_line: Callable[[str], None],
        on_tick: Callable[[], None],
        keeps_colour: bool = True,
    ) -> int | None:
        """Run a command, and return its exit code, or None if it ran out of time. `on_tick` can stop it by raising."""
        environment = {**self.environment, "PWD": str(self.folder)}
        # The supervisor and the sandbox's own program run outside the sandbox, so `env` sets these only inside it.
        loader_names = [name for name in environment if _is_loader_variable(name)]
        assignments = [f"{name}={environment.pop(name)}" for name in loader_names]
        command = ["/usr/bin/env", *assignments, *command]
        environment |= own_absolute_paths(loader_names)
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
                    text = line.decode(errors="replace")
                    masker.add(text if keeps_colour else without_colour(text))
                    continue
                masker.flush()
                on_tick()
                if time.monotonic() > deadline:
                    masker.close()
                    return None
        masker.close()
        return process.returncode


def _is_loader_variable(name: str) -> bool:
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
    if os.access("/bin/bash", os.X_OK):
        return ["/bin/bash", "-c", text]
    return ["/bin/sh", "-c", text]
