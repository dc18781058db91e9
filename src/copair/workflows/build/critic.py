"""Reviews a plan or a build round by round: the whole work once, then only what changed and the author's answers."""

from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.turn import Thread
from copair.base.errors import Refused
from copair.base.text import listed
from copair.git.change import changed_files
from copair.git.store import Store
from copair.jobs.job import Job
from copair.workflows.build import stop_reasons
from copair.workflows.build.briefing import findings_for_prompt
from copair.workflows.build.ledger import Ledger, RoundReview
from copair.workflows.build.model import OldTests, Request, Round, StopReason
from copair.workflows.build.replies import FollowUp, FollowUpOfOldTests, ReviewOfOldTests
from copair.workflows.build.reruns import Reruns
from copair.workflows.build.suite import wording
from copair.workflows.review import pipeline
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.evidence import Evidence
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Assignment, Coverage, Reviewer
from copair.workflows.review.model import Request as ReviewRequest
from copair.workflows.review.part_review import Continuation
from copair.workflows.review.prepare import Options, prepare
from copair.workspace import checks

HANDOVER = "This change is meant to fix the findings of an earlier review, which are below."


class _PreparedReview(Struct):
    """The two requests of one review, or why the work cannot be reviewed."""

    whole: ReviewRequest | None = None
    latest: ReviewRequest | None = None
    """What changed since the last review or, for the first, the whole."""
    refusal: str = ""


