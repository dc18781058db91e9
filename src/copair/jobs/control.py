"""Stops, follows and removes jobs, from any process."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import BinaryIO

from msgspec import Struct

from copair.base import folders, records
from copair.base.errors import Exit, Failure, Refused
from copair.base.homes import private_folder
from copair.base.process.locks import try_lock, wait_for_lock
from copair.base.process.orphans import end_orphans
from copair.base.project import Project
from copair.jobs.folder import JobFolder, Problem, Progress, Record, job_ids

SECONDS_TO_STOP = 10
CLOCK_TOLERANCE_SECONDS = 2
# A folder without a record is a job being prepared, or what an interrupted preparation left.
SECONDS_TO_PREPARE = 3600
# A follower looks more often at first, so that a short job is not kept waiting.
SECONDS_OF_FAST_POLLING = 2
UNFINISHED = ("running", "waiting", "limited")


class WorkerProcess(Struct):
    pid: int
    started: float


def take_over(folder: JobFolder) -> BinaryIO:
    """Take the worker's lock. Someone who only looks at the job holds it for a moment, hence the retries."""
    for _ in range(20):
        if lock := try_lock(folder.worker_lock):
            return lock
        time.sleep(0.02)
    raise Refused(f"Job {folder.id} is still running. Follow it with `copair jobs watch {folder.id}`.")


def claim_request(project: Project, key: str, folder: JobFolder) -> tuple[BinaryIO | None, JobFolder | None]:
    """Return either a lock to hold until `folder` has its record, or the unfinished job with the same request."""
    pointer = private_folder(project.state / "requests") / key
    lock = wait_for_lock(pointer.with_suffix(".lock"), lambda: None)
    earlier = folder.sibling(records.read_if_intact(pointer, str) or folder.id)
    if earlier.record_file.exists() and earlier.stored().state in UNFINISHED:
        lock.close()
        return None, earlier
    records.write(pointer, folder.id, durable=False)
    return lock, None


def follow(folder: JobFolder, timeout: float | None = None) -> Iterator[list[Progress]]:
    """Yield the job's progress as it comes, until its worker ends or the time is up. Some batches are empty."""
    started, position = time.monotonic(), 0
    while True:
        working = folder.has_worker() and folder.record_file.exists()
        batch, position = records.read_lines(folder.progress_file, Progress, position)
        yield batch
        waited = time.monotonic() - started
        if not working or (timeout is not None and waited >= timeout):
            return
        time.sleep(0.005 if waited < SECONDS_OF_FAST_POLLING else 0.1)


def stop_worker(folder: JobFolder) -> None:
    """Ask the worker to stop, and kill it if it does not. The request is a file, which needs no process id."""
    if not folder.has_worker():
        return
    folder.cancel_file.touch()
    _wait_for_worker(folder)
    if not folder.has_worker():
        return
    if worker := records.read_if_intact(folder.worker_file, WorkerProcess):
        _kill(worker)
        _wait_for_worker(folder)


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
        folder = JobFolder.of(project, name)
        with ExitStack() as held, suppress(FileNotFoundError, NotADirectoryError, Failure):
            if not _has_expired(folder, older_than):
                continue
            locks = [try_lock(folder.reader_lock), try_lock(folder.worker_lock)]
            for lock in filter(None, locks):
                held.enter_context(lock)
            if all(locks) and _has_expired(folder, older_than, locked=True):
                folder.record_file.unlink(missing_ok=True)
                with suppress(PermissionError):  # another user's files stay, and the next call tries again
                    folders.delete(folder.path)
                removed.append(name)
    return removed


def _wait_for_worker(folder: JobFolder) -> None:
    for _ in follow(folder, SECONDS_TO_STOP):
        pass


def _has_expired(folder: JobFolder, older_than: float, locked: bool = False) -> bool:
    """Tell whether a job can be removed. `locked` says that the caller holds the worker's lock itself."""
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
    if not record.parent:
        return False
    run = folder.sibling(record.parent)
    return run.record_file.exists() and run.stored().state not in ("done", "cancelled")


def _holds_unapproved_work(folder: JobFolder, record: Record) -> bool:
    has_work = folder.workspaces_file.exists() or folder.old_worktrees.exists()
    return has_work and record.state not in ("done", "cancelled")


def _kill(worker: WorkerProcess) -> None:
    """Kill a worker, unless its process id has since been given to another process."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(worker.pid)
        if process.create_time() < worker.started + CLOCK_TOLERANCE_SECONDS:
            process.kill()
