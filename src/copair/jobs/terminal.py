"""Lets a job's worker, which has no terminal, run a command in that of the user who is following the job."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.base.process.locks import is_locked, try_lock
from copair.jobs.folder import JobFolder, Progress
from copair.jobs.job import Job

Batches = Iterable[list[Progress]]

KEPT_OUTPUT_CHARACTERS = 8000


class _TerminalRequest(Struct):
    command: list[str]
    folder: Path
    variables: dict[str, str | None]
    """How its environment differs from the user's, which is not written down. None unsets a variable."""
    seconds: float


class TerminalResult(Struct):
    exit_code: int | None
    output: str


def run_there(
    job: Job, command: list[str], folder: Path, environment: dict[str, str], seconds: float
) -> TerminalResult | None:
    """Run a command in the user's terminal. Return None if nobody follows the job from one."""
    lock, request, result = _files(job.folder)
    if not is_locked(lock):
        return None
    names = {*environment, *os.environ}
    variables = {name: environment.get(name) for name in names if environment.get(name) != os.environ.get(name)}
    result.unlink(missing_ok=True)
    records.write(request, _TerminalRequest(command, folder, variables, seconds))
    try:
        while is_locked(lock) and not result.exists():
            job.check()
            time.sleep(0.02)
        return records.read_optional(result, TerminalResult) or TerminalResult(None, "The terminal was closed.")
    finally:
        request.unlink(missing_ok=True)
        result.unlink(missing_ok=True)


@contextmanager
def lending(folder: JobFolder) -> Iterator[Callable[[Batches], Batches]]:
    """Lend the job this process's terminal, if it has one. The job's progress must go through what this yields."""
    lock, request, _ = _files(folder)
    held = None
    if sys.stdin and sys.stdin.isatty():
        held = try_lock(lock)
    if not held:
        yield iter
        return
    with held:
        request.unlink(missing_ok=True)  # left by a worker that was killed
        yield partial(_serving, folder)


def _serving(folder: JobFolder, progress: Batches) -> Batches:
    """Pass a job's progress on, and in between run what its worker asks for."""
    _, request_file, result_file = _files(folder)
    for batch in progress:
        yield batch
        if request := records.read_optional(request_file, _TerminalRequest):
            request_file.unlink(missing_ok=True)
            records.write(result_file, _run(request))


def _run(request: _TerminalRequest) -> TerminalResult:
    variables = {"GPG_TTY": os.ttyname(sys.stdin.fileno()), **os.environ, **request.variables}
    print(file=sys.stderr, flush=True)  # a prompt gets a line of its own
    try:
        done = subprocess.run(
            request.command,
            cwd=request.folder,
            env={name: value for name, value in variables.items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=request.seconds,
        )
    except subprocess.TimeoutExpired:
        return TerminalResult(None, "It ran out of time.")
    return TerminalResult(done.returncode, done.stdout.decode(errors="replace")[-KEPT_OUTPUT_CHARACTERS:].strip())


def _files(folder: JobFolder) -> tuple[Path, Path, Path]:
    """Return the paths of the lock, the request and the result."""
    return folder.path / "terminal.lock", folder.path / "terminal-request.json", folder.path / "terminal-result.json"
