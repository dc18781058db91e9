"""Reads what a run has stored about its builds, and words the reason with which one blocks its task."""

from copair.base import records
from copair.base.text import listed, one_line
from copair.board.model import Task
from copair.jobs.folder import JobFolder, Record
from copair.workflows.build import stop_reasons
from copair.workflows.build.model import Result as BuildResult
from copair.workflows.work.model import Attempt

MAX_REASON_CHARACTERS = 1000


def attempts_of(folder: JobFolder) -> list[Attempt]:
    return records.read_optional(folder.attempts_file, list[Attempt]) or []


def build_result(folder: JobFolder) -> BuildResult | None:
    """Return a build's final result, or else what it has so far."""
    final = records.read_optional(folder.result_file, BuildResult)
    return final or records.read_optional(folder.handoff_file, BuildResult)


def reason_for_block(record: Record, result: BuildResult | None) -> str:
    if record.gate:
        about_plan = " ".join(result.plan.questions) if result and result.plan else ""
        return one_line(f"Needs input: {record.gate.question} {about_plan}", MAX_REASON_CHARACTERS)
    if record.error:
        return one_line(record.error.cause or record.error.message, MAX_REASON_CHARACTERS)
    assert result and result.outcome
    if result.outcome == "converged" and result.keys:
        return (
            f"It adds something that looks like a key to {listed(result.keys)}, so it was not pushed. "
            "To take it anyway, unblock the task and build it with `copair build --task`."
        )
    return one_line(f"{stop_reasons.objection(result.outcome)} {result.advice or ''}", MAX_REASON_CHARACTERS)


def reference_to(attempt: Attempt) -> str:
    """Return the end of the reason with which an attempt blocks its task on the board."""
    return f" See job {attempt.job}."


def is_blocked_by(task: Task, attempt: Attempt) -> bool:
    return task.blocked is not None and task.blocked.endswith(reference_to(attempt))
