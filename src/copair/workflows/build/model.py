"""What a plan or build job is given, and what it returns."""

from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import AgentName, BuildSettings, ExtraPermissions, Severity, Timeouts
from copair.jobs.job import Job
from copair.jobs.usage_log import Spending
from copair.workflows.review.findings import Finding, ScriptRun
from copair.workflows.review.model import Coverage, Reviewer
from copair.workspace import moves
from copair.workspace.apply import CheckoutState
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import CheckResult, describe_failures

StopReason = Literal[
    "converged",
    "capped",
    "stalemate",
    "flapping",
    "checks_failing",
    "old_tests_failing",
    "out_of_scope",
    "no_change",
    "inconclusive",
    "unfinished",
    "unmergeable",
    "advice",
]
Resolution = Literal["open", "fixed", "withdrawn", "deferred", "rebutted", "dismissed"]
NewTestsOutcome = Literal["failed", "passed", "error"]
ImplementerName = AgentName | Literal["manual"]
JobStage = Literal["checks", "plan", "build"]
SCRIPT_PASSED = "passed"


class Roles(Struct, frozen=True):
    lead: ModelChoice
    plan_reviewer: ModelChoice
    implementer: ModelChoice | None
    """None where the user writes, or a session of their own does."""
    reviewer: ModelChoice
    independent: bool
    """False with --solo, where one agent reviews its own work."""
    challenger: ModelChoice | None = None
    plan_challenger: ModelChoice | None = None
    writing_host: AgentName | None = None
    """The agent whose session started a build with a manual implementer, and so is taken to write it."""

    @property
    def is_manual(self) -> bool:
        return self.implementer is None

    @property
    def implementer_name(self) -> ImplementerName:
        if self.implementer:
            return self.implementer.agent
        return "manual"

    @property
    def author(self) -> AgentName | None:
        """The agent that writes the code, unless a person does."""
        if self.implementer:
            return self.implementer.agent
        return self.writing_host

    @property
    def code_review(self) -> Reviewer:
        return Reviewer(self.reviewer, self.challenger, self.independent)

    @property
    def plan_review(self) -> Reviewer:
        return Reviewer(self.plan_reviewer, self.plan_challenger, self.plan_reviewer.agent != self.lead.agent)


class Plan(Struct, frozen=True):
    title: str
    approach: str
    steps: list[str]
    scope: list[str]
    success: str
    risky: bool
    questions: list[str]
    path: str
    """Where it is saved in the project."""


class Request(Struct, frozen=True):
    source: Project
    task: str
    roles: Roles
    start: CheckoutState
    withheld: list[str]
    """The secret files, which no model may read."""
    dependencies: list[str]
    guidance: str
    law: str
    """The instructions of the calling session's loop, if it has one."""
    day: str
    """The date on which the job started, for the name of the plan's file."""
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    settings: BuildSettings
    fail_on: Severity
    parallel: int
    checks: JobChecks
    notices: list[str]
    draft: str | None = None
    """The user's own plan or spec, which is reviewed in place of the lead's first draft."""
    approved_plan: Plan | None = None
    needs_plan: bool = msgspec.field(default=True, name="plans")
    scope: list[str] = []
    findings: list[Finding] = []
    """The findings of a review that are the task."""
    fix_base: str | None = None
    """The base of the user's own change, where the job begins by reviewing that."""
    go: bool = False
    """Whether to skip the questions about the plan and about checks that fail at the start."""
    task_id: str | None = None
    """The task on the board that this builds."""
    folder: str = ""
    """Where the user typed the command, from the project's top."""
    save_plan: bool = True
    """Whether the plan is part of the change, as it always was in a job of format 1."""
    tests_the_tests: bool = False
    """Whether old tests are run on new code, and new ones on old code. An earlier release's job lacks the steps."""
    takes_replies: bool = False
    """Whether the agents get replies while the job runs. An earlier release's job lacks the steps."""
    follows_declined_install: bool = False
    """Whether a declined install always leads to a round, and counts as not made. An earlier release's steps differ."""
    script_seconds: float | None = None
    """The deadline of one run of a finding's script. None if the reviewer may not run the code."""
    second_witness: bool = False
    """Whether a medium finding blocks if it is proved, and else is put to the implementer. Not with a set `fail_on`."""

    def in_checkout_of(self, job: Job) -> Self:
        """Return the request with the job's checkout where that is now or, if it was removed, with the current one."""
        return replace(self, source=moves.checkout_of(self.source, job.project) or job.project)


