"""Arranges a job's result for its page. The sentences are those of `jobs show`, from `reports/`."""

from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import count
from copair.board.model import Fields
from copair.dashboard import diffs, markdown
from copair.git.store import Store
from copair.jobs.folder import JobFolder, Record, WorkSoFar
from copair.jobs.notices import for_report
from copair.workflows.ask.model import Result as AskResult
from copair.workflows.build import plans
from copair.workflows.build.model import Result as BuildResult
from copair.workflows.build.model import TrackedFinding
from copair.workflows.registry import kind_of
from copair.workflows.reports import ask, build, proof_wording, research, wording, work
from copair.workflows.reports.wording import Headline
from copair.workflows.research import cite_workflow, report_formats, search_workflow
from copair.workflows.research.citations import CheckedCitation
from copair.workflows.research.model import Result as ResearchResult
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result as ReviewResult
from copair.workflows.roast.model import Result as RoastResult
from copair.workflows.work.model import Result as RunResult

Rows = list[tuple[str, str]]


class Section(Struct, frozen=True):
    title: str
    text: str = ""
    rows: Rows = []
    formatted: list[markdown.Element | str] = []
    """`text` as elements, if it is Markdown."""


class Report(Struct, frozen=True):
    headline: Headline | None = None
    sections: list[Section] = []
    findings: list[Fields] | None = None
    """None for a kind of job that has none."""
    tasks: list[Fields] | None = None
    facts: Rows = []
    notices: list[str] = []


def report(folder: JobFolder, record: Record) -> Report:
    notices = for_report(folder)
    if is_ahead_of_report(folder, record):
        notices.append("The diff has edits from an unfinished round. The checks and findings are from before them.")
    shown = _of_result(folder, record)
    return replace(shown, notices=[*notices, *shown.notices])


def is_ahead_of_report(folder: JobFolder, record: Record) -> bool:
    """Tell whether a build is in the middle of a round, and has edited what its report describes."""
    if record.kind != "build" or folder.report_file(record) != folder.handoff_file:
        return False
    written = records.read_optional(folder.work_file, WorkSoFar)
    result = records.read(folder.handoff_file, BuildResult)
    return bool(written and result.rounds and written.tree != result.tree)


def _of_result(folder: JobFolder, record: Record) -> Report:
    if not (file := folder.report_file(record)):
        return Report()
    match kind := kind_of(record):
        case "review":
            return _review(records.read(file, ReviewResult), record)
        case "plan" | "build":
            return _build(records.read(file, BuildResult), record)
        case "work":
            return _run(records.read(file, RunResult), record, folder)
        case "ask":
            return _answer(records.read(file, AskResult), record)
        case "roast":
            return _roast(records.read(file, RoastResult), record)
        case "search":
            return _search(records.read(file, search_workflow.Result), record)
        case "research":
            return _research(records.read(file, ResearchResult), record)
        case "cite":
            citations = records.read(file, cite_workflow.Result).citations
            rows = [row for citation in citations for row in (("Claim", citation.claim), _citation(citation))]
            return Report(sections=[Section("Citations", report_formats.tally(citations), rows)])
        case _:
            assert_never(kind)


def change(project: Project, folder: JobFolder, record: Record) -> Fields:
    """Return the diff that a job wrote or reviewed, or else why git cannot give it."""
    store = Store(project, folder.store)
    try:
        if written := records.read_optional(folder.work_file, WorkSoFar):
            return {"files": diffs.by_file(store, written.base, written.tree), "version": records.digest(written)}
        if record.kind == "review" and (file := folder.report_file(record)):
            result = records.read(file, ReviewResult)
            if result.base:
                files = diffs.by_file(store, result.base, result.tree, only=set(result.coverage.reviewed))
                return {"files": files, "version": result.tree}
    except Failure as failure:
        return {"files": [], "problem": failure.message}
    return {"files": []}


def _document(title: str, text: str) -> Section:
    return Section(title, text, formatted=markdown.parse(text))


def _verdict(result: ReviewResult | RoastResult, sentence: str) -> Headline:
    label = wording.headline(result.verdict, result.findings)
    return Headline(label, wording.verdict_colour(result.verdict, result.findings), sentence)


def _review(result: ReviewResult, record: Record) -> Report:
    findings = wording.in_reading_order(result.findings)
    return Report(
        headline=_verdict(result, wording.reason(result)),
        sections=[
            Section("Summary", result.summary, wording.concerns(result)),
            Section("Replies", rows=wording.conversation(result)),
        ],
        findings=[_finding(finding, wording.tags(finding, result), record.id) for finding in findings],
        facts=wording.facts(result),
        notices=wording.notices(result),
    )


