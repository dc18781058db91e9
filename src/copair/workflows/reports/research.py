"""What a report says of a search, research or a roast."""

from pathlib import Path

from copair.agents import drivers
from copair.workflows.reports import wording
from copair.workflows.research import report_formats, search_workflow
from copair.workflows.research.model import Result as ResearchResult
from copair.workflows.roast import model as roast
from copair.workflows.roast import record


def search_rows(result: search_workflow.Result) -> list[tuple[str, str]]:
    return [("Agent", wording.model_choice(result.agent, result.model, result.effort))]


def report_rows(result: ResearchResult) -> list[tuple[str, str]]:
    return [
        ("Citations", report_formats.tally(result.citations)),
        ("Markdown", _short_path(result.markdown_file)),
        ("Page", _short_path(result.html_file)),
    ]


def plan_rows(result: ResearchResult) -> list[tuple[str, str]]:
    searches = [("Search", question) for question in result.sub_questions]
    return [*searches, *(("Question", question) for question in result.clarifying_questions)]


def roast_rows(result: roast.Result) -> list[tuple[str, str]]:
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


def _short_path(path: Path | None) -> str:
    """Return a path from the current folder if possible. A long one would be folded, and could not be copied."""
    if path and path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def closing_rows(result: search_workflow.Result | ResearchResult | roast.Result, job_id: str) -> list[tuple[str, str]]:
    rows = []
    if result.widened:
        rows.append(("Extra permissions", " ".join(result.widened)))
    return [*rows, ("Usage", wording.usage(result.usage)), ("Job", job_id)]
