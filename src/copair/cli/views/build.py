"""Prints a plan or a build. The page is also the handoff note, from which a person or an agent can take over."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.syntax import Syntax
from rich.text import Text

from copair.base import records
from copair.base.environment import is_confined
from copair.base.text import decode, one_line, printable
from copair.cli.views import terminal
from copair.jobs.folder import Record
from copair.workflows.build import plans
from copair.workflows.build.model import Result, TrackedFinding
from copair.workflows.reports import build, proof_wording

DIFF_LINES = 120


def print_build(file: Path, record: Record) -> None:
    result = records.read(file, Result)
    task_file = result.task_file
    if task_file and task_file.exists() and record.state == "waiting" and is_confined():
        # A host may not read outside its project without asking, so it gets the file's text.
        terminal.show(terminal.headline_block(build.headline(result, record)), *terminal.notice_blocks(result.notices))
        print(f"\n{printable(decode(task_file.read_bytes()))}", end="")
        return
    terminal.show(*_blocks(result, record))
    if record.state not in ("done", "cancelled") and not result.task_file:  # that gate's question has the path
        terminal.show_worktree(result.worktree)


def _blocks(result: Result, record: Record) -> Iterator[RenderableType]:
    yield terminal.headline_block(build.headline(result, record))
    if result.advice:
        yield Text(f"\n{printable(result.advice)}")
    elif result.stage == "plan" and result.plan:
        yield Text(f"\n{printable(plans.as_markdown(result.plan).rstrip())}")
    elif result.diff and record.state == "waiting" and not result.task_file:
        yield from _diff(result.diff, record.id)
    for finding in build.findings_to_show(result):
        yield from _finding(finding, result, record.id)
    yield terminal.spaced(terminal.labelled(build.facts(result, record)))
    yield from terminal.notice_blocks(result.notices)


def _diff(diff: str, job_id: str) -> Iterator[RenderableType]:
    lines = printable(diff).splitlines()
    yield terminal.spaced(Syntax("\n".join(lines[:DIFF_LINES]), "diff", theme="ansi_dark", word_wrap=True))
    if len(lines) > DIFF_LINES:
        yield Text(f"… `copair jobs show {job_id} --diff` has all of it.", "dim")


def _finding(finding: TrackedFinding, result: Result, job_id: str) -> Iterator[RenderableType]:
    listings = []
    if finding.is_open:
        yield from terminal.finding_blocks(finding, build.tags(finding, result), job_id)
    else:
        title = one_line(f"{finding.title} ({finding.place})")
        yield Text.assemble("\n", (f"{finding.id}  ", "dim"), build.fate(finding), "  ", title)
        if finding.has_telling_script:
            listings = proof_wording.listings(finding)
    if finding.rerun and finding.has_telling_script:
        listings.append(proof_wording.output_of("Now", finding.rerun))
    rows: list[tuple[str, RenderableType]] = [(listing.label, terminal.listing_block(listing)) for listing in listings]
    rows += build.history(finding)
    if rows:
        yield terminal.indented(terminal.labelled(rows))
