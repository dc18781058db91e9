"""Another agent tries to refute the blocking findings. Only their own reviewer can withdraw one."""

import json
from typing import Literal

import msgspec

from copair.agents.prompt import Material, compose, instructions
from copair.agents.replies import Reply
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
    challenger: Conversation, reviewer: Conversation, step: str, findings: list[Finding], code: str
) -> list[Finding]:
    numbered = dict(enumerate(findings, 1))
    prompt = compose(
        instructions(__file__, "challenge"),
        Material("code", code, "What was reviewed. Before a line's number, `-` means removed and `+` added:"),
        Material("findings", _described(numbered, {}), "The findings:"),
    )
    reply = challenger.ask(f"{step}/challenge", prompt, Challenge)
    objections = {objection.finding: objection for objection in reply.objections if objection.finding in numbered}
    refuted = {number: numbered[number] for number, objection in objections.items() if objection.refuted}
    answers = {}
    if refuted:
        prompt = compose(instructions(__file__, "defend"), Material("objections", _described(refuted, objections)))
        answers = {answer.finding: answer for answer in reviewer.ask(f"{step}/defence", prompt, Defence).answers}
    return [
        _settled(finding, challenger, objections.get(number), answers.get(number) if number in refuted else None)
        for number, finding in numbered.items()
    ]


def _described(findings: dict[int, Finding], objections: dict[int, Objection]) -> str:
    described = [
        {
            "finding": number,
            **msgspec.structs.asdict(finding.claim),
            **({"objection": objections[number].argument} if number in objections else {}),
        }
        for number, finding in findings.items()
    ]
    return json.dumps(described, indent=1, ensure_ascii=False)


def _settled(
    finding: Finding, challenger: Conversation, objection: Objection | None, answer: DefenceAnswer | None
) -> Finding:
    if objection is None:
        return finding
    debate = Debate(
        challenger.model_choice.agent, objection.refuted, objection.argument, answer.argument if answer else None
    )
    if not objection.refuted:
        return msgspec.structs.replace(finding, debate=debate)
    withdrawn = answer is not None and answer.action == "withdraw"
    return msgspec.structs.replace(finding, debate=debate, status="withdrawn" if withdrawn else "disputed")
