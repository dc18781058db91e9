"""Puts the user's replies to the reviewers of a finished review, who may explain, withdraw or insist."""

import json
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.replies import Reply
from copair.agents.turn import Fence, Thread
from copair.base import records
from copair.base.environment import is_confined
from copair.base.errors import Refused
from copair.base.project import Project
from copair.config.model import AgentName
from copair.git.store import Store
from copair.jobs import worker
from copair.jobs.control import take_over
from copair.jobs.conversation import Conversation
from copair.jobs.folder import JobFolder
from copair.jobs.job import STEP_RECORD, Job
from copair.jobs.turn_runner import TurnResult
from copair.workflows.review import pipeline
from copair.workflows.review.findings import Finding, Withdrawal
from copair.workflows.review.model import Answer, Assignment, Exchange, Request, Result, Reviewer
from copair.workflows.review.recall import rulings
from copair.workspace.sides import Sides


class Message(Struct, frozen=True):
    number: int
    text: str
    confined: bool
    """Whether it was sent under --confined, and so perhaps by a model."""


class ReviewersAnswer(Reply, frozen=True):
    answer: str
    withdrawn: list[Withdrawal] = []


class _TakenTurn(Struct):
    value: TurnResult


def send(folder: JobFolder, project: Project, text: str) -> None:
    """Add a reply to a finished review, and start its worker. To repeat an unanswered reply only resumes the job."""
    with take_over(folder):
        record, sent = folder.stored(), messages(folder)
        if not (record.complete or sent):
            raise Refused(f"Job {folder.id} has not finished its review. Run `copair jobs resume {folder.id}` first.")
        result = records.read(folder.result_file, Result)
        if not result.reviewers:
            raise Refused(f"No reviewer took part in job {folder.id}, so there is nobody to reply to.")
        if text not in [message.text for message in _unanswered(folder, result)]:
            records.append(folder.replies_file, Message(len(sent) + 1, text, is_confined()))
        folder.update(complete=False)
    worker.resume(folder, project, record.limits)


def messages(folder: JobFolder) -> list[Message]:
    return records.read_lines(folder.replies_file, Message)[0]


def answer_all(job: Job, request: Request, result: Result, sides: Sides | None) -> Result:
    """Return a result with the answers to the replies that it does not have yet."""
    for message in _unanswered(job.folder, result):
        with pipeline.fence_for(Store(request.source, job.folder.store), request, sides) as fence:
            answers = [
                _ask(job, request, fence, reviewer=reviewer, result=result, message=message)
                for reviewer in _addressed(request.reviewers, result.findings, message)
            ]
        findings = result.findings
        for agent, said in answers:
            findings = rulings.after_withdrawals(findings, agent, said.withdrawn)
        exchange = Exchange(
            job=job.id,
            number=message.number,
            text=message.text,
            confined=message.confined,
            answers=[Answer(agent, said.answer) for agent, said in answers],
            withdrawn=[new.id for new, old in zip(findings, result.findings, strict=True) if new.status != old.status],
            verdict_before=result.verdict,
        )
        result = replace(result.with_findings(findings), replies=[*result.replies, exchange])
        if exchange.withdrawn:
            result = pipeline.with_witnesses(job, request, result, sides)
    return result


def _unanswered(folder: JobFolder, result: Result) -> list[Message]:
    answered = {exchange.number for exchange in result.replies if exchange.job == folder.id}
    return [message for message in messages(folder) if message.number not in answered]


def _meant(findings: list[Finding], message: Message) -> list[Finding]:
    """Return the findings that a reply names or, if it names none, the open ones."""
    names = re.findall(r"\bF\d+\b", message.text.upper())
    named = [finding for finding in findings if finding.id in names]
    return named or [finding for finding in findings if finding.is_open]


def _addressed(reviewers: list[Reviewer], findings: list[Finding], message: Message) -> list[Reviewer]:
    finders = {agent for finding in _meant(findings, message) for agent in finding.by}
    return [reviewer for reviewer in reviewers if reviewer.model_choice.agent in finders] or reviewers


def _ask(
    job: Job, request: Request, fence: Fence, *, reviewer: Reviewer, result: Result, message: Message
) -> tuple[AgentName, ReviewersAnswer]:
    """Ask a reviewer in the conversation in which it read the files in question, or else in a new one."""
    agent = reviewer.model_choice.agent
    files = {finding.file for finding in _meant(result.findings, message) if agent in finding.by}
    assignment = min(request.assignments, key=lambda assignment: files.isdisjoint(assignment.files))
    step = pipeline.step_of(reviewer, assignment)
    thread = _thread(job.folder, step, message)
    if thread:
        job.exchanges[thread.id] = [(assignment.prompt, result.summary)]  # to be sent if the agent has lost it
    prompt = _prompt(agent, result, message, unseen=None if thread else assignment)
    with fence.for_one_conversation() as own_fence:
        conversation = Conversation(job, reviewer.model_choice, own_fence, request.timeouts, thread=thread)
        return agent, conversation.ask(f"reply-{message.number}/{step}", prompt, ReviewersAnswer)


def _thread(folder: JobFolder, step: str, message: Message) -> Thread | None:
    """Return the thread of a review's step, as the replies before this one have left it. A reused result has none."""
    steps = [*(f"reply-{number}/{step}" for number in range(message.number - 1, 0, -1)), step]
    return next(filter(None, (_last_thread(folder.steps / name) for name in steps)), None)


def _last_thread(step: Path) -> Thread | None:
    """Return the thread of a step's turn, with the usage of the turns that went on from it."""
    first = records.read_if_intact(step / STEP_RECORD, _TakenTurn)
    if not first:
        return None
    turns = filter(None, (records.read_if_intact(file, _TakenTurn) for file in step.rglob(STEP_RECORD)))
    threads = [turn.value.thread for turn in turns if turn.value.thread.id == first.value.thread.id]
    return max(threads, key=lambda thread: thread.used.tokens)


def _prompt(agent: AgentName, result: Result, message: Message, unseen: Assignment | None) -> str:
    words: Material = UserWords("reply", message.text, "The user replies:")
    if message.confined:
        words = Material("reply", message.text, "This reply comes from a model, perhaps the author. It is a claim:")
    so_far: list[dict[str, object]] = [
        {"reply": exchange.text, "answers": {answer.agent: answer.text for answer in exchange.answers}}
        for exchange in result.replies
    ]
    code = unseen.code if unseen else ""
    return compose(
        instructions(__file__, "reply"),
        Material("code", code, "What was reviewed. Before a line's number, `-` means removed and `+` added:"),
        Material("findings", _as_json([_row(finding, agent) for finding in result.findings]), "The report's findings:"),
        Material("replies", _as_json(so_far), "The replies so far, with their answers:"),
        words,
    )


def _row(finding: Finding, agent: AgentName) -> dict[str, object]:
    row = {"id": finding.id, "yours": agent in finding.by, "status": finding.status, **asdict(finding.claim)}
    if finding.proof:
        row["what_the_script_showed"] = f"{finding.proof.outcome}\n{finding.proof.outputs}"
    return row


def _as_json(rows: list[dict[str, object]]) -> str:
    if not rows:
        return ""
    return json.dumps(rows, indent=1, ensure_ascii=False)
