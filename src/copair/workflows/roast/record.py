"""A roast's record in `.copair/roasts/`. It keeps apart who said what, and ends with each finding's fate."""

from pathlib import Path

from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Refused
from copair.base.process.locks import wait_for_lock
from copair.base.project import SHARED_FOLDER, Project, shared_folder
from copair.base.text import as_markdown
from copair.web.jev import JudgeAnswer, Judgement
from copair.workflows.roast.model import Result

NUMBERS_EXPLAINED = (
    "For yes or no, the number is the chance of yes. For a choice or a score, confidence measures how little "
    "the answer is spread over the options, and not whether it is correct."
)


def file_of(project: Project, job_id: str) -> Path:
    return project.main_root / SHARED_FOLDER / "roasts" / f"{job_id}.md"


def load(project: Project, job_id: str) -> Result | None:
    """Return a roast's result from the JSON beside its record, which outlasts the job."""
    file = file_of(project, job_id)
    result = records.read_optional(file.with_suffix(".json"), Result)
    if result is None:
        return None
    return replace(result, record=file)


def save(result: Result) -> None:
    project_root = result.record.parents[2]
    (shared_folder(project_root) / "roasts").mkdir(exist_ok=True)
    records.write(result.record.with_suffix(".json"), result)
    records.write_bytes(result.record, _markdown(result).encode())


def add_fates(project: Project, job_id: str, fates: dict[str, str]) -> Result:
    """Record what became of some findings, by their ids, and return the updated result."""
    file = file_of(project, job_id)
    if not file.exists():
        raise Refused(f"There is no record {file}.")
    with wait_for_lock(file.with_name(".lock"), lambda: None):
        result = load(project, job_id)
        if result is None:
            raise Refused(f"The record was not changed, because {file.with_suffix('.json')} is missing.")
        unknown = fates.keys() - {finding.id for finding in result.findings}
        if unknown:
            raise Refused(f"The roast {job_id} has no finding {', '.join(sorted(unknown))}.")
        result = replace(result, fates=result.fates | fates)
        save(result)
        return result


def describe_answer(answer: JudgeAnswer) -> str:
    if answer.yes is not None:
        return f"{answer.yes:g} chance of yes"
    shares = ", ".join(f"{label} {share:g}" for label, share in answer.probabilities.items())
    confidence = f"confidence {answer.confidence:g} ({shares})"
    if answer.score is None:
        return f"{answer.choice}; {confidence}"
    return f"{answer.score:g} on a scale from 0 to {len(answer.question.options) - 1}; {confidence}"


def _markdown(result: Result) -> str:
    findings = [
        f"{finding.id}, {finding.severity}, {finding.status}: {finding.title} ({finding.place}). "
        f"{finding.scenario} Fix: {finding.fix}"
        for finding in result.findings
    ]
    fates = [f"{finding.id}: {result.fates.get(finding.id, 'undecided')}" for finding in result.findings]
    sections = {
        "The request": _request_paragraphs(result),
        "The facts": _fact_paragraphs(result),
        "jev's numbers": _judgement_paragraphs(result.jev),
        f"The interpretation, by {result.agent}": [
            f"The argument: {as_markdown(result.argument)}",
            as_markdown(result.interpretation),
        ],
        "The findings": [_bullets(findings)],
        "Each finding's fate": [_bullets(fates)],
    }
    blocks = [f"# Roast {result.job}, of a {result.mode}"]
    for heading, paragraphs in sections.items():
        blocks += [f"## {heading}", "\n\n".join(paragraphs).strip()]
    return "\n\n".join(blocks) + "\n"


def _request_paragraphs(result: Result) -> list[str]:
    paragraphs = [as_markdown(line) for line in result.request.split("\n")]
    if result.work:
        paragraphs.append(_bullets(result.work))
    return paragraphs


def _fact_paragraphs(result: Result) -> list[str]:
    facts = []
    for fact in result.facts:
        status = "verified" if fact.verified else "NOT verified"
        facts.append(f'{fact.statement} ({fact.file}:{fact.line}, {status}: "{fact.quote}")')
    for citation in result.citations:
        facts.append(f'{citation.claim} ({citation.url}, {citation.verdict}: "{citation.quote}")')
    return [_bullets(facts), *map(as_markdown, result.notices)]


def _judgement_paragraphs(judgement: Judgement) -> list[str]:
    paragraphs = []
    if judgement.answers:
        paragraphs.append(f"From {as_markdown(judgement.model or '')}. {NUMBERS_EXPLAINED}")
        paragraphs.append(
            _bullets([f"{answer.question.text} {describe_answer(answer)}" for answer in judgement.answers])
        )
    if judgement.problem:
        how_much = "everything" if judgement.answers else "at all"
        paragraphs.append(as_markdown(f"jev did not answer {how_much}: {judgement.problem}."))
    return paragraphs


def _bullets(texts: list[str]) -> str:
    return "\n".join(f"- {as_markdown(text)}" for text in texts) or "None."
