"""A roast's record in `.copair/roasts/`. It keeps apart who said what, and ends with each finding's fate."""

from collections.abc import Iterator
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
    """From the JSON beside the Markdown, which outlasts the job."""
    found = records.read_optional(file_of(project, job_id).with_suffix(".json"), Result)
    return found and replace(found, record=file_of(project, job_id))


def save(result: Result) -> None:
    (shared_folder(result.record.parents[2]) / "roasts").mkdir(exist_ok=True)
    records.write(result.record.with_suffix(".json"), result)
    records.write_bytes(result.record, _markdown(result).encode())


def settle(project: Project, job_id: str, fates: dict[str, str]) -> Result:
    if not file_of(project, job_id).exists():
        raise Refused(f"There is no record {file_of(project, job_id)}.")
    with wait_for_lock(file_of(project, job_id).with_name(".lock"), lambda: None):
        result = load(project, job_id)
        if not result or (unknown := fates.keys() - {finding.id for finding in result.findings}):
            raise Refused(f"The roast {job_id} has no finding {', '.join(unknown if result else fates)}.")
        save(result := replace(result, fates=result.fates | fates))
        return result


def numbers(answer: JudgeAnswer) -> str:
    if answer.yes is not None:
        return f"{answer.yes:g} chance of yes"
    given = (
        answer.choice
        if answer.score is None
        else f"{answer.score:g} on a scale from 0 to {len(answer.question.options) - 1}"
    )
    shares = ", ".join(f"{label} {share:g}" for label, share in answer.probabilities.items())
    return f"{given}; confidence {answer.confidence:g} ({shares})"


def _items(texts: list[str]) -> str:
    return "\n".join(f"- {as_markdown(text)}" for text in texts) or "None."


def _judged(judgement: Judgement) -> Iterator[str]:
    if judgement.answers:
        yield f"From {as_markdown(judgement.model or '')}. {NUMBERS_EXPLAINED}"
        yield _items([f"{one.question.text} {numbers(one)}" for one in judgement.answers])
    if judgement.problem:
        yield as_markdown(f"jev did not answer {'everything' if judgement.answers else 'at all'}: {judgement.problem}.")


def _markdown(result: Result) -> str:
    facts = [
        f'{f.statement} ({f.file}:{f.line}, {"verified" if f.verified else "NOT verified"}: "{f.quote}")'
        for f in result.facts
    ]
    facts += [f'{one.claim} ({one.url}, {one.verdict}: "{one.quote}")' for one in result.citations]
    sections = {
        "The request": "\n\n".join(
            [*map(as_markdown, result.request.split("\n")), _items(result.work) if result.work else ""]
        ),
        "The facts": "\n\n".join([_items(facts), *map(as_markdown, result.notices)]),
        "jev's numbers": "\n\n".join(_judged(result.jev)),
        f"The interpretation, by {result.agent}": (
            f"The argument: {as_markdown(result.argument)}\n\n{as_markdown(result.interpretation)}"
        ),
        "The findings": _items(
            [
                f"{f.id}, {f.severity}, {f.status}: {f.title} ({f.place}). {f.scenario} Fix: {f.fix}"
                for f in result.findings
            ]
        ),
        "Each finding's fate": _items(
            [f"{finding.id}: {result.fates.get(finding.id, 'undecided')}" for finding in result.findings]
        ),
    }
    blocks = [
        f"# Roast {result.job}, of a {result.mode}",
        *(f"## {heading}\n\n{text.strip()}" for heading, text in sections.items()),
    ]
    return "\n\n".join(blocks) + "\n"
