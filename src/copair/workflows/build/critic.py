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
from copair.workflows.build.ledger import Ledger, described
from copair.workflows.build.model import Request
from copair.workflows.build.replies import FollowUp
from copair.workflows.review import pipeline
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Assignment, Coverage, Reviewer
from copair.workflows.review.model import Request as ReviewRequest
from copair.workflows.review.prepare import Options, prepare
from copair.workflows.review.scope import Scope


class _Prepared(Struct):
    whole: ReviewRequest | None = None
    latest: ReviewRequest | None = None
    """What changed since the last review or, for the first, the whole."""
    refusal: str = ""


@dataclass
class Critic:
    job: Job
    request: Request
    reviewer: Reviewer
    options: Options
    base: str
    ledger: Ledger
    thread: Thread | None = None
    seen: str | None = None
    """The tree that it last reviewed in full."""
    coverage: Coverage | None = None
    """That of the last review, for the whole work."""
    unread: list[str] = field(default_factory=list)
    """What kept the last review from covering everything."""
    notices: list[str] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    """What the user has asked for since."""
    account: list[Material] = field(default_factory=list)
    """The author's own account of the latest round, and the results of its checks."""

    @property
    def store(self) -> Store:
        return Store(self.request.source, self.job.folder.store)

    def review(self, step: str, number: int, tree: str) -> set[str]:
        """Bring the ledger up to date with `tree`, and return the files that changed since the last review."""
        inputs = [self.base, self.seen, tree]
        prepared = self.job.step(f"{step}/prepare", _Prepared, lambda _: self._prepare(tree), inputs)
        if not (prepared.whole and prepared.latest):
            self.coverage, self.unread, self.notices = None, [prepared.refusal], []
            return set()
        whole, latest = prepared.whole, prepared.latest
        review = self._run(step, whole, latest)

        def reverify(finding: Finding, other_tree: str | None) -> Finding:
            evidence = [whole.evidence, latest.evidence]
            if other_tree:
                evidence = [replace(whole.evidence, tree=other_tree, touched={})]
            return pipeline.verify_against(self.store, evidence, self.reviewer, self.store.root, [finding.claim])[0]

        replies = [part.reply for part in review.parts if part.reply]
        rulings = [ruling for reply in replies if isinstance(reply, FollowUp) for ruling in reply.rulings]
        changed = set(latest.evidence.touched)
        self.ledger.record_review(number, tree, changed, review.result.findings, rulings, reverify)
        self.coverage, self.notices, self.news = review.result.coverage, review.result.notices, []
        self.unread = _gaps(whole, review.result.coverage)
        if review.parts and (conversation := review.parts[0].conversation):
            self.thread = conversation.thread
        was_whole = whole.assignments and not any(reply.unable for reply in replies)
        self.seen = tree if was_whole else None
        return changed

    def _prepare(self, tree: str) -> _Prepared:
        options = replace(
            self.options,
            purpose="\n\n".join([self.options.purpose, *self.news]),
            background=[*self.options.background, *self.account],
            trusted=self.base,
        )

        def since(base: str) -> ReviewRequest:
            entries = changed_files(self.store, base, tree)
            scope = Scope("the work", None, base, tree, entries, left_out=[], dependencies=self.request.dependencies)
            return prepare(self.store, scope, options, lambda _: self.request.permissions)

        try:
            whole = since(self.base)
            return _Prepared(whole, since(self.seen) if self.seen else whole)
        except Refused as refused:
            return _Prepared(refusal=refused.message)

    def _run(self, step: str, whole: ReviewRequest, latest: ReviewRequest) -> pipeline.Review:
        """Review what has changed, with the coverage and the notices of the whole work."""
        assignments, continuation = list(latest.assignments), None
        if self.thread and (self.seen or self.ledger.awaiting_ruling()):
            # Only the first part goes to the reviewer's own thread, which could not hold them all.
            first = assignments[0] if assignments else Assignment("part-1", prompt="", code="", files=[])
            assignments[:1] = [replace(first, prompt=self._follow_up(first.code))]
            continuation = pipeline.Continuation(self.thread, FollowUp)
        build = self.request
        request = replace(
            whole,
            assignments=assignments,
            reviewers=[self.reviewer],
            evidence=replace(whole.evidence, withheld=[*whole.evidence.withheld, *build.withheld]),
            permissions=build.permissions,
            fail_on=build.fail_on,
            timeouts=build.timeouts,
            parallel=build.parallel,
        )
        steps = {assignment.name: f"{step}/part-{number}" for number, assignment in enumerate(assignments, 1)}
        review = pipeline.run_review(self.job, request, lambda _, one: steps[one.name], continuation, [latest.evidence])
        if review.shortfall:
            raise review.shortfall
        return review

    def _follow_up(self, code: str) -> str:
        return compose(
            instructions(__file__, "follow-up"),
            *self.account,
            UserWords("request", "\n\n".join(self.news), "Since your last review, the user has also asked for this:"),
            Material(
                "findings", described(self.ledger.awaiting_ruling(), self.ledger.fail_on), "Rule on each of these:"
            ),
            Material("code", code, "What has changed:") if code else "No file has changed.",
        )


def _gaps(whole: ReviewRequest, coverage: Coverage) -> list[str]:
    gaps = []
    if coverage.unread:
        gaps.append(f"Not read: {listed([f'{skipped.file} ({skipped.reason})' for skipped in coverage.unread])}.")
    if not whole.assignments:
        gaps.append("Every changed file is of a kind that is not reviewed.")
    return gaps
