"""Prints the report of a `copair work` run."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from copair.base import records
from copair.base.text import duration, listed, one_line
from copair.cli.views import terminal, wording
from copair.cli.views.gates import commands_for
from copair.cli.views.suite import suite_rows
from copair.jobs.folder import Record
from copair.workflows.review.model import Coverage
from copair.workflows.work.model import Item, Result
from copair.workflows.work.report import outcome_of

_BADGES = {
    "integrated": ("INTEGRATED", "bold green"),
    "blocked": ("BLOCKED", "bold yellow"),
    "building": ("UNFINISHED", "bold blue"),
    "removed": ("REMOVED", "bold yellow"),
    "lost": ("LOST", "dim"),
}


def print_run(file: Path, record: Record) -> None:
    terminal.show(*_blocks(records.read(file, Result), record))


def _blocks(result: Result, record: Record) -> Iterator[RenderableType]:
    badge = (record.state.upper(), "bold blue")
    if result.applied:
        badge = ("APPROVED", "bold green")
    yield Text.assemble(badge, "  ", f"{outcome_of(result).summary}.{_check_warning(result)}")
    last_attempts = result.last_attempts
    for item in result.items:
        yield from _item(item, result.state_of(item.attempt), was_tried_again=item.attempt not in last_attempts)
        for command in _commands(item, record):
            yield Text(f"    {command}")
    yield Padding(terminal.labelled(_summary_rows(result, record)), (1, 0, 0, 0))
    yield from terminal.notice_blocks(result.notices)


def _commands(item: Item, record: Record) -> list[str]:
    """Return the commands that answer a build's question or, if it is too late for that, print what it wrote."""
    if item.gate and record.state != "cancelled":
        return commands_for(item.attempt.job, item.gate)
    if item.attempt.paused:
        return [f"copair jobs show {item.attempt.job} --diff"]
    return []


def _check_warning(result: Result) -> str:
    if not result.has_checks:
        return " No check was run."
    if result.tolerated:
        commands = [f"`{one_line(command, 60)}`" for command in result.tolerated]
        return f" {listed(commands)} still fails, which is tolerated."
    return ""


def _summary_rows(result: Result, record: Record) -> list[tuple[str, str]]:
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


def _item(item: Item, state: str, was_tried_again: bool) -> Iterator[RenderableType]:
    attempt = item.attempt
    label, style = _BADGES[state]
    if item.gate:
        label = "HAS A QUESTION"
    if was_tried_again:
        label, style = f"{label}, then tried again", "dim"
    yield Text.assemble("\n", (one_line(attempt.task), "dim"), "  ", (label, style), "  ", one_line(attempt.title))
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
    yield Padding(terminal.labelled(rows), (0, 0, 0, 4))
