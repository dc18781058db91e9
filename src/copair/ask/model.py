"""What an ask job is given, and what it returns."""

from pathlib import Path

from msgspec import Struct

from copair.agents.turn import Speaker
from copair.config.model import AgentName, Effort, Patience, Widening
from copair.jobs.spending import Spending
from copair.project import Project
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import CheckResult
from copair.workspace.landing import Position


class Request(Struct, frozen=True):
    source: Project
    speaker: Speaker
    opening: str
    """The prompt for a conversation that has not been told its task's rules."""
    follow_up: str
    thread: str | None
    fresh: bool
    write: bool
    worktree: bool
    checks: JobChecks
    start: Position
    withheld: list[str]
    dependencies: list[str]
    widening: Widening
    patience: Patience
    notices: list[str]


class Result(Struct, frozen=True):
    answer: str
    agent: AgentName
    model: str | None
    effort: Effort
    thread: str | None
    opened: list[str]
    widened: list[str]
    notices: list[str]
    usage: Spending
    refused: list[str]
    changed: list[str] | None = None
    """None unless the agent could write."""
    unlisted: list[str] = []
    """Ignored or secret paths that it changed too. No snapshot holds them."""
    set_aside: Path | None = None
    """Where copies of them are, if they were written in a workspace."""
    checks: list[CheckResult] = []
    base: str | None = None
    tree: str | None = None
    worktree: Path | None = None
    applied: bool = False