@dataclass
class Critic:
    """The reviewer of a plan or a build, which keeps one conversation over all the rounds."""

    job: Job
    request: Request
    reviewer: Reviewer
    options: Options
    base: str
    ledger: Ledger
    reruns: Reruns | None = None
    """None for a plan, which has nothing to run."""
    thread: Thread | None = None
    last_reviewed: str | None = None
    """The tree of the last review, unless part of that could not be reviewed."""
    coverage: Coverage | None = None
    """How much of the whole work the last review covered."""
    unread: list[str] = field(default_factory=list)
    """What kept the last review from covering everything."""
    notices: list[str] = field(default_factory=list)
    user_replies: list[str] = field(default_factory=list)
    """What the user has asked for since the last review."""
    round_details: list[Material] = field(default_factory=list)
    """The results of the latest round's checks, and its author's summary."""
    old_tests: OldTests | None = None
    """What the old tests made of the latest round and, once that is reviewed, the ruling on their failure."""

    _evidence: Evidence | None = None
    """What the last review of the whole work checked its quotes against."""

    @property
    def store(self) -> Store:
        return Store(self.request.source, self.job.folder.store)

    def brief_on(self, round_: Round) -> None:
        """Have the next reviews include a round's check results and its author's summary."""
        results = checks.described(round_.checks, checks.LINES_OF_A_PASSED_CHECK) or "None were run."
        summary = "\n".join([round_.summary, *(f"Not done: {part}" for part in round_.unfinished)])
        self.round_details = [
            Material("checks", results, "The checks, as a program ran them on exactly these files:"),
            Material("summary", summary, "The author's own account. It is a claim, and work left undone is a fault:"),
            *wording.for_reviewer(round_.old_tests, round_.new_tests),
        ]
        self.old_tests = round_.old_tests

    def review(self, step: str, round_number: int, tree: str) -> StopReason | None:
        """Review `tree` and update the ledger. Return why to stop, or None if another round could help."""
        blocked_before = self.ledger.blocking_ids()
        inputs = [self.base, self.last_reviewed, tree]
        prepared = self.job.step(f"{step}/prepare", _PreparedReview, lambda _: self._prepare(tree), inputs)
        if prepared.whole and prepared.latest:
            review = self._run(step, prepared.whole, prepared.latest)
            self._record(round_number, review, whole=prepared.whole, latest=prepared.latest)
            files_changed = bool(prepared.latest.evidence.touched)
        else:
            self.coverage = None
            self.notices = []
            self.unread = [prepared.refusal]
            files_changed = False
        return stop_reasons.after_review(
            self.ledger, blocked_before=blocked_before, files_changed=files_changed, anything_unread=bool(self.unread)
        )

    def quotes_from(self, finding: Finding, tree: str) -> bool:
        """Return whether a finding's quote is also in another version of the work."""
        return self._verified_in(finding, tree).is_confirmed

    def _verified_in(self, finding: Finding, tree: str) -> Finding:
        assert self._evidence
        return self._verified(finding, [replace(self._evidence, tree=tree, touched={})])

    def _verified(self, finding: Finding, evidence: list[Evidence]) -> Finding:
        return pipeline.verify_against(self.store, evidence, self.reviewer, self.store.root, [finding.claim])[0]

    def _record(self, round_number: int, review: pipeline.Review, whole: ReviewRequest, latest: ReviewRequest) -> None:
        def reverify(finding: Finding, other_tree: str | None) -> Finding:
            if other_tree:
                return self._verified_in(finding, other_tree)
            return self._verified(finding, [whole.evidence, latest.evidence])

        tree = whole.evidence.tree
        self._evidence = whole.evidence
        if self.reruns:
            self.reruns.remember(tree, review.result.findings)
        replies = [part.reply for part in review.parts if part.reply]
        rulings = [ruling for reply in replies if isinstance(reply, FollowUp) for ruling in reply.rulings]
        self.ledger.record_review(
            RoundReview(
                round=round_number,
                tree=tree,
                files_changed=bool(latest.evidence.touched),
                findings=review.result.findings,
                rulings=rulings,
                reverify=reverify,
            )
        )
        for reply in replies:
            if self.old_tests and isinstance(reply, ReviewOfOldTests | FollowUpOfOldTests) and reply.old_tests:
                self.old_tests = replace(self.old_tests, ruling=reply.old_tests.action, reason=reply.old_tests.reason)
        self.coverage = review.result.coverage
        self.notices = review.result.notices
        self.unread = _coverage_gaps(whole, review.result.coverage)
        self.user_replies = []
        if review.parts and review.parts[0].conversation:
            self.thread = review.parts[0].conversation.thread
        self.last_reviewed = None
        if whole.assignments and not any(reply.unable for reply in replies):
            self.last_reviewed = tree

    def _prepare(self, tree: str) -> _PreparedReview:
        options = replace(
            self.options,
            purpose="\n\n".join([self.options.purpose, *self.user_replies]),
            background=[*self.options.background, *self.round_details],
            trusted=self.base,
        )

        def request_since(base: str) -> ReviewRequest:
            entries = changed_files(self.store, base, tree)
            scope = Scope("the work", None, base, tree, entries, left_out=[], dependencies=self.request.dependencies)
            return prepare(self.store, scope, options, lambda _: self.request.permissions)

        try:
            whole = request_since(self.base)
            if self.last_reviewed:
                return _PreparedReview(whole, latest=request_since(self.last_reviewed))
            return _PreparedReview(whole, latest=whole)
        except Refused as refused:
            return _PreparedReview(refusal=refused.message)

    def _run(self, step: str, whole: ReviewRequest, latest: ReviewRequest) -> pipeline.Review:
        """Review what has changed, with the coverage and the notices of the whole work."""
        assignments = list(latest.assignments)
        continuation = None
        if self.thread and (self.last_reviewed or self.ledger.awaiting_ruling()):
            # Only the first part goes to the reviewer's own thread, which could not hold them all.
            if not assignments:
                assignments.append(Assignment("part-1", prompt="", code="", files=[]))
            assignments[0] = replace(assignments[0], prompt=self._follow_up_prompt(assignments[0].code))
            continuation = Continuation(self.thread, FollowUp)
        elif assignments and self.request.findings:
            handover = compose(HANDOVER, instructions(__file__, "rulings"), *self._findings_so_far())
            assignments[0] = replace(assignments[0], prompt=f"{assignments[0].prompt}\n{handover}")
            continuation = Continuation(None, FollowUp)
        if assignments and self.old_tests and not self.old_tests.passed:
            prompt = f"{assignments[0].prompt}\n{instructions(__file__, 'old-tests')}"
            assignments[0] = replace(assignments[0], prompt=prompt)
            if continuation:
                continuation = continuation._replace(reply_type=FollowUpOfOldTests)
            else:
                continuation = Continuation(None, ReviewOfOldTests)
        build = self.request
        request = replace(
            whole,
            source=build.source,
            assignments=assignments,
            reviewers=[self.reviewer],
            evidence=replace(whole.evidence, withheld=[*whole.evidence.withheld, *build.withheld]),
            permissions=build.permissions,
            fail_on=build.fail_on,
            timeouts=build.timeouts,
            parallel=build.parallel,
            second_witness=self.ledger.second_witness,
        )
        sides = None
        if self.reruns and request.run:
            sides = self.reruns.sides({"new": whole.evidence.tree, "old": self.base})
        steps = {assignment.name: f"{step}/part-{number}" for number, assignment in enumerate(assignments, 1)}
        review = pipeline.run_review(
            self.job,
            request,
            step_of=lambda _, assignment: steps[assignment.name],
            sides=sides,
            continuation=continuation,
            earlier_evidence=[latest.evidence],
        )
        if review.shortfall:
            raise review.shortfall
        return review

    def _follow_up_prompt(self, code: str) -> str:
        user_replies = "\n\n".join(self.user_replies)
        changes: str | Material = "No file has changed."
        if code:
            changes = Material("code", code, "What has changed:")
        return compose(
            instructions(__file__, "follow-up"),
            instructions(__file__, "rulings"),
            *self.round_details,
            UserWords("request", user_replies, "Since your last review, the user has also asked for this:"),
            *self._findings_so_far(),
            changes,
        )

    def _findings_so_far(self) -> list[Material]:
        findings = findings_for_prompt(self.ledger.awaiting_ruling(), self.ledger.fail_on)
        fixed = [f"{finding.id}: {finding.title}" for finding in self.ledger.all() if finding.is_proved_fixed]
        return [
            Material("findings", findings, "Rule on each of these:"),
            Material("fixed", "\n".join(fixed), "These are closed, since their scripts now pass:"),
        ]


def _coverage_gaps(whole: ReviewRequest, coverage: Coverage) -> list[str]:
    gaps = []
    if coverage.unread:
        files = [f"{skipped.file} ({skipped.reason})" for skipped in coverage.unread]
        gaps.append(f"Not read: {listed(files)}.")
    if not whole.assignments:
        gaps.append("Every changed file is of a kind that is not reviewed.")
    return gaps
