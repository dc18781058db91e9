"""The folders in which a project's workspaces live. Each is used again, so that only what has changed is copied."""

import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO, Literal

from copair.base import caches, records
from copair.base.errors import Failure
from copair.base.homes import cache_home, private_folder, state_home
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.jobs.folder import JobFolder

Purpose = Literal["write", "check", "base", "trial-new", "trial-old", "shell"]

# Shebang lines and CMake break on anything else in a path, a space above all.
_UNSAFE = r"[^A-Za-z0-9/._+-]"


@dataclass(frozen=True)
class Slot:
    """One workspace's place in the pool."""

    folder: Path
    lock: BinaryIO

    def reserve(self, job: JobFolder) -> None:
        """Keep the slot for a job, also while no worker runs that job."""
        records.write(_owner_file(self.folder), job.path)


def root() -> Path:
    """Return the folder of all projects' pools: in the cache, unless the path of that would break tools."""
    if not re.search(_UNSAFE, str(cache_home())):
        return cache_home() / "workspaces"
    shared = Path("/var/tmp").resolve() / f"copair-{os.getuid()}"
    shared.mkdir(mode=0o700, exist_ok=True)
    info = shared.lstat()
    is_private = info.st_uid == os.getuid() and not info.st_mode & 0o077
    if not is_private:
        raise Failure("storage", f"{shared} is not yours alone. Set XDG_CACHE_HOME to a path without spaces.")
    return shared / records.digest(cache_home())[:8]


def safe_name(name: str) -> str:
    return re.sub(_UNSAFE, "_", name)


def take(project: Project, purpose: Purpose) -> Slot:
    """Lock the first slot that no job uses or has reserved."""
    pool = private_folder(root() / project.key)
    for number in count(1):
        folder = pool / f"{purpose}-{number}"
        if lock := lock_if_free(folder):
            _owner_file(folder).unlink(missing_ok=True)
            caches.note_use(project, lock_file(folder))
            return Slot(private_folder(folder), lock)
    raise AssertionError


def is_reserved_for(folder: Path, job: JobFolder) -> bool:
    return records.read_optional(_owner_file(folder), Path) == job.path and folder.is_dir()


def job_that_writes_in(path: Path) -> JobFolder | None:
    """Return the job whose writer's workspace holds a path, if there is one."""
    for folder in path.parents:
        if not re.fullmatch(r"write-\d+", folder.name):
            continue
        owner = records.read_if_intact(_owner_file(folder), Path)
        if owner and owner.is_relative_to(state_home()) and JobFolder(owner).record_file.exists():
            return JobFolder(owner)
    return None


def lock_file(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def release(folder: Path, job: JobFolder) -> None:
    if records.read_optional(_owner_file(folder), Path) == job.path:
        lock_file(folder).touch()  # it has been in use until now
        _owner_file(folder).unlink()


def lock_if_free(folder: Path) -> BinaryIO | None:
    """Lock a slot, unless a job uses it or has reserved it."""
    if _is_reserved(folder):
        return None
    lock = try_lock(lock_file(folder))
    if not lock:
        return None
    if _is_reserved(folder):  # by a job that has just gone to wait
        lock.close()
        return None
    return lock


def _is_reserved(folder: Path) -> bool:
    owner = records.read_optional(_owner_file(folder), Path)
    if not owner:
        return False
    job = JobFolder(owner)
    return job.record_file.exists() and not job.stored().complete


def _owner_file(folder: Path) -> Path:
    return folder.with_suffix(".owner")
