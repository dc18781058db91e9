"""The last review of each branch, and what each session has heard of it."""

from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.hosts.guard import sessions
from copair.jobs.folder import JobFolder, Record
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result
from copair.workflows.review.recall import dismissals, memory


class BranchReview(Struct, frozen=True):
    name: str
    """The name of the batch, which is that of its branch if it has one."""
    commit: str
    base: str | None
    branch: str | None = None
    job: str | None = None
    error: str | None = None
    """Why no job could be started."""
    format: int = 1

    def is_running(self, project: Project) -> bool:
        record = self._record(project)
        return record is not None and record.state == "running"

    def failure(self, project: Project) -> str | None:
        """Return why there is no result, if the job failed or could not start."""
        record = self._record(project)
        if record and record.error:
            return record.error.message
        return self.error

    def result(self, project: Project) -> Result | None:
        """Return the result under the dismissals made since, or None if the job has none or was pruned."""
        record = self._record(project)
        if not record or record.state == "running":
            return None
        job = JobFolder.of(project, record.id)
        if not job.result_file.exists():
            return None
        return dismissals.result_as_of_now(project, job)

    def is_settled(self, project: Project) -> bool:
        """Tell whether these commits need no further review."""
        if result := self.result(project):
            return result.verdict in ("pass", "nothing_to_review")
        return not self.is_running(project) and not self.failure(project)

    def _record(self, project: Project) -> Record | None:
        if not self.job or not JobFolder.of(project, self.job).record_file.exists():
            return None
        return JobFolder.of(project, self.job).status()


def folder(project: Project) -> Path:
    return sessions.folder(project) / "commits"


def load(project: Project, name: str) -> BranchReview | None:
    return records.read_if_intact(folder(project) / _file_name(name), BranchReview)


def load_all(project: Project) -> list[BranchReview]:
    found = (records.read_if_intact(file, BranchReview) for file in folder(project).glob("[!.]*.json"))
    return sorted(filter(None, found), key=lambda review: review.name)


def save(project: Project, review: BranchReview) -> None:
    records.write(private_folder(folder(project)) / _file_name(review.name), review)


def mark_unheard(project: Project, session_id: str, name: str) -> None:
    (private_folder(_unheard_folder(project, session_id)) / _file_name(name)).touch()


def mark_heard(project: Project, session_id: str, name: str) -> None:
    (_unheard_folder(project, session_id) / _file_name(name)).unlink(missing_ok=True)


def unheard(project: Project, session_id: str) -> list[BranchReview]:
    """Return the last review of each branch to which a session has committed since it last heard of one."""
    marks = sorted(_unheard_folder(project, session_id).glob("*.json"))
    return list(filter(None, (records.read_if_intact(folder(project) / mark.name, BranchReview) for mark in marks)))


def told_among(project: Project, session_id: str, name: str, findings: list[Finding]) -> list[Finding]:
    """Return those of a branch's findings that a session was told of after an earlier review."""
    keys = records.read_if_intact(_told_folder(project, session_id) / _file_name(name), list[str]) or []
    return [finding for finding in findings if memory.key_of(finding) in keys]


def save_told(project: Project, session_id: str, name: str, findings: list[Finding]) -> None:
    keys = [memory.key_of(finding) for finding in findings]
    records.write(private_folder(_told_folder(project, session_id)) / _file_name(name), keys)


def _file_name(name: str) -> str:
    return f"{records.digest(name)[:24]}.json"


def _told_folder(project: Project, session_id: str) -> Path:
    return folder(project) / "told" / records.digest(session_id)[:24]


def _unheard_folder(project: Project, session_id: str) -> Path:
    return folder(project) / "unheard" / records.digest(session_id)[:24]
