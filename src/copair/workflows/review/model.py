"""What a review job is given, what a reviewer replies, and what the job returns."""

import msgspec
from msgspec import Struct

from copair.agents.drivers import WantedModel
from copair.agents.replies import Reply
from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import AgentName, Effort, ExtraPermissions, Severity, Timeouts, WorkspaceSettings
from copair.git.snapshot import Skipped
from copair.jobs.usage_log import Spending
from copair.workflows.review.evidence import Evidence
from copair.workflows.review.findings import Claim, Finding
from copair.workflows.review.verdict import Verdict, compute_verdict

BETWEEN_PARTS = "between-parts"
"""The name of the assignment that a change in several parts gets besides those."""


class ReviewReply(Reply, frozen=True):
    findings: list[Claim]
    unable: str | None
    summary: str
    risks: list[str]
    blind_spots: list[str]


class Assignment(Struct, frozen=True):
    """One part of the change and, under a lens with several, one investigation; or the pass between the parts."""

    name: str
    prompt: str
    code: str
    files: list[str]
    to_open: list[str] = []
    """The source files of which `code` has only fragments."""


class Witness(Struct, frozen=True):
    """Who rules on a reviewer's medium findings."""

    model: WantedModel
    wrote_the_change: bool


class Reviewer(Struct, frozen=True):
    model_choice: ModelChoice = msgspec.field(name="speaker")
    challenger: ModelChoice | None
    independent: bool
    witness: Witness | None = None


class RunSettings(Struct, frozen=True):
    """How a review runs the code."""

    seconds: float
    """The deadline of one run of a script."""
    workspace: WorkspaceSettings
    head: str | None
    """The commit that the new side has, or builds on."""
    carry: list[str] = []
    """The secret files that only checks get, whose values are masked."""


class Coverage(Struct, frozen=True):
    reviewed: list[str]
    skipped: list[Skipped]

    @property
    def unread(self) -> list[Skipped]:
        """Return the files that should have been read, and were not."""
        return [skipped for skipped in self.skipped if not skipped.by_rule]


class Recall(Struct, frozen=True):
    """How a review stands to the earlier ones of its branch."""

    branch: str
    terms: str
    """A digest of the base and the options. Only a review on the same terms can follow this one."""
    head: str | None
    whole_prompts: list[str]
    """The digests of the prompts for the whole change, by which a result is reused."""
    follows: str | None = None
    only_changes: bool = False
    """Whether the assignments leave out what that job read."""
    forgotten: list[str] = []
    """The keys of the findings that are to be dropped, as under --fresh."""
    forgotten_jobs: list[str] = []
    unedited: list[str] = []
    """The keys of the findings that were found in the very files that are under review."""
    watched: list[str] = []
    """The keys of the fixed findings whose scripts are run again, since an edit may have undone the fix."""
    is_damaged: bool = False


class Request(Struct, frozen=True):
    source: Project
    scope: str
    base: str | None
    lens: str
    fail_on: Severity
    evidence: Evidence
    coverage: Coverage
    """What will have been read if every turn succeeds."""
    assignments: list[Assignment]
    dependencies: list[str]
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    parallel: int
    notices: list[str]
    author: AgentName | None
    reviewers: list[Reviewer] = []
    fresh: bool = False
    in_checkout: bool = True
    """False for a pull request, whose files are not expected on disk."""
    has_shell: bool = True
    """False for a fork's code, which the reviewer may only read."""
    run: RunSettings | None = None
    """None if no code is to be run."""
    second_witness: bool = False
    """Whether a medium finding blocks once it is seconded. It does unless the user has set `fail_on`."""
    commit_messages: str = ""
    earlier: list[Finding] = []
    """The findings of the review before, which this one must account for."""
    dismissed: list[Finding] = []
    """The findings that people have dismissed, each with its `dismissal`."""
    recall: Recall | None = None

    @property
    def follows(self) -> str | None:
        return self.recall.follows if self.recall else None


class Credit(Struct, frozen=True):
    """A reviewer as the result names it, with the model that really answered."""

    agent: AgentName
    model: str | None
    effort: Effort
    independent: bool


class Answer(Struct, frozen=True):
    agent: AgentName
    text: str


class Exchange(Struct, frozen=True):
    """A reply to a finished review, and what came of it."""

    job: str
    number: int
    text: str
    confined: bool
    answers: list[Answer]
    withdrawn: list[str]
    verdict_before: Verdict


class Result(Struct, frozen=True):
    verdict: Verdict
    findings: list[Finding]
    coverage: Coverage
    base: str | None
    tree: str
    scope: str
    lens: str
    fail_on: Severity
    reviewers: list[Credit]
    summary: str
    risks: list[str]
    blind_spots: list[str]
    opened: list[str]
    widened: list[str]
    notices: list[str]
    moved_on: list[str] = []
    """The files that have changed since the snapshot was taken."""
    usage: Spending = Spending()
    reused_from: str | None = None
    fixed: list[Finding] = []
    """The findings of the review before that are fixed. The `note` of each says what shows that."""
    follows: str | None = None
    """The job of which this is a follow-up."""
    only_changes: bool = False
    """Whether the reviewer was sent only what had changed since that job."""
    replies: list[Exchange] = []

    def with_findings(self, findings: list[Finding]) -> "Result":
        """Return the result with other findings, and the verdict that follows from them."""
        verdict = compute_verdict(
            findings,
            self.fail_on,
            anything_read=self.verdict != "nothing_to_review",
            anything_unread=bool(self.coverage.unread),
        )
        return msgspec.structs.replace(self, findings=findings, verdict=verdict)
