"""Stopping, following and removing jobs, from any process."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import BinaryIO

from msgspec import Struct

from copair.base import records
from copair.base.errors import Exit, Failure, Refused
from copair.base.process.locks import try_lock, wait_for_lock
from copair.base.process.orphans import end_orphans
from copair.base.project import Project, private_folder
from copair.jobs.folder import JobFolder, Problem, Progress, Record, job_ids

SECONDS_TO_STOP = 10
CLOCK_TOLERANCE_SECONDS = 2
# A folder without a record is a job being prepared, or what an interrupted preparation left.
SECONDS_TO_PREPARE = 3600
UNFINISHED = ("running", "waiting", "limited")


class WorkerProcess(Struct):
    pid: int
    started: float


def take_over(folder: JobFolder) -> BinaryIO:
    """The worker's lock. Someone who only looks at the job holds it for a moment, hence the retries."""
    for _ in range(20):
        if lock := try_lock(folder.worker_lock):
            return lock
        time.sleep(0.02)
    raise Refused(f"Job {folder.id} is still running. Follow it with `copair jobs watch {folder.id}`.")


def claim_request(project: Project, key: str, folder: JobFolder) -> tuple[BinaryIO | None, JobFolder | None]:
    """Either a lock to hold until `folder` has its record, or the unfinished job that has this request already."""
    pointer = private_folder(project.state / "requests") / key
    lock = wait_for_lock(pointer.with_suffix(".lock"), lambda: None)
    twin = JobFolder(folder.path.with_name(records.read_optional(pointer, str) or folder.id))
    if twin.record_file.exists() and twin.stored().state in UNFINISHED:
        lock.close()
        return None, twin
    records.write(pointer, folder.id)
    return lock, None


def follow(folder: JobFolder, timeout: float | None = None) -> Iterator[list[Progress]]:
    """The job's progress as it comes, until its worker ends or the time is up. Some batches are empty."""
    started, position = time.monotonic(), 0
    while True:
        working = folder.has_worker() and folder.record_file.exists()
        batch, position = records.read_lines(folder.progress_file, Progress, position)
        yield batch
        waited = time.monotonic() - started
        if not working or (timeout is not None and waited >= timeout):
            return
        time.sleep(0.01 if waited < 2 else 0.1)


def stop_worker(folder: JobFolder) -> None:
    """Ask through a file, which needs no process id. Only a worker that does not respond is killed."""
    if not folder.has_worker():
        return
    folder.cancel_file.touch()
    for _ in follow(folder, SECONDS_TO_STOP):
        pass
    if folder.has_worker() and (worker := records.read_optional(folder.worker_file, WorkerProcess)):
        _kill(worker)
        for _ in follow(folder, SECONDS_TO_STOP):
            pass


def cancel(folder: JobFolder) -> None:
    stop_worker(folder)
    with take_over(folder):
        end_orphans(folder.id)
        record = folder.stored()
        if record.state in (*UNFINISHED, "failed"):
            problem = Problem("cancelled", "The job was cancelled.", "The job was cancelled.")
            folder.update(state="cancelled", error=problem, exit_code=Exit.FAILED, gate=None)


def prune(project: Project, older_than: float) -> list[str]:
    """Remove the jobs that ended more than `older_than` seconds ago, and that nobody is reading."""
    removed = []
    for name in job_ids(project):
        folder = JobFolder(project.state / "jobs" / name)
        with ExitStack() as held, suppress(FileNotFoundError, NotADirectoryError, Failure):
            if not _has_expired(folder, older_than):
                continue
            locks = [
                held.enter_context(lock)
                for path in (folder.reader_lock, folder.worker_lock)
                if (lock := try_lock(path))
            ]
            if len(locks) == 2 and _has_expired(folder, older_than, locked=True):
                folder.record_file.unlink(missing_ok=True)
                shutil.rmtree(folder.path)
                removed.append(name)
    return removed


def _has_expired(folder: JobFolder, older_than: float, locked: bool = False) -> bool:
    if not folder.record_file.exists():
        return locked or time.time() - folder.path.stat().st_mtime > SECONDS_TO_PREPARE
    record = folder.stored()
    idle = locked or not folder.has_worker()
    needed = (
        record.state in ("waiting", "limited")
        or _is_in_an_open_run(folder, record)
        or _holds_unapproved_work(folder, record)
    )
    return idle and not needed and time.time() - record.updated >= older_than


def _is_in_an_open_run(folder: JobFolder, record: Record) -> bool:
    run = folder.sibling(record.parent) if record.parent else None
    return run is not None and run.record_file.exists() and run.stored().state not in ("done", "cancelled")


def _holds_unapproved_work(folder: JobFolder, record: Record) -> bool:
    has_work = folder.workspaces_file.exists() or folder.old_worktrees.exists()
    return has_work and record.state not in ("done", "cancelled")


def _kill(worker: WorkerProcess) -> None:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        if process.create_time() < worker.started + CLOCK_TOLERANCE_SECONDS:  # else the id has been given to another
            process.kill()
