"""Jobs in the states that these tests need."""

import subprocess

from copair.base import records
from copair.base.project import Project
from copair.jobs.folder import JobFolder, Limits, Record
from copair.testing import HttpError, Silence
from tests.world import COPAIR, eventually

LIMIT = HttpError(429, {"type": "usage_limit_reached", "message": "limit"})


def hanging_job(world, *args):
    world.script(Silence())
    job = world.review("--background", *args).job
    eventually(lambda: world.requests)
    return job


def foreground(world):
    command = [COPAIR, "review", "--json"]
    process = subprocess.Popen(command, cwd=world.repo, env=world.env, stdout=subprocess.PIPE, start_new_session=True)
    eventually(lambda: world.requests)
    return process


def new_folder(parent, /, **fields):
    """Create the folder and the record of a job that has no worker."""
    folder = JobFolder.create(Project(parent), inside=parent)
    defaults = {"kind": "build", "title": "A job", "root": str(parent), "created": 0, "limits": Limits()}
    records.write(folder.record_file, Record(id=folder.id, **defaults | fields))
    return folder
