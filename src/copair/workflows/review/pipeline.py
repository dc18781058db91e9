"""Reviews a prepared change, for `copair review`, the guard and a build alike.

Every reviewer reads every assignment, its quotes are checked, its scripts are run, and its blocking findings may be
challenged. Medium findings go to a second witness, and the verdict is computed from what is left and what was read.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents import drivers, permissions
from copair.agents.turn import Fence, Thread
from copair.base.errors import Failure
from copair.base.text import listed, one_line
from copair.git.frozen import real_name
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job
from copair.workflows.review import dismissals, witness
from copair.workflows.review.challenge import challenge
from copair.workflows.review.duplicates import merged
from copair.workflows.review.earlier import EarlierFindings, ReplyOnEarlier
from copair.workflows.review.evidence import Evidence, verify
from copair.workflows.review.examine import examine, unopened
from copair.workflows.review.findings import Claim, Finding
from copair.workflows.review.model import Assignment, Coverage, Credit, Request, Result, Reviewer, ReviewReply
from copair.workflows.review.proof_retry import prove_and_mend
from copair.workflows.review.proofs import Prover
from copair.workflows.review.verdict import compute_verdict
from copair.workspace.read_fence import read_fence
from copair.workspace.sides import Sides, trial_notices


class Continuation(NamedTuple):
    """An earlier review of the same work, in whose conversation the first assignment goes on."""

    thread: Thread | None
    """None for a first review that only needs another type of reply."""
    reply_type: type[ReviewReply]


@dataclass
class PartReview:
    """One reviewer's review of one assignment."""

    reviewer: Reviewer
    assignment: Assignment
    step: str
    continuation: Continuation | None = None
    briefing: str = ""
    """What the reviewer is told of its earlier findings, after the assignment."""
    dismissed: list[Finding] = field(default_factory=list)
    reply: ReviewReply | None = None
    findings: list[Finding] = field(default_factory=list)
    conversation: Conversation | None = None
    failure: Failure | None = None

    @property
    def to_open(self) -> list[str]:
        """The files that the reviewer must open. One that goes on with an earlier review has had its chance."""
        if self.continuation and self.continuation.thread:
            return []
        return self.assignment.to_open

    @property
    def why_unread(self) -> str | None:
        title = drivers.agent(self.reviewer.model_choice.agent).title
        if self.reply is None:
            return f"the review by {title} failed ({self.failure and self.failure.kind})"
        if self.reply.unable:
            return f"{title} could not review it: {one_line(self.reply.unable, 300)}"
        return None


class Review(NamedTuple):
    result: Result
    parts: list[PartReview]
    shortfall: Failure | None
    """The failure that kept the review from being complete."""


def run_review(
    job: Job,
    request: Request,
    step_of: Callable[[Reviewer, Assignment], str],
    *,
    sides: Sides | None = None,
    continuation: Continuation | None = None,
    earlier_evidence: Sequence[Evidence] = (),
) -> Review:
    """Review a prepared change. Raise if nothing at all could be reviewed.

    Code is run only with `sides`. A quote of a removed line may also be found in `earlier_evidence`, such as that
    of a build's last round.
    """
    store = Store(request.source, job.folder.store)
    evidence = request.evidence
    parts = [
        PartReview(reviewer, assignment, step_of(reviewer, assignment))
        for assignment in request.assignments
        for reviewer in request.reviewers
    ]
    prover = prover_for(job, request, sides)
    earlier = EarlierFindings.run_again(request.earlier, prover)
    if not parts:
        findings = _all_findings(store, request, parts, earlier)
        return Review(_result(job, request, parts, findings, earlier.fixed), parts, shortfall=None)
    parts[0].continuation = continuation
    for part in parts[: len(request.reviewers)]:  # each reviewer's first
        part.briefing = earlier.briefing(part.reviewer.model_choice.agent)
    dismissed = dismissals.standing(store, evidence, request.dismissed, set(evidence.touched))
    for part in parts:
        part.dismissed = dismissed
    with fence_for(store, request, prover.sides) as fence:

        def review_part(part: PartReview) -> None:
            with fence.for_one_conversation() as own_fence:
                pieces = [evidence, *earlier_evidence]
                _review_part(part, job=job, request=request, fence=own_fence, prover=prover, evidence=pieces)

        for part, failure in zip(parts, job.map(review_part, parts, request.parallel), strict=True):
            part.failure = failure
        shortfall = _shortfall(parts)
        findings = _all_findings(store, request, parts, earlier)
        if not shortfall:
            findings = witness.ask_witnesses(job, request, fence, findings)
    return Review(_result(job, request, parts, findings, earlier.fixed), parts, shortfall)


