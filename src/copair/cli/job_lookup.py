"""Finds the project whose jobs and board a command means, also when it is typed inside a job's workspace."""

from pathlib import Path

from copair.base.environment import is_confined
from copair.base.errors import Refused
from copair.base.project import Project, find_project
from copair.workspace import pool


def project_of_jobs() -> Project:
    owner = pool.job_that_writes_in(Path.cwd())
    if not owner:
        return find_project()
    checkout = Path(owner.stored().root)
    # Confined mode has vetted only the repository that it was started in.
    if is_confined() or not checkout.is_dir():
        raise Refused(f"This is the workspace of job {owner.id}. Run the command in the job's checkout, {checkout}.")
    return find_project(checkout)
