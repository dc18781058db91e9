"""Long commands, run under a supervisor and read line by line."""

import os
import selectors
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from copair.base.process.orphans import SUPERVISOR, end_orphans

TICK_SECONDS = 0.1
MAX_LINE_BYTES = 16_000_000


@contextmanager
def supervised(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: IO[bytes] | int,
    stderr: IO[bytes] | int,
    locks: Sequence[IO[bytes]] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    """When the block ends, so have the command and all that it started. `locks` stay held until then."""
    lifeline, holder = os.pipe()
    try:
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-S", SUPERVISOR, str(lifeline), *command],
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=[lifeline, *(lock.fileno() for lock in locks)],
            start_new_session=True,
        )
    except OSError:
        os.close(holder)
        raise
    finally:
        os.close(lifeline)
    try:
        yield supervisor
    finally:
        os.close(holder)
        for _ in output_lines(supervisor):  # a full pipe would keep the command from ending in good order
            pass
        supervisor.__exit__(None, None, None)
        if supervisor.returncode < 0 and "COPAIR_JOB" in env:
            end_orphans(env["COPAIR_JOB"])


def output_lines(process: subprocess.Popen[bytes]) -> Iterator[bytes | None]:
    """Each line until the process ends, and None at least once a tick, so that the reader can watch the clock."""
    assert process.stdout
    pending = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while True:
            ended = process.poll() is not None
            if selector.select(TICK_SECONDS):
                if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                    break
                pending += chunk
                if b"\n" in chunk or len(pending) > MAX_LINE_BYTES:
                    *lines, rest = pending.split(b"\n") if b"\n" in chunk else (pending, bytearray())
                    pending = rest
                    yield from map(bytes, lines)
            elif ended:
                break
            yield None
    if pending:
        yield bytes(pending)
    process.wait()
