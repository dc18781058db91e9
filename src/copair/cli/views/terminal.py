"""A review for people at a terminal: the verdict first, then each finding with its code."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from copair.base.text import one_line, printable
from copair.cli.views import wording
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result

MAX_WIDTH = 110
VERDICT_STYLES = {"pass": "green", "changes_needed": "red", "inconclusive": "yellow", "nothing_to_review": "blue"}
SEVERITY_STYLES = {"critical": "bold magenta", "high": "bold red", "medium": "bold yellow", "low": "bold cyan"}


def show(*blocks: RenderableType) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, MAX_WIDTH) if console.is_terminal else MAX_WIDTH
    with console.capture() as captured:
        for block in blocks:
            console.print(block)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def show_worktree(folder: Path | None) -> None:
    """Print where the work is, on one unwrapped line so that the path can be copied."""
    if folder and folder.is_dir():
        print(f"\nThe work is in {printable(shlex.quote(str(folder)))}")


def labelled(rows: list[tuple[str, str]]) -> Table:
    """Return a table of two columns: a label, and its text."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True, min_width=8)
    table.add_column(overflow="fold")
    for label, text in rows:
        table.add_row(Text(label), Text(printable(text)))
    return table


def review_blocks(result: Result, job_id: str) -> Iterator[RenderableType]:
    verdict = (wording.VERDICTS[result.verdict].upper(), f"bold {VERDICT_STYLES[result.verdict]}")
    yield Text.assemble(verdict, "  ", wording.reason(result))
    if result.summary:
        yield Text(f"\n{printable(result.summary)}")
    for finding in result.findings:
        yield from finding_blocks(finding, wording.tags(finding, result))
    concerns = [("Risk", risk) for risk in result.risks]
    concerns += [("Blind spot", spot) for spot in result.blind_spots]
    if concerns:
        yield Padding(labelled(concerns), (1, 0, 0, 0))
    yield Padding(labelled([*wording.facts(result), ("Job", job_id)]), (1, 0, 0, 0))
    yield from notice_blocks(wording.notices(result))


def notice_blocks(notices: list[str]) -> Iterator[RenderableType]:
    if notices:
        yield Text("\n" + "\n".join(f"Note: {printable(notice)}" for notice in notices), "yellow")


def finding_blocks(finding: Finding, tags: list[str]) -> Iterator[RenderableType]:
    severity_style = title_style = "dim"
    if finding.is_confirmed:
        severity_style, title_style = SEVERITY_STYLES[finding.severity], "bold"
    severity = (finding.severity.upper(), severity_style)
    title = (one_line(finding.title), title_style)
    yield Text.assemble("\n", (f"{finding.id}  ", "dim"), severity, "  ", title)
    place = Text.assemble((one_line(finding.place), "cyan"), "  ", (" · ".join(tags), "dim"), overflow="fold")
    yield Padding(place, (0, 0, 0, 4))
    rows = wording.paragraphs(finding)
    if finding.excerpt:
        yield Padding(_code(finding), (1, 0, 1, 4))
    else:
        rows.insert(0, ("Quote", finding.quote))
    yield Padding(labelled(rows), (0, 0, 0, 4))


def _code(finding: Finding) -> RenderableType:
    assert finding.excerpt
    code = printable("\n".join(finding.excerpt.lines))
    return Syntax(
        code,
        Syntax.guess_lexer(finding.file) if Console().is_terminal else "text",
        theme="ansi_dark",  # the terminal's own colours, which suit a light background too
        line_numbers=True,
        start_line=finding.excerpt.first_line,
        highlight_lines=set(range(finding.line_start, finding.line_end + 1)),
        word_wrap=True,
    )
