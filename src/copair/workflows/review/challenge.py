"""Has another agent try to refute the blocking findings. Only their own reviewer can withdraw one."""

import json
from typing import Literal

from msgspec.structs import asdict, replace

from copair.agents.prompt import Material, compose, instructions
from copair.agents.replies import Reply
from copair.config.model import AgentName
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Debate, Finding


class Objection(Reply, frozen=True):
    finding: int
    refuted: bool
    argument: str


class Challenge(Reply, frozen=True):
    objections: list[Objection]


class DefenceAnswer(Reply, frozen=True):
    finding: int
    action: Literal["withdraw", "insist"]
    argument: str


class Defence(Reply, frozen=True):
    answers: list[DefenceAnswer]


def challenge(
    findings: list[Finding], *, code: str, challenger: Conversation, reviewer: Conversation, step: str
) -> list[Finding]:
    """Return the findings, each with its debate. One that was refuted is now disputed or withdrawn."""
    numbered = dict(enumerate(findings, 1))
    prompt = compose(
        instructions(__file__, "challenge"),
        Material("code", code, "What was reviewed. Before a line's number, `-` means removed and `+` added:"),
        Material("findings", _as_json(numbered, objections={}), "The findings:"),
    )
    reply = challenger.ask(f"{step}/challenge", prompt, Challenge)
    objections = {objection.finding: objection for objection in reply.objections if objection.finding in numbered}
    refuted = {number: numbered[number] for number, objection in objections.items() if objection.refuted}
    answers = {}
    if refuted:
        prompt = compose(instructions(__file__, "defend"), Material("objections", _as_json(refuted, objections)))
        defence = reviewer.ask(f"{step}/defence", prompt, Defence)
        answers = {answer.finding: answer for answer in defence.answers}
    for number, objection in objections.items():
        numbered[number] = _debated(
            numbered[number], objection, answer=answers.get(number), challenger=challenger.model_choice.agent
        )
    return list(numbered.values())


def _as_json(findings: dict[int, Finding], objections: dict[int, Objection]) -> str:
    entries = []
    for number, finding in findings.items():
        entry = {"finding": number, **asdict(finding.claim), "proved": finding.is_proved}
        if number in objections:
            entry["objection"] = objections[number].argument
        entries.append(entry)
    return json.dumps(entries, indent=1, ensure_ascii=False)


def _debated(finding: Finding, objection: Objection, *, answer: DefenceAnswer | None, challenger: AgentName) -> Finding:
    debate = Debate(challenger, objection.refuted, objection.argument)
    if not objection.refuted:
        return replace(finding, debate=debate)
    if answer is None:
        return replace(finding, debate=debate, status="disputed")
    debate = replace(debate, defence=answer.argument)
    if answer.action == "withdraw":
        return replace(finding, debate=debate, status="withdrawn")
    return replace(finding, debate=debate, status="disputed")
