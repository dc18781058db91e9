"""The morning report of a run."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from copair.base import records
from copair.base.text import duration, listed, one_line
from copair.cli.views import terminal, wording
from copair.jobs.folder import Record
from copair.workflows.work.model import Item, Result
from copair.workflows.work.report import outcome_of

_STYLES = {"integrated": "bold green", "blocked": "bold yellow", "building": "bold blue", "lost": "dim"}


def print_run(file: Path, record: Record) -> None:
    terminal.show(*_blocks(records.read(file, Result), record))


def _blocks(result: Result, record: Record) -> Iterator[RenderableType]:
    word, style = ("APPROVED", "bold green") if result.applied else (record.state.upper(), "bold blue")
    yield Text.assemble((word, style), "  ", f"{outcome_of(result).summary}.")
    last_attempts = result.last_attempts
    for item in result.items:
        yield from _item(item, was_tried_again=item.attempt not in last_attempts)
    is_abandoned = record.state == "cancelled" and not result.remote
    branch = f"{result.branch}{f' on {result.remote}' if result.remote else ''}, at {result.tip[:10]}"
    rows = [
        ("Stopped", result.stopped or ""),
        *((f"Left {one.task}", one_line(f"{one.title} ({one.reason or 'not taken'})")) for one in result.left),
        ("Branch", branch if result.tip != result.base else ""),
        ("Tasks", "Those that were integrated are open again." if is_abandoned else ""),
        ("Closed", listed(result.closed, 50)),
        ("Time", duration(result.seconds)),
        ("Usage", wording.usage(result.usage) if result.usage.turns else "none reported"),
        ("Job", record.id),
    ]
    yield Padding(terminal.labelled([row for row in rows if row[1]]), (1, 0, 0, 0))
    yield from terminal.notice_blocks(result.notices)


def _item(item: Item, was_tried_again: bool) -> Iterator[RenderableType]:
    attempt = item.attempt
    state = "UNFINISHED" if attempt.state == "building" else attempt.state.upper()
    badge = (f"{state}, then tried again", "dim") if was_tried_again else (state, _STYLES[attempt.state])
    yield Text.assemble("\n", (one_line(attempt.task), "dim"), "  ", badge, "  ", one_line(attempt.title))
    rows = [("Why", attempt.reason), ("Commit", (attempt.commit or "")[:10])]
    for finding in item.findings:
        filed = f", filed as {finding.filed_as}" if finding.filed_as else ""
        rows.append((finding.id, one_line(f"{finding.title} ({finding.severity}; {finding.fate}{filed})")))
    rows += [("Usage", wording.usage(item.usage) * bool(item.usage.turns))]
    rows += [("Job", f"{attempt.job}, {duration(item.seconds)}")]
    yield Padding(terminal.labelled([row for row in rows if row[1]]), (0, 0, 0, 4))
