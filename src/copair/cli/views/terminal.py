"""The blocks that reports are made of at a terminal, and a review: its verdict, then each finding with its code."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from copair.base.text import one_line, printable, split_lines
from copair.workflows.reports import proof_wording, wording
from copair.workflows.review.findings import Finding, ScriptRun
from copair.workflows.review.model import Result
from copair.workflows.review.verdict import Verdict

MAX_WIDTH = 110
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


def labelled(rows: Sequence[tuple[str, RenderableType]]) -> Table:
    """Return a table of two columns: a label, and its text. A string is never taken for markup."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True, min_width=8)
    table.add_column(overflow="fold")
    for label, content in rows:
        table.add_row(Text(label), Text(printable(content)) if isinstance(content, str) else content)
    return table


def spaced(block: RenderableType) -> Padding:
    """Return a block with an empty line above it."""
    return Padding(block, (1, 0, 0, 0))


def indented(block: RenderableType) -> Padding:
    return Padding(block, (0, 0, 0, 4))


def headline_block(headline: wording.Headline) -> Text:
    return Text.assemble((headline.label, f"bold {headline.colour}"), "  ", headline.sentence)


def verdict_label(verdict: Verdict, findings: Sequence[Finding]) -> Text:
    colour = wording.verdict_colour(verdict, findings)
    return Text.assemble((wording.headline(verdict, findings).upper(), f"bold {colour}"))


def review_blocks(result: Result, job_id: str) -> Iterator[RenderableType]:
    yield Text.assemble(verdict_label(result.verdict, result.findings), "  ", wording.reason(result))
    if result.summary:
        yield Text(f"\n{printable(result.summary)}")
    for finding in wording.in_reading_order(result.findings):
        yield from finding_blocks(finding, wording.tags(finding, result), job_id)
    if concerns := wording.concerns(result):
        yield spaced(labelled(concerns))
    if result.replies:
        yield spaced(labelled(wording.conversation(result)))
    yield spaced(labelled([*wording.facts(result), ("Job", job_id)]))
    yield from notice_blocks(wording.notices(result))


def notice_blocks(notices: list[str]) -> Iterator[RenderableType]:
    if notices:
        yield Text("\n" + "\n".join(f"Note: {printable(notice)}" for notice in notices), "yellow")


def finding_blocks(finding: Finding, tags: list[str], job_id: str | None = None) -> Iterator[RenderableType]:
    """Yield a finding with its code and its proof. With `job_id`, say how to run its script again."""
    severity_style = title_style = "dim"
    if finding.is_confirmed:
        severity_style, title_style = SEVERITY_STYLES[finding.severity], "bold"
    severity = (finding.severity.upper(), severity_style)
    title = (one_line(finding.title), title_style)
    yield Text.assemble("\n", (f"{finding.id}  ", "dim"), severity, "  ", title)
    place = Text.assemble((one_line(finding.place), "cyan"), "  ", (" · ".join(tags), "dim"), overflow="fold")
    yield indented(place)
    rows: list[tuple[str, RenderableType]] = [*wording.paragraphs(finding)]
    rows += [(listing.label, listing_block(listing)) for listing in proof_wording.listings(finding)]
    if command := proof_wording.rerun_command(finding, job_id):
        rows.append(("Run it", command))
    if finding.excerpt:
        yield Padding(_code(finding), (1, 0, 1, 4))
    else:
        rows.insert(0, ("Quote", finding.quote))
    yield indented(labelled(rows))


def rerun_blocks(finding: Finding, run: ScriptRun, where: str) -> Iterator[RenderableType]:
    """Yield what a finding's script does now. A pass shows a fix only if the script used to fail."""
    label = ("FAILS", "bold red")
    if run.passed:
        label = ("FIXED" if finding.has_failing_script else "PASSES", "bold green")
    yield Text.assemble(label, "  ", (f"{finding.id}  ", "dim"), one_line(finding.title))
    listing = proof_wording.output_of(f"On {where}", run)
    yield indented(labelled([(listing.label, listing_block(listing))]))


def listing_block(listing: proof_wording.Listing) -> RenderableType:
    """Return a script or its output behind a bar, so that none of its lines can pass for a line of the report."""
    lines = Table.grid(padding=(0, 1))
    lines.add_column(style="dim")
    lines.add_column(overflow="fold")
    for line in split_lines(printable(listing.text)):
        lines.add_row("│", Text(line))
    if not listing.caption:
        return lines
    return Group(Text(listing.caption, "green" if listing.passed else "red"), lines)


def _code(finding: Finding) -> RenderableType:
    from rich.syntax import Syntax  # slow to import, and a clean review shows no code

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
