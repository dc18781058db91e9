"""What a plan or build job is given, and what it returns."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from copair.agents.turn import Speaker
from copair.config.model import AgentName, Build, Patience, Severity, Widening
from copair.findings.model import Finding
from copair.jobs.spending import Spending
from copair.project import Project
from copair.review.model import Coverage, Reviewer
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import CheckResult, failures
from copair.workspace.landing import Position

Ending = Literal[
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
Fate = Literal["open", "fixed", "withdrawn", "deferred", "rebutted"]


class Roles(Struct, frozen=True):
    lead: Speaker
    plan_reviewer: Speaker
    implementer: Speaker
    reviewer: Speaker
    independent: bool
    challenger: Speaker | None = None
    plan_challenger: Speaker | None = None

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
    start: Position
    withheld: list[str]
    dependencies: list[str]
    guidance: str
    law: str
    day: str
    widening: Widening
    patience: Patience
    settings: Build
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

    fate: Fate = "open"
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
    def fault(self) -> Ending | None:
        """Why it was sent back without a review."""
        return "out_of_scope" if self.out_of_scope else "checks_failing" if failures(self.checks) else None


class Result(Struct, frozen=True):
    task: str
    roles: dict[str, AgentName]
    independent: bool
    stage: Literal["checks", "plan", "build"]
    fail_on: Severity
    outcome: Ending | None = None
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
