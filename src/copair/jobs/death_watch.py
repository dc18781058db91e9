"""Notifies the user of a worker that was killed, and so could not do that itself.

A shell waits on a pipe from the worker. If the pipe closes before a line has come, the shell runs this module.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from copair.base.project import Project
from copair.jobs.folder import JobFolder


@contextmanager
def watched(paths: list[str], started: float) -> Iterator[None]:
    """Enclose a worker's work. `paths` are the job's folder, followed by the project's."""
    report = [sys.executable, "-P", "-m", __name__, str(started), *paths]
    command = ["/bin/sh", "-c", 'read -r line || exec "$@"', "sh", *report]
    # It has a session of its own, so that it outlives a kill of the worker's whole group.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watcher:
        yield
        watcher.communicate(b"\n")


def _report_death(started: str, *paths: str) -> None:
    from copair.jobs import notify  # a worker need not import it this early

    path, *places = map(Path, paths)
    folder = JobFolder(path)
    if not folder.record_file.exists() or folder.cancel_file.exists():  # a cancel kills a worker that does not stop
        return
    record = folder.status()
    if record.state == "crashed":
        notify.job_stopped(folder, Project(*places), record, float(started))


if __name__ == "__main__":
    _report_death(*sys.argv[1:])
