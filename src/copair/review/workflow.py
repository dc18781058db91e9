"""The review job: every reviewer reads every assignment, and the verdict is computed from what was checked."""

from dataclasses import dataclass, field
from functools import partial

import msgspec

from copair.agents import roster, widening
from copair.agents.turn import Fence
from copair.errors import Exit, Failure
from copair.findings.merge import merged
from copair.findings.model import Finding, verdict
from copair.findings.verify import verify
from copair.git.change import moved_on
from copair.git.frozen import real_name
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.jobs import spending
from copair.jobs.conversation import Conversation
from copair.jobs.fences import read_fence
from copair.jobs.job import Job, Outcome
from copair.review import reuse
from copair.review.challenge import challenge
from copair.review.examine import examine
from copair.review.model import Assignment, Coverage, Credit, Request, Result, Reviewer, ReviewReply
from copair.text import one_line

__all__ = ["Request", "Result", "run"]

EXIT_CODES = {"changes_needed": Exit.CHANGES_NEEDED, "inconclusive": Exit.INCONCLUSIVE}


@dataclass
class _Look:
    """One reviewer and one assignment."""

    reviewer: Reviewer
    assignment: Assignment
    reply: ReviewReply | None = None
    findings: list[Finding] = field(default_factory=list)
    conversation: Conversation | None = None
    failure: Failure | None = None

    @property
    def step(self) -> str:
        return f"{self.reviewer.speaker.agent}/{self.assignment.name}"

    @property
    def why_unread(self) -> str | None:
        title = roster.agent(self.reviewer.speaker.agent).TITLE
        if self.reply is None:
            return f"the review by {title} failed ({self.failure and self.failure.kind})"
        return f"{title} could not review it: {one_line(self.reply.unable, 300)}" if self.reply.unable else None


def run(job: Job, request: Request) -> Outcome:
    store = Store(request.source, job.folder.store)
    if earlier := job.step("earlier", list[Result], lambda _: reuse.earlier_results(job, request)):
        result, shortfall = earlier[0], None
    else:
        result, shortfall = review(job, store, request, "review")
        if shortfall is None and result.verdict != "inconclusive":
            reuse.offer(job, request)
    watched = {*result.coverage.reviewed, *(finding.file for finding in result.findings)}
    result = msgspec.structs.replace(
        result,
        scope=request.scope,
        moved_on=moved_on(store, result.tree, watched) if watched and store.root.is_dir() else [],
        usage=spending.total(spending.entries(job.folder)),
    )
    return Outcome(result, EXIT_CODES.get(result.verdict, Exit.DONE), result.verdict, shortfall)


def review(job: Job, store: Store, request: Request, step: str) -> tuple[Result, Failure | None]:
    """The result, and the failure that kept it from being complete. Raises if nothing at all was reviewed."""
    looks = [_Look(reviewer, assignment) for assignment in request.assignments for reviewer in request.reviewers]
    if looks:
        evidence = request.evidence
        with read_fence(store, evidence.tree, evidence.withheld, request.dependencies, request.widening) as fence:
            ends = job.map(partial(_take_look, job, store, request, fence, step), looks, request.parallel)
        for look, end in zip(looks, ends, strict=True):
            look.failure = end
    # A usage limit comes first, since it decides what the user does next.
    failures = sorted((look.failure for look in looks if look.failure), key=lambda f: f.kind != "usage_limit")
    if failures and not any(look.reply for look in looks):
        raise failures[0]
    return _result(job, request, looks), failures[0] if failures else None


def _take_look(job: Job, store: Store, request: Request, fence: Fence, prefix: str, look: _Look) -> None:
    step, speaker = f"{prefix}/{look.step}", look.reviewer.speaker
    look.conversation = reviewer = Conversation(job, speaker, fence, request.patience)
    check = partial(verify, store, request.evidence, by=speaker.agent, folder=fence.folder)
    look.reply, look.findings = examine(reviewer, step, look.assignment.prompt, check, ReviewReply)
    blocking = [finding for finding in look.findings if finding.blocks(request.fail_on)]
    if blocking and look.reviewer.challenger:
        challenger = Conversation(job, look.reviewer.challenger, fence, request.patience)
        debated = challenge(challenger, reviewer, step, blocking, look.assignment.code)
        look.findings = [*debated, *(finding for finding in look.findings if finding not in blocking)]
    job.report(step, "done", milestone=True)


def _result(job: Job, request: Request, looks: list[_Look]) -> Result:
    findings = merged([finding for look in looks for finding in look.findings])
    unread = {path: reason for look in looks if (reason := look.why_unread) for path in look.assignment.files}
    coverage = Coverage(
        reviewed=[path for path in request.coverage.reviewed if path not in unread],
        skipped=[*request.coverage.skipped, *(Skipped(path, why, by_rule=False) for path, why in unread.items())],
    )
    replies = [look.reply for look in looks if look.reply]
    conversations = [look.conversation for look in looks if look.conversation]
    models = {talk.speaker.agent: turn.model for talk in conversations for turn in talk.turns}
    failed = [
        f"The {'challenge' if look.reply else 'review'} of {look.step} did not finish. {look.failure.message}"
        for look in looks
        if look.failure
    ]
    return Result(
        verdict=verdict(
            findings, request.fail_on, bool(coverage.reviewed), any(not s.by_rule for s in coverage.skipped)
        ),
        findings=findings,
        coverage=coverage,
        base=request.base,
        tree=request.evidence.tree,
        scope=request.scope,
        lens=request.lens,
        fail_on=request.fail_on,
        reviewers=[
            Credit(r.speaker.agent, models.get(r.speaker.agent) or r.speaker.model, r.speaker.effort, r.independent)
            for r in request.reviewers
        ],
        summary="\n\n".join(dict.fromkeys(reply.summary for reply in replies if reply.summary)),
        risks=list(dict.fromkeys(risk for reply in replies for risk in reply.risks)),
        blind_spots=list(dict.fromkeys(spot for reply in replies for spot in reply.blind_spots)),
        opened=sorted({real_name(path) for talk in conversations for path in talk.opened}),
        widened=widening.as_flags(request.widening),
        notices=[
            *request.notices,
            *failed,
            *([f"`copair jobs resume {job.id}` does what is missing."] if failed else []),
        ],
    )
