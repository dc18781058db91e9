"""Findings become tasks, and a task becomes a build."""

from collections.abc import Sequence

from copair.board import editing, picking
from copair.board.board import Board
from copair.board.model import Task
from copair.board.sql import read
from copair.findings.model import Finding
from copair.workspace.checks import CheckResult


def file_findings(
    board: Board, job_id: str, findings: Sequence[Finding], parent: str | None, area: str | None = None
) -> list[Task]:
    """Those that were not filed before."""
    filed = []
    with board.writing():
        for finding in findings:
            if not read.filed_from(board.database, source := f"{job_id}/{finding.id}"):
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
                filed.append(editing.add(board, task))
    return filed


def as_request(task: Task) -> str:
    parts = (("", task.title), ("", task.description), ("Why: ", task.why), ("It is done when: ", task.exit_condition))
    return "\n\n".join(
        [*(label + text for label, text in parts if text), *(f"Note: {note.text}" for note in task.notes)]
    )


def evidence(job_id: str, checks: Sequence[CheckResult], commit: str | None) -> str:
    ran = "; ".join(f"`{check.command}` {'passed' if check.passed else 'FAILED'}" for check in checks)
    return f"Built in job {job_id}{f', commit {commit[:10]}' if commit else ''}. Checks: {ran or 'none were run'}."


def holder_for(job_id: str) -> str:
    return f"job:{job_id}"


def release_if_held(board: Board, task_id: str) -> None:
    with board.writing():
        if (task := read.task(board.database, task_id)) and task.holder == board.who:
            picking.release(board, task_id)
