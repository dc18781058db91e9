"""Searches, citations, research and roasts at a terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from copair.agents import drivers
from copair.base import records
from copair.base.text import count, one_line, printable
from copair.cli.views import terminal, wording
from copair.jobs.folder import JobFolder
from copair.jobs.usage_log import Spending
from copair.workflows.research import cite_workflow, pages, search_workflow
from copair.workflows.research import model as research
from copair.workflows.research.citations import Checked
from copair.workflows.roast import model as roast
from copair.workflows.roast import record

VERDICT_STYLES = {"supported": "green", "found": "blue", "unclear": "yellow", "unreachable": "yellow"}


def print_search(folder: JobFolder) -> None:
    result = records.read(folder.result_file, search_workflow.Result)
    print(printable(result.answer))
    rows = [("Agent", wording.model_choice(result.agent, result.model, result.effort))]
    terminal.show(*_foot(rows, result.widened, result.usage, folder, result.notices))


def print_citations(folder: JobFolder) -> None:
    checked = records.read(folder.result_file, cite_workflow.Result).citations
    claims = [block for one in checked for block in (Text(f"\n{one_line(one.claim)}"), _citation(one))]
    terminal.show(Text(f"Citations: {pages.tally(checked)}", "bold"), *claims)


def print_research(folder: JobFolder) -> None:
    result = records.read(folder.result_file, research.Result)
    if not result.report:
        rows = [
            *(("Search", one) for one in result.sub_questions),
            *(("Question", one) for one in result.clarifying_questions),
        ]
        terminal.show(
            Text(f"{one_line(result.question)}\n", "bold"),
            terminal.labelled(rows),
            *terminal.notice_blocks(result.notices),
        )
        return
    blocks: list[RenderableType] = [Text(one_line(pages.title(result)), "bold")]
    for heading, paragraphs in pages.outline(result):
        blocks.append(Text(f"\n{one_line(heading)}", "bold"))
        blocks += [
            block for text, citations in paragraphs for block in (Text(one_line(text)), *map(_citation, citations))
        ]
    rows = [
        ("Citations", pages.tally(result.citations)),
        ("Markdown", _nearby(result.markdown_file)),
        ("Page", _nearby(result.html_file)),
    ]
    terminal.show(*blocks, *_foot(rows, result.widened, result.usage, folder, []))


def print_roast(folder: JobFolder) -> None:
    result = records.read(folder.result_file, roast.Result)
    word = (wording.VERDICTS[result.verdict].upper(), f"bold {terminal.VERDICT_STYLES[result.verdict]}")
    verdict = Text.assemble(word, "  ", f"{count(len(result.findings), 'finding')}.")
    findings = [block for finding in result.findings for block in terminal.finding_blocks(finding, [finding.status])]
    verified = sum(fact.verified for fact in result.facts)
    rows = [
        ("Facts", f"{verified} of {len(result.facts)} verified"),
        *([("Web", pages.tally(result.citations))] if result.citations else []),
        *(("jev", f"{one.question.text} {record.numbers(one)}") for one in result.jev.answers),
        *([("jev", f"Not everything was judged, because {result.jev.problem}.")] if result.jev.problem else []),
        (
            "Agent",
            drivers.agent(result.agent).title
            + ("" if result.independent else " (not independent: it roasted its own work)"),
        ),
        ("Record", _nearby(result.record)),
    ]
    if result.findings:
        dismiss = f"copair roast --dismiss {folder.id}/F1 --reason TEXT"
        rows.append(("Next", f"copair todo add --from-job {folder.id}\n{dismiss}"))
    foot = _foot(rows, result.widened, result.usage, folder, result.notices)
    terminal.show(verdict, Text(f"\n{printable(result.interpretation)}"), *findings, *foot)


def _citation(one: Checked) -> RenderableType:
    mark = (pages.mark(one).upper(), f"bold {VERDICT_STYLES.get(one.verdict, 'red')}")
    details = (f'\n"{one_line(one.quote, 300)}"\n{one_line(one.reason)}', "dim")
    return Padding(Text.assemble(mark, "  ", one_line(one.url), details, overflow="fold"), (0, 0, 0, 4))


def _nearby(path: Path | None) -> str:
    """A long path would be folded over two lines, and could not be copied."""
    return str(path.relative_to(Path.cwd()) if path and path.is_relative_to(Path.cwd()) else path)


def _foot(
    rows: list[tuple[str, str]], widened: list[str], usage: Spending, folder: JobFolder, notices: list[str]
) -> Iterator[RenderableType]:
    rows = [
        *rows,
        *([("Widened", " ".join(widened))] if widened else []),
        ("Usage", wording.usage(usage)),
        ("Job", folder.id),
    ]
    yield Padding(terminal.labelled(rows), (1, 0, 0, 0))
    yield from terminal.notice_blocks(notices)
