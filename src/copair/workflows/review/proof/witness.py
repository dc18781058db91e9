"""Asks a second witness about the medium findings. One that it would fix before merging blocks."""

import json
from collections.abc import Callable

from msgspec.structs import asdict, replace

from copair.agents import drivers
from copair.agents.prompt import Material, compose, instructions
from copair.agents.replies import Reply
from copair.agents.turn import Fence, ModelChoice
from copair.base import records
from copair.base.errors import Failure
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Stop
from copair.workflows.review.findings import Finding, Testimony, WitnessRuling
from copair.workflows.review.model import Request, Reviewer, Witness

MAX_CODE_CHARACTERS = 300_000


class _Ruling(Reply, frozen=True):
    finding: str
    ruling: WitnessRuling
    reason: str


class WitnessReply(Reply, frozen=True):
    rulings: list[_Ruling]


def needs_a_witness(finding: Finding) -> bool:
    could_block = finding.is_confirmed and finding.is_open and not finding.preexisting
    return finding.severity == "medium" and could_block and not finding.seconded and not finding.witness


def ask_witnesses(job: Job, request: Request, fence: Fence, findings: list[Finding]) -> list[Finding]:
    """Return the findings, with a ruling on each medium one. Nobody is asked while something else blocks."""
    by_id = {finding.id: finding for finding in findings}
    for reviewer in request.reviewers:
        if any(finding.blocks(request.fail_on) for finding in by_id.values()):
            break
        own = [finding for finding in findings if finding.by[0] == reviewer.model_choice.agent]
        asked = [finding for finding in own if needs_a_witness(finding)]
        if asked and reviewer.witness:
            witness = _able_witness(reviewer, reviewer.witness)
            testimony_on = _hear(job, request, fence, witness=witness, findings=asked)
            for finding in asked:
                testimony = testimony_on(finding)
                by_id[finding.id] = replace(finding, witness=testimony, seconded=testimony.ruling == "fix_first")
    return list(by_id.values())


def notices(findings: list[Finding]) -> list[str]:
    """Return what the user should know about who ruled, and about the findings on which nobody did."""
    unheard: dict[str, list[str]] = {}
    sentences = []
    for finding in findings:
        testimony = finding.witness
        if testimony is None:
            continue
        title = drivers.agent(testimony.agent).title
        if testimony.ruling is None:
            unheard.setdefault(testimony.reason, []).append(finding.id)
        elif testimony.wrote_the_change:
            sentences.append(f"The second witness was {title}, which wrote this change, in a fresh conversation.")
        elif testimony.agent in finding.by[:1]:
            sentences.append(f"The second witness was {title} itself, in a fresh conversation.")
    for reason, ids in unheard.items():
        sentences.append(f"No second witness ruled on {', '.join(ids)}, which therefore cannot block. {reason}")
    return list(dict.fromkeys(sentences))


def _able_witness(reviewer: Reviewer, planned: Witness) -> Witness:
    """Return the planned witness or, if that agent cannot work, the reviewer's own model."""
    if not drivers.why_unusable(planned.model.agent):
        return planned
    own = reviewer.model_choice
    model = drivers.WantedModel(own.agent, own.model, own.effort, chosen=True)
    return Witness(model, wrote_the_change=not reviewer.independent)


def _hear(
    job: Job, request: Request, fence: Fence, *, witness: Witness, findings: list[Finding]
) -> Callable[[Finding], Testimony]:
    """Ask one witness about all of `findings`, and return a way to look up what it said."""
    agent = witness.model.agent
    silence = Testimony(agent, None, f"{drivers.agent(agent).title} gave no ruling.", witness.wrote_the_change)
    step = f"witness/{agent}-{records.digest(findings)[:8]}"
    try:
        model_choice = job.step(f"{step}/model", ModelChoice, lambda _: drivers.resolve(witness.model))
        with fence.for_one_conversation() as own_fence:
            timeouts = replace(request.timeouts, retry_seconds=0)
            conversation = Conversation(job, model_choice, own_fence, timeouts, sleeps_through_limits=False)
            rulings = conversation.ask(step, _prompt(request, findings), WitnessReply).rulings
    except Stop:
        raise
    except Failure as failure:
        if failure.kind == "budget":  # else a review that was cut short would pass
            raise
        silence, rulings = replace(silence, reason=failure.message), []
    by_id = {"F" + ruling.finding.strip().upper().removeprefix("F"): ruling for ruling in rulings}

    def testimony_on(finding: Finding) -> Testimony:
        if ruling := by_id.get(finding.id):
            return replace(silence, ruling=ruling.ruling, reason=ruling.reason)
        return silence

    return testimony_on


def _prompt(request: Request, findings: list[Finding]) -> str:
    rows = []
    for finding in findings:
        row = {"finding": finding.id, **asdict(finding.claim)}
        if finding.proof:
            row["what_the_script_showed"] = f"{finding.proof.outcome}\n{finding.proof.outputs}"
        rows.append(row)
    return compose(
        instructions(__file__, "witness"),
        Material("commits", request.commit_messages, "What the author says that the change does, newest first:"),
        Material("code", _code_of(request, findings), "The change. Before a line's number, `-` is removed, `+` added:"),
        Material("findings", json.dumps(rows, indent=1, ensure_ascii=False), "Rule on each of these:"),
    )


def _code_of(request: Request, findings: list[Finding]) -> str:
    """Return as much of the change as fits, beginning with the parts that have the findings."""
    files = {finding.file for finding in findings}
    assignments = sorted(request.assignments, key=lambda assignment: files.isdisjoint(assignment.files))
    code = "\n".join(dict.fromkeys(assignment.code for assignment in assignments))
    if len(code) > MAX_CODE_CHARACTERS:
        return code[:MAX_CODE_CHARACTERS] + "\n(the rest is left out; open the files)"
    return code
