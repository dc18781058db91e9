"""The reviewer of a loop. It sees the whole work once, and from then on only what changed and the author's answers."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.agents.turn import Fence, Speaker, Thread
from copair.build.ledger import Ledger, described
from copair.build.model import Request
from copair.build.replies import FollowUp
from copair.errors import Refused
from copair.findings.merge import merged
from copair.findings.model import Claim, Finding
from copair.findings.verify import Evidence, verify
from copair.git.change import changed_files
from copair.git.store import Store
from copair.jobs.conversation import Conversation
from copair.jobs.fences import read_fence
from copair.jobs.job import Job
from copair.review.examine import examine
from copair.review.model import Request as Review
from copair.review.model import ReviewReply
from copair.review.prepare import Options, prepare
from copair.review.scope import Scope
from copair.text import listed


class _Prepared(Struct):
    whole: Review | None = None
    latest: Review | None = None
    """What changed since the last review or, for the first, the whole."""
    refusal: str = ""


class _Look(NamedTuple):
    reply: ReviewReply
    findings: list[Finding]
    thread: Thread | None


@dataclass
class Critic:
    job: Job
    request: Request
    speaker: Speaker
    options: Options
    base: str
    ledger: Ledger
    thread: Thread | None = None
    seen: str | None = None
    """The tree that it last reviewed in full."""
    unread: list[str] = field(default_factory=list)
    """What kept the last review from covering everything."""
    news: list[str] = field(default_factory=list)
    """What the user has asked for since."""
    account: list[Material] = field(default_factory=list)
    """The author's own account of the latest round, and the results of its checks."""

    @property
    def store(self) -> Store:
        return Store(self.request.source, self.job.folder.store)

    def review(self, step: str, number: int, tree: str) -> set[str]:
        """Bring the ledger up to date with `tree`, and return the files that changed since the last review."""
        prepared = self.job.step(
            f"{step}/prepare", _Prepared, lambda _: self._prepare(tree), [self.base, self.seen, tree]
        )
        if not (prepared.whole and prepared.latest):
            self.unread = [prepared.refusal]
            return set()
        whole, latest, request = prepared.whole, prepared.latest, self.request
        with read_fence(self.store, tree, request.withheld, request.dependencies, request.widening) as fence:
            check = partial(self._verify, fence, [whole.evidence, latest.evidence])
            looks = self._looks(step, fence, latest, check)
            rulings = [ruling for look in looks if isinstance(look.reply, FollowUp) for ruling in look.reply.rulings]

            def reverify(finding: Finding, other_tree: str | None) -> Finding:
                claim = Claim(*(getattr(finding, name) for name in Claim.__struct_fields__))
                if other_tree is None:
                    return check([claim])[0]
                return self._verify(fence, [replace(whole.evidence, tree=other_tree, touched={})], [claim])[0]

            changed = set(latest.evidence.touched)
            reported = merged([finding for look in looks for finding in look.findings])
            self.ledger.record_review(number, tree, changed, reported, rulings, reverify)
        self.unread = _gaps(whole, looks)
        self.thread, self.news = looks[0].thread if looks else self.thread, []
        self.seen = None if any(look.reply.unable for look in looks) or not whole.assignments else tree
        return changed

    def _prepare(self, tree: str) -> _Prepared:
        def since(base: str) -> Review:
            entries = changed_files(self.store, base, tree)
            scope = Scope("the work", None, base, tree, entries, [], self.request.dependencies)
            options = replace(
                self.options,
                purpose="\n\n".join([self.options.purpose, *self.news]),
                background=[*self.options.background, *self.account],
                trusted=self.base,
            )
            return prepare(self.store, scope, options)[0]

        try:
            whole = since(self.base)
            return _Prepared(whole, since(self.seen) if self.seen else whole)
        except Refused as refused:
            return _Prepared(refusal=refused.message)

    def _looks(self, step: str, fence: Fence, latest: Review, check: partial[list[Finding]]) -> list[_Look]:
        """Only the first part goes to the reviewer's own thread, which could not hold them all."""
        prompts = [assignment.prompt for assignment in latest.assignments]
        follows_up = self.thread is not None and (self.seen is not None or bool(self.ledger.answered()))
        if follows_up:
            prompts[:1] = [self._follow_up(latest.assignments[0].code if latest.assignments else "")]

        def look(index: int) -> _Look:
            own = follows_up and index == 0
            talk = Conversation(self.job, self.speaker, fence, self.request.patience, self.thread if own else None)
            reply, findings = examine(
                talk, f"{step}/part-{index + 1}", prompts[index], check, FollowUp if own else ReviewReply
            )
            return _Look(reply, findings, talk.thread)

        return self.job.all(look, range(len(prompts)), self.request.parallel)

    def _follow_up(self, code: str) -> str:
        return compose(
            instructions(__file__, "follow-up"),
            *self.account,
            UserWords("request", "\n\n".join(self.news), "Since your last review, the user has also asked for this:"),
            Material("findings", described(self.ledger.answered(), self.ledger.fail_on), "Rule on each of these:"),
            Material("code", code, "What has changed:") if code else "No file has changed.",
        )

    def _verify(self, fence: Fence, evidence: list[Evidence], claims: list[Claim]) -> list[Finding]:
        """A removed line may be the base's, or one that an earlier round added."""
        tries = [verify(self.store, one, claims, self.speaker.agent, fence.folder) for one in evidence]
        return [next((found for found in results if found.stands), results[0]) for results in zip(*tries, strict=True)]


def _gaps(whole: Review, looks: list[_Look]) -> list[str]:
    unread = [f"{skipped.file} ({skipped.reason})" for skipped in whole.coverage.skipped if not skipped.by_rule]
    return [
        *([f"Not read: {listed(unread)}."] if unread else []),
        *([] if whole.assignments else ["Every changed file is of a kind that is not reviewed."]),
        *(f"The reviewer could not do its job: {look.reply.unable}" for look in looks if look.reply.unable),
    ]
