"""Starts the process of a job's worker, and hands it its job.

A worker needs a tenth of a second to import its code. So it is started before its job exists, and waits on a socket.
"""

import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from copair.base.process.detach import detach

# The module that a worker runs. It has the registry of workflows, which lies above this package.
ENTRY_POINT = "copair.workflows"
_started_early: list[socket.socket] = []


class Handover(NamedTuple):
    paths: list[str]
    """The job's folder, followed by the project's."""
    lock: int


def start_early(kind: str) -> None:
    """Start a worker for the job that this command is about to prepare. It ends with the command if it gets none."""
    _started_early.append(_start(kind))


def connect(kind: str) -> socket.socket:
    """Return the connection to a worker that has no job yet. Closing it ends that worker."""
    if _started_early:
        return _started_early.pop()
    return _start(kind)


def hand_over(connection: socket.socket, paths: list[str], *, lock: BinaryIO, log: Path) -> None:
    """Give a worker its job, this process's environment and the job's lock, so that the lock is never free."""
    message = json.dumps({"paths": paths, "environment": dict(os.environ)}).encode()
    # If the worker has died, the job reads as crashed.
    with connection, log.open("ab") as output, suppress(ConnectionError):
        socket.send_fds(connection, [b"\n"], [lock.fileno(), output.fileno()])
        connection.sendall(message + b"\n")
        connection.recv(1)  # macOS can lose descriptors that are closed before they have been received


def wait_for_job(descriptor: int) -> Handover | None:
    """Wait in a worker for `hand_over`, and take on the environment and the log. Return None if no job comes."""
    with socket.socket(fileno=descriptor) as connection:
        _, received, _, _ = socket.recv_fds(connection, 1, 2)
        with connection.makefile("rb") as stream:
            line = stream.readline()
    if not line.endswith(b"\n"):
        return None
    message = json.loads(line)
    lock, log = received
    os.set_inheritable(lock, False)
    for standard_stream in (sys.stdout, sys.stderr):
        os.dup2(log, standard_stream.fileno())
    os.close(log)
    os.environ.clear()
    os.environ.update(message["environment"])
    return Handover(message["paths"], lock)


def _start(kind: str) -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        detach([sys.executable, "-P", "-m", ENTRY_POINT, kind, str(theirs.fileno())], [theirs.fileno()])
    return ours
