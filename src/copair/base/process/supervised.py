"""Runs a long command under a supervisor, and reads its output line by line."""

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
_CHUNK_BYTES = 65_536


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
    """Start a command under a supervisor, and yield the supervisor, whose output and exit code are the command's.

    When the block ends, so have the command and all that it started. `locks` stay held until then.
    """
    lifeline, our_end = os.pipe()  # closing our end tells the supervisor to stop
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
        os.close(our_end)
        raise
    finally:
        os.close(lifeline)
    try:
        yield supervisor
    finally:
        os.close(our_end)
        for _ in output_lines(supervisor):  # a full pipe would keep the command from exiting cleanly
            pass
        supervisor.__exit__(None, None, None)
        was_killed = supervisor.returncode < 0
        if was_killed and "COPAIR_JOB" in env:
            end_orphans(env["COPAIR_JOB"])


def output_lines(process: subprocess.Popen[bytes]) -> Iterator[bytes | None]:
    """Yield each line of output until the process ends.

    None is yielded at least once a tick, so that the reader can watch the clock.
    """
    assert process.stdout
    pending = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while True:
            ended = process.poll() is not None
            if selector.select(TICK_SECONDS):
                chunk = os.read(process.stdout.fileno(), _CHUNK_BYTES)
                if not chunk:
                    break
                pending += chunk
                if b"\n" in chunk:
                    *lines, pending = pending.split(b"\n")
                    yield from map(bytes, lines)
                elif len(pending) > MAX_LINE_BYTES:
                    yield bytes(pending)
                    pending = bytearray()
            elif ended:
                break
            yield None
    if pending:
        yield bytes(pending)
    process.wait()
