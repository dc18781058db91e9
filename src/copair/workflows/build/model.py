"""What a plan or build job is given, and what it returns."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import AgentName, BuildSettings, ExtraPermissions, Severity, Timeouts
from copair.jobs.usage_log import Spending
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Coverage, Reviewer
from copair.workspace.apply import CheckoutState
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import CheckResult, failures

StopReason = Literal[
    "converged",
    "capped",
    "stalemate",
    "flapping",
    "checks_failing",
    "out_of_scope",
    "no_change",
    "inconclusive",
    "unfinished",
    "unmergeable",
    "advice",
]
Resolution = Literal["open", "fixed", "withdrawn", "deferred", "rebutted"]


class Roles(Struct, frozen=True):
    lead: ModelChoice
    plan_reviewer: ModelChoice
    implementer: ModelChoice
    reviewer: ModelChoice
    independent: bool
    challenger: ModelChoice | None = None
    plan_challenger: ModelChoice | None = None

    @property
    def code_review(self) -> Reviewer:
        return Reviewer(self.reviewer, self.challenger, self.independent)

    @property
    def plan_review(self) -> Reviewer:
        return Reviewer(self.plan_reviewer, self.plan_challenger, self.independent)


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
    dependencies: list[str]
    guidance: str
    law: str
    day: str
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    settings: BuildSettings
    fail_on: Severity
    parallel: int
    checks: JobChecks
    notices: list[str]
    draft: str | None = None
    """An existing plan or spec, to be taken to consensus."""
    approved_plan: Plan | None = None
    plans: bool = True
    scope: list[str] = []
    fix_base: str | None = None
    """The base of the user's own change, where the job begins by reviewing that."""
    go: bool = False
    task_id: str | None = None
    """The task on the board that this builds."""
    folder: str = ""
    """Where the user typed the command, from the project's top."""
    save_plan: bool = True
    """Whether the plan is part of the change, as it always was in a job of format 1."""


class Exchange(Struct, frozen=True):
    round: int
    role: Literal["author", "reviewer"]
    action: str
    reason: str


class Tracked(Finding, frozen=True):
    """A finding over the rounds."""

    fate: Resolution = "open"
    history: tuple[Exchange, ...] = ()
    settled_on: str | None = None
    """The tree that the reviewer had before it when it let go of the finding."""


class Round(Struct, frozen=True):
    number: int
    tree: str
    summary: str
    out_of_scope: list[str] = []
    checks: list[CheckResult] = []
    reviewed: bool = False
    edited_at_gate: bool = False
    rewrite: bool = False
    """It rewrote over half of the work."""
    unfinished: list[str] = []
    """The parts of the task that the implementer says are not done."""

    @property
    def fault(self) -> StopReason | None:
        """Why it was sent back without a review."""
        return "out_of_scope" if self.out_of_scope else "checks_failing" if failures(self.checks) else None


class Result(Struct, frozen=True):
    task: str
    roles: dict[str, AgentName]
    independent: bool
    stage: Literal["checks", "plan", "build"]
    fail_on: Severity
    outcome: StopReason | None = None
    advice: str | None = None
    plan: Plan | None = None
    plan_saved: bool = True
    plan_findings: list[Tracked] = []
    scope: list[str] = []
    rounds: list[Round] = []
    offered_round: int | None = None
    findings: list[Tracked] = []
    checks: list[CheckResult] = []
    check_commands: list[str] = []
    coverage: Coverage | None = None
    base: str | None = None
    tree: str | None = None
    changed: list[str] = []
    diff: str = ""
    worktree: Path | None = None
    applied: bool = False
    commit: str | None = None
    widened: list[str] = []
    notices: list[str] = []
    usage: Spending = Spending()
