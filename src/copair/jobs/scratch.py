"""A job that runs inside a command, with no worker, and leaves no record."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from copair.base import records
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.jobs.folder import JobFolder, Limits, Record
from copair.jobs.job import Job


@contextmanager
def scratch_job(project: Project, kind: str) -> Iterator[Job]:
    folder = JobFolder.create(project, private_folder(project.cache / "trials"))
    try:
        record = Record(id=folder.id, kind=kind, title="", root=str(project.root), created=time.time(), limits=Limits())
        records.write(folder.record_file, record)
        yield Job(folder, project)
    finally:
        shutil.rmtree(folder.path, ignore_errors=True)