def reconsider(job: Job, request: Request, result: Result, sides: Sides | None) -> Result:
    """Return an earlier result under today's dismissals. If nothing blocks any more, the witness is asked after all."""
    store = Store(request.source, job.folder.store)
    findings = dismissals.applied(store, request.evidence, request.dismissed, result.findings)
    result = result.with_findings(findings)
    if result.verdict == "changes_needed" or not any(map(witness.needs_a_witness, findings)):
        return result
    with fence_for(store, request, sides) as fence:
        findings = witness.ask_witnesses(job, request, fence, findings)
    notices = list(dict.fromkeys([*result.notices, *witness.notices(findings)]))
    return replace(result.with_findings(findings), notices=notices)


def fence_for(store: Store, request: Request, sides: Sides | None) -> AbstractContextManager[Fence]:
    evidence = request.evidence
    return read_fence(
        store,
        evidence.as_shown("new"),
        evidence.withheld,
        request.dependencies,
        request.permissions,
        old_tree=None if evidence.whole_files else evidence.as_shown("old"),
        sides=sides,
    )


def prover_for(job: Job, request: Request, sides: Sides | None) -> Prover:
    if request.run is None:
        return Prover(job, sides=None, seconds=0, changed=())
    return Prover(job, sides, request.run.seconds, changed=request.evidence.touched)


def verify_against(
    store: Store, evidence: Sequence[Evidence], reviewer: Reviewer, folder: Path, claims: list[Claim]
) -> list[Finding]:
    """Return a finding for each claim, from the first piece of evidence that has its quote, else from the first."""
    agent = reviewer.model_choice.agent
    findings_by_evidence = [verify(store, piece, claims, by=agent, folder=folder) for piece in evidence]
    return [
        next((finding for finding in attempts if finding.is_confirmed), attempts[0])
        for attempts in zip(*findings_by_evidence, strict=True)
    ]


def _shortfall(parts: list[PartReview]) -> Failure | None:
    """Return the failure that kept the review from being complete. Raise it if nothing at all was reviewed."""
    failures = [part.failure for part in parts if part.failure]
    # A usage limit comes first, since it decides what the user does next.
    shortfall = min(failures, key=lambda failure: failure.kind != "usage_limit", default=None)
    if shortfall and not any(part.reply for part in parts):
        raise shortfall
    return shortfall


def _all_findings(store: Store, request: Request, parts: list[PartReview], earlier: EarlierFindings) -> list[Finding]:
    """Return what the parts found, merged, with the earlier findings that still stand."""

    def locate(finding: Finding) -> Finding:
        return verify(store, request.evidence, [finding.claim], by=finding.by[0], folder=store.root)[0]

    for part in parts:
        if isinstance(part.reply, ReplyOnEarlier):
            earlier.withdraw(part.reviewer.model_choice.agent, part.reply.withdrawn)
    replies = [part.findings for part in parts]
    reported = merged([finding for reply in replies for finding in reply], replies)
    findings = [_weighed(finding, request) for finding in earlier.joined_with(reported, locate)]
    return dismissals.applied(store, request.evidence, request.dismissed, findings)


def _weighed(finding: Finding, request: Request) -> Finding:
    """Return a finding as its proof leaves it. A regression is not an old fault, whatever its reviewer thought."""
    if not finding.is_proved:
        return finding
    return replace(finding, preexisting=False, seconded=request.second_witness and finding.severity == "medium")


