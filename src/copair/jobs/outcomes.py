"""A job's outcome for a list of jobs, in which a pass with open findings must not read as a clean one."""

from msgspec import Struct

from copair.base import records
from copair.base.text import count
from copair.jobs.folder import JobFolder, Record


class _Finding(Struct):
    status: str = ""
    fate: str = "open"


class _Plan(Struct):
    questions: list[str] = []


class _Planned(Struct):
    stage: str = ""
    plan: _Plan | None = None


class _Result(Struct):
    """As little of a result as tells what is open, so that a list need not import any workflow."""

    findings: list[_Finding] = []


def open_findings(folder: JobFolder, record: Record) -> int:
    """Return how many findings a review that passed, or a build that converged, has left open."""
    if record.outcome not in ("pass", "converged"):
        return 0
    result = records.read_if_intact(folder.result_file, _Result) or _Result()
    return sum(finding.status != "withdrawn" and finding.fate == "open" for finding in result.findings)


def plan_questions(folder: JobFolder, record: Record) -> list[str]:
    """Return the questions in a plan that waits for the user. Its gate says only that there are some."""
    if not record.gate or record.kind not in ("plan", "build"):
        return []
    result = records.read_if_intact(folder.result_file, _Planned)
    if result and result.stage == "plan" and result.plan:
        return result.plan.questions
    return []


def outcome_in_words(folder: JobFolder, record: Record) -> str:
    outcome = record.outcome.replace("_", " ")
    if left_open := open_findings(folder, record):
        return f"{outcome} with {count(left_open, 'open finding')}"
    return outcome