class Exchange(Struct, frozen=True):
    """One thing that the author or the reviewer said about a finding, or that copair saw."""

    round: int
    role: Literal["author", "reviewer", "copair"]
    action: str
    reason: str


class TrackedFinding(Finding, frozen=True):
    """A finding, with what was said about it over the rounds and how it was resolved."""

    fate: Resolution = "open"
    history: tuple[Exchange, ...] = ()
    settled_on: str | None = None
    """The tree under review when the reviewer closed the finding."""
    rerun: ScriptRun | None = None
    """The latest run of its script on a later version of the work."""

    @property
    def has_telling_script(self) -> bool:
        """Whether a pass of its script would show a fix that is still wanted."""
        return self.has_failing_script and self.status != "withdrawn"

    @property
    def is_proved_fixed(self) -> bool:
        return self.fate == "fixed" and self.rerun is not None and self.rerun.passed

    @property
    def needs_passing_script(self) -> bool:
        """Whether nobody's word can fix it, since its script is known to be able to pass."""
        has_passed = any(exchange.action == SCRIPT_PASSED for exchange in self.history)
        return self.is_proved or (self.has_telling_script and has_passed)

    @property
    def is_open(self) -> bool:
        return self.fate == "open"

    @property
    def pending_answer(self) -> str | None:
        """The action of the author's answer, if the reviewer has yet to respond to it."""
        if self.history and self.history[-1].role == "author":
            return self.history[-1].action
        return None


class OldTests(Struct, frozen=True):
    """The checks on the new code, with the tests and whatever defines the checks as they were."""

    passed: bool
    files: list[str]
    """The files that were put back."""
    output: str
    ruling: Literal["called_for", "not_called_for"] | None = None
    """Whether the task called for what makes them fail, if the reviewer has said."""
    reason: str = ""

    @property
    def blocks(self) -> bool:
        return not self.passed and self.ruling != "called_for"


class NewTests(Struct, frozen=True):
    """The checks on the old code, with the new tests."""

    outcome: NewTestsOutcome
    """`error` means that they do not compile or import there."""
    files: list[str]
    output: str


class Round(Struct, frozen=True):
    number: int
    tree: str
    summary: str
    out_of_scope: list[str] = []
    checks: list[CheckResult] = []
    reviewed: bool = False
    edited_at_gate: bool = False
    rewrite: bool = False
    """Whether the round rewrote over half of the work."""
    unfinished: list[str] = []
    """The parts of the task that the implementer says are not done."""
    old_tests: OldTests | None = None
    new_tests: NewTests | None = None

    @property
    def breaks_old_tests(self) -> bool:
        return self.old_tests is not None and self.old_tests.blocks

    @property
    def fault(self) -> StopReason | None:
        """Why the round was sent back without a review, if it was."""
        if self.out_of_scope:
            return "out_of_scope"
        if describe_failures(self.checks):
            return "checks_failing"
        return None


class Result(Struct, frozen=True):
    task: str
    roles: dict[str, ImplementerName]
    independent: bool
    stage: JobStage
    fail_on: Severity
    outcome: StopReason | None = None
    advice: str | None = None
    plan: Plan | None = None
    plan_saved: bool = True
    plan_findings: list[TrackedFinding] = []
    scope: list[str] = []
    rounds: list[Round] = []
    offered_round: int | None = None
    findings: list[TrackedFinding] = []
    checks: list[CheckResult] = []
    check_commands: list[str] = []
    old_tests: OldTests | None = None
    new_tests: NewTests | None = None
    coverage: Coverage | None = None
    base: str | None = None
    tree: str | None = None
    changed: list[str] = []
    keys: list[str] = []
    """The files to which the change adds something that looks like a key."""
    unlisted: list[str] = []
    """The paths that were written in the workspace and cannot be applied."""
    set_aside: Path | None = None
    """Where copies of them are."""
    diff: str = ""
    worktree: Path | None = None
    task_file: Path | None = None
    """What a manual implementer is to do, while it is its turn."""
    applied: bool = False
    commit: str | None = None
    widened: list[str] = []
    notices: list[str] = []
    usage: Spending = Spending()
