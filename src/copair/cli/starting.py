"""What every command that starts a job does first."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from copair.agents.sandboxed import refuse_inside_sandbox
from copair.errors import Refused
from copair.jobs.folder import JobFolder
from copair.project import Project


def refuse_inside_job() -> None:
    if job_id := os.environ.get("COPAIR_JOB"):
        raise Refused(f"This agent was started by copair's job {job_id}, and may not start or steer jobs itself.")


def refuse_to_start() -> None:
    refuse_inside_job()
    refuse_inside_sandbox()


@contextmanager
def new_job(project: Project) -> Iterator[JobFolder]:
    """A folder in which to prepare a job. It is removed unless the job starts."""
    refuse_to_start()
    folder = JobFolder.create(project)
    try:
        yield folder
    finally:
        if not folder.record_file.exists():
            shutil.rmtree(folder.path, ignore_errors=True)
