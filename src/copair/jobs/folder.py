"""A job on disk. Each is a folder of its own, and there is no index to race on."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from copair.base import records
from copair.base.errors import ErrorKind, Exit, Failure, Refused
from copair.base.homes import can_write, private_folder
from copair.base.process.locks import is_locked
from copair.base.project import SHARED_FOLDER, Project, find_project, shared_folder
from copair.base.text import listed
from copair.config.model import StandingBudget

FORMAT = 2
_DIED = "The job's worker died."
State = Literal["running", "waiting", "limited", "done", "failed", "cancelled", "crashed"]


class Problem(Struct, frozen=True):
    kind: ErrorKind
    message: str
    cause: str = ""
    """The message without its advice on how to go on with this job."""


class Limits(Struct, frozen=True):
    """The limits of a whole job, over all its turns."""

    timeout: float | None = None
    budget_tokens: int | None = None
    budget_usd: float | None = None
    wait_for_limit: bool = False
    stall_seconds: float | None = None


class Shortfall(Struct, frozen=True):
    """Why a job came to its gate with work left that a resume could do."""

    kind: ErrorKind
    message: str
    options: list[str] = []
    """What `jobs resume` needs in order to get any further."""


class Gate(Struct, frozen=True):
    """A question for the user. Its id stands for this step and this tree alone."""

    id: str
    step: str
    question: str
    objection: str | None = None
    """Why approval needs --as-is."""
    takes_rounds: bool = False
    takes_tolerate: bool = False
    takes_message: bool = False
    """Whether approval makes a commit, whose message the user may give."""
    is_last: bool = False
    """Whether approval applies the work and ends the job."""
    takes_edits: bool = False
    """Whether a reply hands over what a manual implementer has written, and so needs no text."""
    takes_approval: bool = True
    takes_reply: bool = True
    shortfall: Shortfall | None = None


class GateAnswer(Struct, frozen=True):
    action: Literal["approve", "reply", "more_rounds"]
    text: str = ""
    commit: bool = True
    rounds: int = 0
    message: str = ""
    """The commit message to use in place of copair's own."""
    tolerate: bool = False


class Record(Struct, frozen=True):
    id: str
    kind: str
    title: str
    root: str
    created: float
    limits: Limits
    state: State = "running"
    error: Problem | None = None
    exit_code: Exit = Exit.WAITING
    resets_at: float | None = None
    gate: Gate | None = None
    approved: str | None = None
    """The gate that was answered last, if that was with approval."""
    parent: str | None = None
    """The run of `copair work` that started it."""
    confined: bool = False
    budget: StandingBudget = StandingBudget()
    summary: str = ""
    complete: bool = False
    """Whether a resume would find nothing left to do."""
    worked: float = 0
    updated: float = 0
    format: int = FORMAT

    @property
    def outcome(self) -> str:
        if self.error:
            return self.error.kind
        return self.summary


class WorkSoFar(Struct, frozen=True):
    """What a writer has changed so far."""

    base: str
    tree: str


class Progress(Struct, frozen=True):
    time: float
    step: str
    text: str
    milestone: bool


class JobFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name
        self.record_file = path / "job.json"
        self.request_file = path / "request.json"
        self.result_file = path / "result.json"
        self.progress_file = path / "progress.jsonl"
        self.usage_file = path / "usage.jsonl"
        self.worker_file = path / "worker.json"
        self.log_file = path / "worker.log"
        self.cancel_file = path / "cancel"
        self.worker_lock = path / "worker.lock"
        self.reader_lock = path / "reader.lock"
        self.steps = path / "steps"
        self.store = path / "git"
        self.workspaces_file = path / "workspaces.json"
        self.old_worktrees = path / "worktree"
        """Where a job of format 1 has its writer's files."""
        self.set_aside = path / "set-aside"
        self.handoff_file = path / "handoff.json"
        self.work_file = path / "work.json"
        self.attempts_file = path / "attempts.json"
        self.replies_file = path / "replies.jsonl"
        self.inbox_file = path / "inbox.jsonl"
        self.inbox_position_file = path / "inbox-position.json"
        self.notices_file = path / "notices.jsonl"
        self.last_turn_file = path / "last-turn.json"
        self.sleep_file = path / "sleeps-until.json"
        self.reminders_file = path / "reminders.json"

    @classmethod
    def of(cls, project: Project, job_id: str) -> "JobFolder":
        """Return the folder that a job with this id has, or would have."""
        return cls(project.state / "jobs" / job_id)

    @classmethod
    def create(cls, project: Project, inside: Path | None = None) -> "JobFolder":
        """Create an empty job folder. It counts as a job once it has a record."""
        seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{milliseconds:03}{os.urandom(2).hex()}"
        if not inside:
            project.register()
        folder = cls((inside or private_folder(project.state / "jobs")) / name)
        folder.path.mkdir(mode=0o700)
        folder.reader_lock.touch()
        return folder

    def stored(self) -> Record:
        try:
            return records.read(self.record_file, Record)
        except FileNotFoundError as error:
            raise self.deleted() from error

    def status(self) -> Record:
        """Return the record, with the state `crashed` if it says `running` and there is no worker."""
        record = self.stored()
        if record.state != "running" or self.has_worker():
            return record
        # A worker writes its last record before it releases the lock, so a second read settles it.
        record = self.stored()
        if record.state != "running":
            return record
        if self.has_worker():  # it has just been resumed
            return record
        if not self.worker_lock.exists():  # it is made before the record, so a deletion is under way
            raise self.deleted()
        problem = Problem("crashed", f"{_DIED} `copair jobs resume {self.id}` continues it.", _DIED)
        return msgspec.structs.replace(record, state="crashed", error=problem, exit_code=Exit.FAILED)

    def answer_file(self, step: str) -> Path:
        return self.steps / step / "answer.json"

    def has_patch(self) -> bool:
        """Tell whether a writer has changed anything, so that `jobs show --diff` has something to print."""
        work = records.read_optional(self.work_file, WorkSoFar)
        return work is not None and work.tree != work.base

    def sent_replies(self) -> list[str]:
        """Return the replies that were sent while the job ran."""
        return records.read_lines(self.inbox_file, str)[0]

    def replies_taken(self) -> int:
        return records.read_if_intact(self.inbox_position_file, int) or 0

    def unread_replies(self) -> list[str]:
        """Return the replies that no turn of the writer has been given."""
        return self.sent_replies()[self.replies_taken() :]

    def report_file(self, record: Record) -> Path | None:
        """Return the file that says most about the job now: its result, or else its handoff note."""
        if record.state != "running" and self.result_file.exists():
            return self.result_file
        if self.handoff_file.exists():
            return self.handoff_file
        return None

    def sleeps_until(self) -> float | None:
        """Return when a running job tries again, if it is sleeping through a usage limit."""
        until = records.read_if_intact(self.sleep_file, float)
        if until and until > time.time():
            return until
        return None

    def mark_printed(self, gate: Gate | None) -> None:
        """Note that the user has been shown a gate. A sandbox may let a command read the job, and not write to it."""
        if gate:
            with suppress(OSError):
                self._printed_file(gate).touch()

    def was_printed(self, gate: Gate) -> bool:
        return self._printed_file(gate).exists()

    def _printed_file(self, gate: Gate) -> Path:
        return self.steps / gate.step / f"printed-{gate.id}"

    def leave_reminders(self, project: Project, sessions: Iterable[str]) -> None:
        """Leave a file for each session that starts the job, where an idle hook finds it without asking git."""
        place = reminders_folder(project)
        files = [place / f"{self.id}.{os.fsencode(session).hex()}" for session in sessions]
        if not files:
            return
        with suppress(OSError):  # outside git, there may be no .copair to hold them
            place.mkdir(exist_ok=True)
            records.write(self.reminders_file, files, durable=False)
            for file in files:
                file.touch()

    def mark_collected(self) -> None:
        """Remove the job's reminders. Codex's sandbox keeps `.git` read-only, so there each gets a receipt instead."""
        with suppress(Failure, OSError):
            for file in records.read_if_intact(self.reminders_file, list[Path]) or []:
                if can_write(file.parent):
                    file.unlink(missing_ok=True)
                elif file.exists():
                    root = find_project().root
                    shared_folder(root)
                    receipt_for(file, root).touch(exist_ok=False)  # which follows no link

    def sibling(self, job_id: str) -> "JobFolder":
        return JobFolder(self.path.with_name(job_id))

    def has_worker(self) -> bool:
        return is_locked(self.worker_lock)

    def update(self, **changes: object) -> None:
        """Change fields of the record. The caller must hold the worker's lock."""
        records.write(self.record_file, msgspec.structs.replace(self.stored(), updated=time.time(), **changes))

    def deleted(self) -> Failure:
        return Failure("storage", f"The job's folder {self.path} was deleted. Start the job again.")


def envelope(record: Record) -> dict[str, object]:
    """Return the JSON fields that every kind of job has."""
    return {
        "job": record.id,
        "kind": record.kind,
        "state": record.state,
        "error": record.error,
        "title": record.title,
        "summary": record.summary,
        "created": record.created,
        "resets_at": record.resets_at,
        "gate": record.gate,
    }


def reminders_folder(project: Project) -> Path:
    if project.common_dir:
        return project.common_dir / "copair/uncollected"
    return project.root / SHARED_FOLDER / "uncollected"


def receipt_for(reminder: Path, root: Path) -> Path:
    """Return the file which says that a job was collected by a command that could not remove its reminder."""
    return root / SHARED_FOLDER / f"collected-{reminder.name}"


def job_ids(project: Project) -> list[str]:
    """Return the names of the project's job folders, newest first."""
    try:
        return sorted(os.listdir(project.state / "jobs"), reverse=True)  # noqa: PTH208 (a Path for each is slow)
    except FileNotFoundError:
        return []


def all_jobs(project: Project) -> Iterator[JobFolder]:
    jobs = project.state / "jobs"
    for name in job_ids(project):
        folder = JobFolder(jobs / name)
        if folder.record_file.exists():
            yield folder


def find_job(project: Project, name: str | None) -> JobFolder:
    """Return the job whose id starts or ends with `name`. With no name, the newest that the user started."""
    if name is None:
        matches = list(islice((folder.id for folder in all_jobs(project) if not folder.stored().parent), 1))
    else:
        matches = [job_id for job_id in job_ids(project) if name and (job_id.startswith(name) or job_id.endswith(name))]
    if len(matches) > 1:
        raise Refused(f"{name!r} could be {listed(matches)}. Give more of the id.")
    if matches:
        folder = JobFolder.of(project, matches[0])
        if folder.record_file.exists():
            return folder
    job = f"job {name}" if name else "job"
    raise Refused(f"There is no {job} in {project.root}. `copair jobs list` shows them.")
