"""Prints searches, citations, research and roasts at a terminal."""

from rich.console import RenderableType
from rich.text import Text

from copair.base import records
from copair.base.text import count, one_line, printable
from copair.cli.views import terminal
from copair.jobs.folder import JobFolder
from copair.workflows.reports import research, wording
from copair.workflows.research import cite_workflow, report_formats, search_workflow
from copair.workflows.research.citations import CheckedCitation
from copair.workflows.research.model import Result as ResearchResult
from copair.workflows.roast import model as roast

VERDICT_STYLES = {"supported": "green", "found": "blue", "unclear": "yellow", "unreachable": "yellow"}


def print_search(folder: JobFolder) -> None:
    result = records.read(folder.result_file, search_workflow.Result)
    print(printable(result.answer))
    rows = research.search_rows(result)
    terminal.show(_footer(rows, result, folder), *terminal.notice_blocks(result.notices))


def print_citations(folder: JobFolder) -> None:
    citations = records.read(folder.result_file, cite_workflow.Result).citations
    blocks: list[RenderableType] = [Text(f"Citations: {report_formats.tally(citations)}", "bold")]
    for citation in citations:
        blocks += [Text(f"\n{one_line(citation.claim)}"), _citation_block(citation)]
    terminal.show(*blocks)


def print_research(folder: JobFolder) -> None:
    result = records.read(folder.result_file, ResearchResult)
    if not result.report:
        _print_research_plan(result)
        return
    blocks: list[RenderableType] = [Text(one_line(report_formats.title(result)), "bold")]
    for heading, paragraphs in report_formats.outline(result):
        blocks.append(Text(f"\n{one_line(heading)}", "bold"))
        for text, citations in paragraphs:
            blocks += [Text(one_line(text)), *map(_citation_block, citations)]
    terminal.show(*blocks, _footer(research.report_rows(result), result, folder))


def print_roast(folder: JobFolder) -> None:
    result = records.read(folder.result_file, roast.Result)
    verdict = terminal.verdict_label(result.verdict, result.findings)
    blocks: list[RenderableType] = [
        Text.assemble(verdict, "  ", f"{count(len(result.findings), 'finding')}."),
        Text(f"\n{printable(result.interpretation)}"),
    ]
    for finding in result.findings:
        blocks += terminal.finding_blocks(finding, [wording.standing(finding)])
    terminal.show(
        *blocks, _footer(research.roast_rows(result), result, folder), *terminal.notice_blocks(result.notices)
    )


def _print_research_plan(result: ResearchResult) -> None:
    rows = research.plan_rows(result)
    heading = Text(f"{one_line(result.question)}\n", "bold")
    terminal.show(heading, terminal.labelled(rows), *terminal.notice_blocks(result.notices))


def _citation_block(citation: CheckedCitation) -> RenderableType:
    label = (report_formats.label(citation).upper(), f"bold {VERDICT_STYLES.get(citation.verdict, 'red')}")
    details = (f'\n"{one_line(citation.quote, 300)}"\n{one_line(report_formats.explanation(citation))}', "dim")
    return terminal.indented(Text.assemble(label, "  ", one_line(citation.url), details, overflow="fold"))


def _footer(
    rows: list[tuple[str, str]], result: search_workflow.Result | ResearchResult | roast.Result, folder: JobFolder
) -> RenderableType:
    return terminal.spaced(terminal.labelled([*rows, *research.closing_rows(result, folder.id)]))
