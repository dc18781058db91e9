"""What a report says of a run and its tasks."""

from msgspec.structs import replace

from copair.base.text import duration, listed, one_line
from copair.jobs.folder import JobFolder, Record
from copair.workflows.reports import wording
from copair.workflows.reports.checks import NONE_WAS_RUN, suite_rows, tolerated_caveat
from copair.workflows.reports.gates import commands_for
from copair.workflows.reports.wording import Headline
from copair.workflows.review.model import Coverage
from copair.workflows.work.model import Item, Result
from copair.workflows.work.questions import question_of
from copair.workflows.work.report import outcome_of

_BADGES = {
    "integrated": ("INTEGRATED", "bold green"),
    "blocked": ("BLOCKED", "bold yellow"),
    "building": ("UNFINISHED", "bold blue"),
    "removed": ("REMOVED", "bold yellow"),
    "lost": ("LOST", "dim"),
}


def headline(result: Result, record: Record) -> Headline:
    sentence = f"{outcome_of(result).summary}.{_check_warning(result)}"
    if result.applied:
        if result.tip != result.base:
            sentence += " The commits are on your branch."
        return Headline("APPROVED", "green", sentence)
    return Headline(record.state.upper(), "blue", sentence)


def _check_warning(result: Result) -> str:
    if not result.has_checks:
        return NONE_WAS_RUN
    return tolerated_caveat(result.tolerated)


def summary_rows(result: Result, record: Record) -> list[tuple[str, str]]:
    rows = []
    if result.stopped:
        rows.append(("Stopped", result.stopped))
    for waiting in result.left:
        rows.append((f"Left {waiting.task}", one_line(f"{waiting.title} ({waiting.reason or 'not taken'})")))
    if result.tip != result.base:
        branch = result.branch
        if result.remote:
            branch += f" on {result.remote}"
        rows.append(("Branch", f"{branch}, at {result.tip[:10]}"))
    if result.removed:
        rows.append(("Removed", listed(result.removed, 50)))
    rows += wording.skipped(Coverage(reviewed=[], skipped=result.skipped))
    if result.keys:
        rows.append(("Keys", f"Something that looks like a key is added to {listed(result.keys, 50)}."))
    if record.state == "cancelled" and not result.remote:
        rows.append(("Tasks", "The tasks that were integrated are open again."))
    if result.closed:
        rows.append(("Closed", listed(result.closed, 50)))
    usage = wording.usage(result.usage) if result.usage.turns else "none reported"
    return [*rows, ("Time", duration(result.seconds)), ("Usage", usage), ("Job", record.id)]


def items_now(result: Result, run: JobFolder) -> list[Item]:
    """Return a report's items with the questions that wait now. One may have been answered or cancelled since."""
    return [replace(item, gate=question_of(run, item.attempt)) for item in result.items]


def badge(item: Item, result: Result) -> tuple[str, str]:
    """Return the label of an attempt at a task, with its style."""
    label, style = _BADGES[result.state_of(item.attempt)]
    if item.gate:
        label = "HAS A QUESTION"
    if item.attempt not in result.last_attempts:
        return f"{label}, then tried again", "dim"
    return label, style


def item_commands(item: Item, record: Record, run: JobFolder) -> list[str]:
    """Return the commands that answer a build's question or, if it is too late for that, print what it wrote."""
    if item.gate and record.state != "cancelled":
        return commands_for(item.attempt.job, item.gate)
    if item.attempt.paused and run.sibling(item.attempt.job).has_patch():
        return [f"copair jobs show {item.attempt.job} --diff"]
    return []


def item_rows(item: Item) -> list[tuple[str, str]]:
    attempt = item.attempt
    rows = []
    if attempt.reason:
        rows.append(("Why", attempt.reason))
    if attempt.commit:
        rows.append(("Commit", attempt.commit[:10]))
    for finding in item.findings:
        details = f"{finding.severity}; {finding.fate}"
        if finding.proved_fixed:
            details = f"{finding.severity}; proved fixed"
        elif finding.proved:
            details = f"{finding.severity}; proved; {finding.fate}"
        if finding.filed_as:
            details += f", filed as {finding.filed_as}"
        rows.append((finding.id, one_line(f"{finding.title} ({details})")))
    rows += suite_rows(item.old_tests, item.new_tests)
    if item.usage.turns:
        rows.append(("Usage", wording.usage(item.usage)))
    rows.append(("Job", f"{attempt.job}, {duration(item.seconds)}"))
    return rows
