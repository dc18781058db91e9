"""Findings become tasks, and a task becomes a build."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from copair.base.project import Project
from copair.board import edits, picker
from copair.board.board import Board
from copair.board.lifecycle import exists, open_board
from copair.board.model import Task
from copair.workflows.build.model import Result, Tracked
from copair.workflows.review.findings import Finding
from copair.workspace.checks import CheckResult


def file_findings(
    board: Board, job_id: str, findings: Sequence[Finding], parent: str | None, area: str | None = None
) -> list[Task]:
    """Those that were not filed before."""
    filed = []
    with board.writing():
        for finding in findings:
            if not board.filed_from(source := f"{job_id}/{finding.id}"):
                task = Task(
                    id="",
                    title=finding.title.strip() or f"A fault at {finding.place}",
                    description=f"{finding.place} ({finding.status})\n\n{finding.quote}\n\nFix: {finding.fix}",
                    why=finding.scenario,
                    severity=finding.severity,
                    area=area,
                    parent_task=parent,
                    source=source,
                )
                filed.append(edits.add(board, task))
    return filed


def as_request(task: Task) -> str:
    parts = (("", task.title), ("", task.description), ("Why: ", task.why), ("It is done when: ", task.exit_condition))
    return "\n\n".join(
        [*(label + text for label, text in parts if text), *(f"Note: {note.text}" for note in task.notes)]
    )


def evidence(job_id: str, checks: Sequence[CheckResult], commit: str | None) -> str:
    ran = "; ".join(f"`{check.command}` {check.verdict}" for check in checks)
    return f"Built in job {job_id}{f', commit {commit[:10]}' if commit else ''}. Checks: {ran or 'none were run'}."


def job_board(project: Project, job_id: str) -> AbstractContextManager[Board]:
    return open_board(project, f"job:{job_id}")


def take_task(project: Project, job_id: str, task_id: str) -> None:
    with job_board(project, job_id) as board:
        picker.claim(board, task_id, take_over=True)  # from the session that asked for the build


def close_task(project: Project, job_id: str, task_id: str, result: Result) -> None:
    """What was deferred, or approved with a finding still open, goes on as its children."""
    with job_board(project, job_id) as board, board.writing():
        file_findings(board, job_id, unfinished(result.findings), task_id)
        edits.move(board, task_id, "done", {"evidence": evidence(job_id, result.checks, result.commit)})


def release_tasks(project: Project, job_id: str) -> None:
    if exists(project):
        with job_board(project, job_id) as board, board.writing():
            for task in board.held_by(board.who):
                picker.release(board, task.id)


def unfinished(findings: Sequence[Tracked]) -> list[Tracked]:
    return [finding for finding in findings if finding.status != "withdrawn" and finding.fate in ("open", "deferred")]
