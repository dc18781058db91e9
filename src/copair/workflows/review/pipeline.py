"""Reviews a prepared change, for `copair review`, the guard and a build alike.

Every reviewer reads every assignment, its quotes are checked, its scripts are run, and its blocking findings may be
challenged. Medium findings go to a second witness, and the verdict is computed from what is left and what was read.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents.turn import Fence
from copair.base.errors import Failure
from copair.git.change import changed_paths
from copair.git.store import Store
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job
from copair.workflows.review.challenge import challenge
from copair.workflows.review.duplicates import merged
from copair.workflows.review.evidence import Evidence, verify
from copair.workflows.review.examine import examine
from copair.workflows.review.findings import Claim, Finding
from copair.workflows.review.model import Assignment, Request, Result, Reviewer, ReviewReply
from copair.workflows.review.part_review import Continuation, PartReview
from copair.workflows.review.proof import witness
from copair.workflows.review.proof.proof_retry import prove_and_mend
from copair.workflows.review.proof.proofs import Prover
from copair.workflows.review.recall import dismissals
from copair.workflows.review.recall.earlier import EarlierFindings, ReplyOnEarlier, locate
from copair.workflows.review.results import result_of
from copair.workspace.read_fence import read_fence
from copair.workspace.sides import Sides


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
    earlier = _check_earlier(store, request, prover)
    if not parts:
        findings = _all_findings(store, request, parts, earlier)
        return Review(result_of(job, request, parts, findings, earlier.fixed), parts, shortfall=None)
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
    return Review(result_of(job, request, parts, findings, earlier.fixed), parts, shortfall)


def reconsider(job: Job, request: Request, result: Result, sides: Sides | None) -> Result:
    """Return an earlier result under today's dismissals. If nothing blocks any more, the witness is asked after all."""
    store = Store(request.source, job.folder.store)
    findings = dismissals.applied(store, request.evidence, request.dismissed, result.findings)
    return with_witnesses(job, request, result.with_findings(findings), sides)


def with_witnesses(job: Job, request: Request, result: Result, sides: Sides | None) -> Result:
    """Return a result with the rulings that nobody was asked for while another finding blocked."""
    findings = result.findings
    if result.verdict == "changes_needed" or not any(map(witness.needs_a_witness, findings)):
        return result
    with fence_for(Store(request.source, job.folder.store), request, sides) as fence:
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
        has_shell=request.has_shell,
    )


def step_of(reviewer: Reviewer, assignment: Assignment) -> str:
    """Return the step of a review job in which a reviewer reads an assignment."""
    return f"review/{reviewer.model_choice.agent}/{assignment.name}"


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


def _check_earlier(store: Store, request: Request, prover: Prover) -> EarlierFindings:
    evidence = request.evidence
    reviewers = [reviewer.model_choice.agent for reviewer in request.reviewers]
    if not request.earlier:
        return EarlierFindings(reviewers)
    return EarlierFindings.check_again(
        request.earlier,
        reviewers=reviewers,
        prover=prover,
        locate=partial(locate, store, evidence),
        changed=changed_paths(store, evidence.as_shown("old"), evidence.as_shown("new")),
        unedited=request.recall.unedited if request.recall else (),
    )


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
    for part in parts:
        if isinstance(part.reply, ReplyOnEarlier):
            earlier.take_rulings(part.reviewer.model_choice.agent, part.reply)
    replies = [part.findings for part in parts]
    reported = merged([finding for reply in replies for finding in reply], replies)
    findings = [_weighed(finding, request) for finding in earlier.joined_with(reported)]
    if request.follows or earlier.open or earlier.fixed:
        findings = [_with_progress(finding) for finding in findings]
    return dismissals.applied(store, request.evidence, request.dismissed, findings)


def _with_progress(finding: Finding) -> Finding:
    if finding.status == "withdrawn":
        return replace(finding, progress=None)
    return replace(finding, progress=finding.progress or "new")


def _weighed(finding: Finding, request: Request) -> Finding:
    """Return a finding as its proof leaves it. A regression is not an old fault, whatever its reviewer thought."""
    if not finding.is_proved:
        return finding
    is_now_in_the_base = finding.preexisting and finding.progress == "still_open"
    return replace(
        finding, preexisting=is_now_in_the_base, seconded=request.second_witness and finding.severity == "medium"
    )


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
        if finding.blocks(request.fail_on) and not dismissals.covering(finding, part.dismissed)
    ]
    if blocking and part.reviewer.challenger:
        with fence.for_one_conversation() as own_fence:
            challenger = Conversation(job, part.reviewer.challenger, own_fence, timeouts=request.timeouts)
            debated = challenge(
                blocking, code=part.assignment.code, challenger=challenger, reviewer=part.conversation, step=part.step
            )
        part.findings = [*debated, *(finding for finding in part.findings if finding not in blocking)]