def _build(result: BuildResult, record: Record) -> Report:
    facts = build.facts(result, record)
    rounds = [row for row in facts if row[0].startswith("Round ")]
    checks = [row for row in facts if row[0] in ("Check", "Checks", "Old tests", "New tests")]
    facts = [row for row in facts if row not in (*rounds, *checks)]
    sections = [_document("Advice", result.advice or "")]
    if result.plan:
        sections.append(_document("Plan", plans.as_markdown(result.plan).rstrip()))
    if result.rounds:
        offered = result.rounds[(result.offered_round or len(result.rounds)) - 1]
        sections.append(_document("The implementer says", offered.summary))
    if result.worktree and result.worktree.is_dir() and record.state not in ("done", "cancelled"):
        facts.append(("The work is in", str(result.worktree)))
    return Report(
        headline=build.headline(result, record),
        sections=[*sections, Section("Checks", rows=checks), Section("Rounds", rows=rounds)],
        findings=[_tracked_finding(finding, result, record.id) for finding in build.findings_to_show(result)],
        facts=facts,
        notices=result.notices,
    )


def _run(result: RunResult, record: Record, folder: JobFolder) -> Report:
    tasks: list[Fields] = [
        {
            "attempt": item.attempt,
            "badge": work.badge(item, result),
            "rows": work.item_rows(item),
            "commands": work.item_commands(item, record, folder),
        }
        for item in work.items_now(result, folder)
    ]
    facts = work.summary_rows(result, record)
    if record.gate and record.gate.shortfall:  # the page opens with that
        facts = [row for row in facts if row[0] != "Stopped"]
    return Report(
        headline=work.headline(result, record),
        tasks=tasks,
        facts=facts,
        notices=result.notices,
    )


def _answer(result: AskResult, record: Record) -> Report:
    facts = ask.facts(result, record.id)
    checks = [row for row in facts if row[0] in ("Check", "Checks")]
    return Report(
        sections=[_document("Answer", result.answer), Section("Checks", rows=checks)],
        facts=[row for row in facts if row not in checks],
        notices=result.notices,
    )


def _roast(result: RoastResult, record: Record) -> Report:
    return Report(
        headline=_verdict(result, f"{count(len(result.findings), 'finding')}."),
        sections=[Section("Interpretation", result.interpretation)],
        findings=[_finding(finding, [wording.standing(finding)], None) for finding in result.findings],
        facts=[*research.roast_rows(result), *research.closing_rows(result, record.id)],
        notices=result.notices,
    )


def _search(result: search_workflow.Result, record: Record) -> Report:
    facts = [*research.search_rows(result), *research.closing_rows(result, record.id)]
    return Report(sections=[_document("Answer", result.answer)], facts=facts, notices=result.notices)


def _research(result: ResearchResult, record: Record) -> Report:
    if not result.report:
        return Report(sections=[Section("Plan", result.question, research.plan_rows(result))], notices=result.notices)
    sections = []
    for heading, paragraphs in report_formats.outline(result):
        rows = [row for text, citations in paragraphs for row in (("", text), *map(_citation, citations))]
        sections.append(Section(heading, rows=rows))
    return Report(sections=sections, facts=[*research.report_rows(result), *research.closing_rows(result, record.id)])


def _citation(citation: CheckedCitation) -> tuple[str, str]:
    return report_formats.label(citation), f'{citation.url}\n"{citation.quote}"\n{report_formats.explanation(citation)}'


def _tracked_finding(finding: TrackedFinding, result: BuildResult, job_id: str) -> Fields:
    tags = build.tags(finding, result)
    if not finding.is_open:
        tags = [build.fate(finding)[0].lower()]
    shown = _finding(finding, tags, job_id)
    if finding.rerun and finding.has_telling_script:
        shown["listings"].append(proof_wording.output_of("Now", finding.rerun)._asdict())
    return shown | {"history": build.history(finding)}


def _finding(finding: Finding, tags: list[str], job_id: str | None) -> Fields:
    stored = ("id", "severity", "title", "file", "side", "line_start", "line_end", "quote", "excerpt", "scenario")
    return {
        **{name: getattr(finding, name) for name in (*stored, "place", "is_open")},
        "tags": tags,
        "rows": wording.paragraphs(finding),
        "listings": [listing._asdict() for listing in proof_wording.listings(finding)],
        "history": [],
        "command": proof_wording.rerun_command(finding, job_id),
    }
