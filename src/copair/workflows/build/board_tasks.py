"""Connects a build with the board: claims and closes its task, and files its findings as new tasks."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from copair.base.project import Project
from copair.board import edits, picker
from copair.board.board import Board
from copair.board.lifecycle import exists, open_board
from copair.board.model import Task
from copair.workflows.build.model import Result, TrackedFinding
from copair.workflows.review.findings import Finding
from copair.workspace.checks import CheckResult


def file_findings(
    board: Board, job_id: str, findings: Sequence[Finding], parent: str | None, area: str | None = None
) -> list[Task]:
    """Add a task to the board for each finding that has none yet, and return the new tasks."""
    filed = []
    with board.writing():
        for finding in findings:
            if task_filed_for(board, job_id, finding):
                continue
            task = Task(
                id="",
                title=finding.title.strip() or f"A fault at {finding.place}",
                description=f"{finding.place} ({finding.status})\n\n{finding.quote}\n\nFix: {finding.fix}",
                why=finding.scenario,
                severity=finding.severity,
                area=area,
                parent_task=parent,
                source=_source(job_id, finding),
            )
            filed.append(edits.add(board, task))
    return filed


def task_filed_for(board: Board, job_id: str, finding: Finding) -> Task | None:
    return board.filed_from(_source(job_id, finding))


def as_request(task: Task) -> str:
    """Return a task of the board as the text that a build is asked to carry out."""
    paragraphs = [text for text in (task.title, task.description) if text]
    if task.why:
        paragraphs.append(f"Why: {task.why}")
    if task.exit_condition:
        paragraphs.append(f"It is done when: {task.exit_condition}")
    paragraphs += [f"Note: {note.text}" for note in task.notes]
    return "\n\n".join(paragraphs)


def evidence(job_id: str, checks: Sequence[CheckResult], commit: str | None) -> str:
    """Return the evidence that a task is done: the job, its commit and its checks."""
    origin = f"job {job_id}"
    if commit:
        origin += f", commit {commit[:10]}"
    results = "; ".join(f"`{check.command}` {check.verdict}" for check in checks) or "none were run"
    return f"Built in {origin}. Checks: {results}."


def claim_task(project: Project, job_id: str, task_id: str) -> None:
    """Claim a task for a job, taking it over from the session that asked for the build."""
    with _open_as_job(project, job_id) as board:
        picker.claim(board, task_id, take_over=True)


def close_task(project: Project, job_id: str, task_id: str, result: Result) -> None:
    """Mark a task as done, and file the findings that were deferred or left open as its subtasks."""
    with _open_as_job(project, job_id) as board, board.writing():
        file_findings(board, job_id, unfinished(result.findings), task_id)
        edits.move(board, task_id, "done", {"evidence": evidence(job_id, result.checks, result.commit)})


def release_tasks(project: Project, job_id: str) -> None:
    if exists(project):
        with _open_as_job(project, job_id) as board, board.writing():
            for task in board.held_by(board.who):
                picker.release(board, task.id)


def unfinished(findings: Sequence[TrackedFinding]) -> list[TrackedFinding]:
    """Return the findings that still need work: those left open and those deferred."""
    standing = [finding for finding in findings if finding.status != "withdrawn" and not finding.dismissal]
    return [finding for finding in standing if finding.fate in ("open", "deferred")]


def _source(job_id: str, finding: Finding) -> str:
    return f"{job_id}/{finding.id}"


def _open_as_job(project: Project, job_id: str) -> AbstractContextManager[Board]:
    return open_board(project, f"job:{job_id}")
