"""Prints searches, citations, research and roasts at a terminal."""

from pathlib import Path

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from copair.agents import drivers
from copair.base import records
from copair.base.text import count, one_line, printable
from copair.cli.views import terminal, wording
from copair.jobs.folder import JobFolder
from copair.workflows.research import cite_workflow, report_formats, search_workflow
from copair.workflows.research import model as research
from copair.workflows.research.citations import CheckedCitation
from copair.workflows.roast import model as roast
from copair.workflows.roast import record

VERDICT_STYLES = {"supported": "green", "found": "blue", "unclear": "yellow", "unreachable": "yellow"}


def print_search(folder: JobFolder) -> None:
    result = records.read(folder.result_file, search_workflow.Result)
    print(printable(result.answer))
    rows = [("Agent", wording.model_choice(result.agent, result.model, result.effort))]
    terminal.show(_footer(rows, result, folder), *terminal.notice_blocks(result.notices))


def print_citations(folder: JobFolder) -> None:
    citations = records.read(folder.result_file, cite_workflow.Result).citations
    blocks: list[RenderableType] = [Text(f"Citations: {report_formats.tally(citations)}", "bold")]
    for citation in citations:
        blocks += [Text(f"\n{one_line(citation.claim)}"), _citation_block(citation)]
    terminal.show(*blocks)


def print_research(folder: JobFolder) -> None:
    result = records.read(folder.result_file, research.Result)
    if not result.report:
        _print_research_plan(result)
        return
    blocks: list[RenderableType] = [Text(one_line(report_formats.title(result)), "bold")]
    for heading, paragraphs in report_formats.outline(result):
        blocks.append(Text(f"\n{one_line(heading)}", "bold"))
        for text, citations in paragraphs:
            blocks += [Text(one_line(text)), *map(_citation_block, citations)]
    rows = [
        ("Citations", report_formats.tally(result.citations)),
        ("Markdown", _short_path(result.markdown_file)),
        ("Page", _short_path(result.html_file)),
    ]
    terminal.show(*blocks, _footer(rows, result, folder))


def print_roast(folder: JobFolder) -> None:
    result = records.read(folder.result_file, roast.Result)
    verdict = terminal.verdict_label(result.verdict, result.findings)
    blocks: list[RenderableType] = [
        Text.assemble(verdict, "  ", f"{count(len(result.findings), 'finding')}."),
        Text(f"\n{printable(result.interpretation)}"),
    ]
    for finding in result.findings:
        blocks += terminal.finding_blocks(finding, [wording.standing(finding)])
    terminal.show(*blocks, _footer(_roast_rows(result), result, folder), *terminal.notice_blocks(result.notices))


def _print_research_plan(result: research.Result) -> None:
    rows = [("Search", question) for question in result.sub_questions]
    rows += [("Question", question) for question in result.clarifying_questions]
    heading = Text(f"{one_line(result.question)}\n", "bold")
    terminal.show(heading, terminal.labelled(rows), *terminal.notice_blocks(result.notices))


def _roast_rows(result: roast.Result) -> list[tuple[str, str]]:
    verified = sum(fact.verified for fact in result.facts)
    rows = [("Facts", f"{verified} of {len(result.facts)} verified")]
    if result.citations:
        rows.append(("Web", report_formats.tally(result.citations)))
    for answer in result.jev.answers:
        rows.append(("jev", f"{answer.question.text} {record.describe_answer(answer)}"))
    if result.jev.problem:
        rows.append(("jev", f"Not everything was judged, because {result.jev.problem}."))
    agent = drivers.agent(result.agent).title
    if not result.independent:
        agent += " (not independent: it roasted its own work)"
    rows += [("Agent", agent), ("Record", _short_path(result.record))]
    if result.findings:
        dismiss = f"copair roast --dismiss {result.job}/F1 --reason TEXT"
        rows.append(("Next", f"copair todo add --from-job {result.job}\n{dismiss}"))
    return rows


def _citation_block(citation: CheckedCitation) -> RenderableType:
    label = (report_formats.label(citation).upper(), f"bold {VERDICT_STYLES.get(citation.verdict, 'red')}")
    details = (f'\n"{one_line(citation.quote, 300)}"\n{one_line(report_formats.explanation(citation))}', "dim")
    return Padding(Text.assemble(label, "  ", one_line(citation.url), details, overflow="fold"), (0, 0, 0, 4))


def _short_path(path: Path | None) -> str:
    """Return a path from the current folder if possible. A long one would be folded, and could not be copied."""
    if path and path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def _footer(
    rows: list[tuple[str, str]], result: search_workflow.Result | research.Result | roast.Result, folder: JobFolder
) -> RenderableType:
    rows = list(rows)
    if result.widened:
        rows.append(("Extra permissions", " ".join(result.widened)))
    rows += [("Usage", wording.usage(result.usage)), ("Job", folder.id)]
    return Padding(terminal.labelled(rows), (1, 0, 0, 0))