def _review_part(
    part: PartReview, *, job: Job, request: Request, fence: Fence, prover: Prover, evidence: list[Evidence]
) -> None:
    """Fill in `part` step by step, so that its findings are kept if a later step fails."""
    thread, reply_type = part.continuation or (None, ReviewReply)
    prompt = part.assignment.prompt
    if told := dismissals.briefing(part.dismissed, part.assignment.files):
        prompt = f"{prompt}\n{told}"
    if part.briefing:
        prompt, reply_type = f"{prompt}\n{part.briefing}", ReplyOnEarlier
    part.conversation = Conversation(job, part.reviewer.model_choice, fence, timeouts=request.timeouts, thread=thread)
    store = Store(request.source, job.folder.store)
    verify_claims = partial(verify_against, store, evidence, part.reviewer, fence.folder)
    part.reply, part.findings = examine(
        part.conversation,
        part.step,
        prompt,
        verify=verify_claims,
        reply_type=reply_type,
        to_open=part.to_open,
    )
    proved = prove_and_mend(
        part.findings, prover=prover, reviewer=part.conversation, step=part.step, verify=verify_claims
    )
    part.findings = [_weighed(finding, request) for finding in proved]
    blocking = [
        finding
        for finding in part.findings
        if finding.blocks(request.fail_on) and not dismissals.match_for(finding, part.dismissed)
    ]
    if blocking and part.reviewer.challenger:
        with fence.for_one_conversation() as own_fence:
            challenger = Conversation(job, part.reviewer.challenger, own_fence, timeouts=request.timeouts)
            debated = challenge(
                blocking, code=part.assignment.code, challenger=challenger, reviewer=part.conversation, step=part.step
            )
        part.findings = [*debated, *(finding for finding in part.findings if finding not in blocking)]


def _result(
    job: Job, request: Request, parts: list[PartReview], findings: list[Finding], fixed: list[Finding]
) -> Result:
    coverage = _coverage(request, parts)
    replies = [part.reply for part in parts if part.reply]
    conversations = [part.conversation for part in parts if part.conversation]
    return Result(
        verdict=compute_verdict(
            findings,
            request.fail_on,
            anything_read=bool(coverage.reviewed or replies),
            anything_unread=bool(coverage.unread),
        ),
        findings=findings,
        fixed=fixed,
        coverage=coverage,
        base=request.base,
        tree=request.evidence.tree,
        scope=request.scope,
        lens=request.lens,
        fail_on=request.fail_on,
        reviewers=_credits(request.reviewers, conversations),
        summary="\n\n".join(dict.fromkeys(reply.summary for reply in replies if reply.summary)),
        risks=list(dict.fromkeys(risk for reply in replies for risk in reply.risks)),
        blind_spots=list(dict.fromkeys(spot for reply in replies for spot in reply.blind_spots)),
        opened=sorted({real_name(path) for conversation in conversations for path in conversation.opened}),
        widened=permissions.as_flags(request.permissions),
        notices=[
            *request.notices,
            *trial_notices(job),
            *witness.notices(findings),
            *_unopened_notices(parts),
            *_failure_notices(job, parts),
        ],
    )


def _credits(reviewers: list[Reviewer], conversations: list[Conversation]) -> list[Credit]:
    reported_models = {
        conversation.model_choice.agent: turn.model for conversation in conversations for turn in conversation.turns
    }
    credits = []
    for reviewer in reviewers:
        choice = reviewer.model_choice
        model = reported_models.get(choice.agent) or choice.model
        credits.append(Credit(agent=choice.agent, model=model, effort=choice.effort, independent=reviewer.independent))
    return credits


def _coverage(request: Request, parts: list[PartReview]) -> Coverage:
    """Return the request's coverage, less the files of the parts that were not reviewed after all."""
    unread: dict[str, str] = {}
    for part in parts:
        reason = part.why_unread
        if reason:
            # A follow-up in which no file has changed is about all of them.
            unread |= dict.fromkeys(part.assignment.files or request.coverage.reviewed, reason)
    return Coverage(
        reviewed=[path for path in request.coverage.reviewed if path not in unread],
        skipped=[
            *(skipped for skipped in request.coverage.skipped if skipped.file not in unread),
            *(Skipped(path, why, by_rule=False) for path, why in unread.items()),
        ],
    )


def _unopened_notices(parts: list[PartReview]) -> list[str]:
    """Return a notice of the source files that no reviewer saw whole."""
    reviewed = [(part.conversation, part.to_open) for part in parts if part.conversation and not part.why_unread]
    paths = [path for _, to_open in reviewed for path in to_open]
    for conversation, _ in reviewed:
        paths = unopened(conversation, paths)
    if not paths:
        return []
    return [f"The reviewer saw only the edits to {listed(paths)}, and did not open the rest, even when asked to."]


def _failure_notices(job: Job, parts: list[PartReview]) -> list[str]:
    notices = []
    for part in parts:
        if part.failure:
            stage = "review"
            if part.reply:
                stage = "challenge" if part.reviewer.challenger else "proof"
            agent = part.reviewer.model_choice.agent
            notices.append(f"The {stage} of {agent}/{part.assignment.name} did not finish. {part.failure.message}")
    if notices:
        notices.append(f"Run `copair jobs resume {job.id}` to finish the review.")
    return notices
