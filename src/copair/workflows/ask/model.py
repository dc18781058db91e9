"""What an ask job is given, and what it returns."""

from pathlib import Path

import msgspec
from msgspec import Struct

from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import AgentName, Effort, ExtraPermissions, Timeouts
from copair.jobs.usage_log import Spending
from copair.workspace.apply import CheckoutState
from copair.workspace.check_options import JobChecks
from copair.workspace.checks import CheckResult


class Request(Struct, frozen=True):
    source: Project
    model_choice: ModelChoice = msgspec.field(name="speaker")
    opening: str
    """The prompt for a conversation that has not been told its task's rules."""
    follow_up: str
    thread: str | None
    fresh: bool
    write: bool
    worktree: bool
    checks: JobChecks
    start: CheckoutState
    withheld: list[str]
    dependencies: list[str]
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    notices: list[str]
    runs_code: bool = False
    """Whether a reader may run the code in throwaway workspaces."""
    takes_replies: bool = False
    """Whether a writer gets replies while the job runs. An earlier release's job lacks the steps."""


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
    """The changed paths that no snapshot holds, such as ignored or secret ones."""
    set_aside: Path | None = None
    """Where copies of them are, if they were written in a workspace."""
    keys: list[str] = []
    """The files to which it added something that looks like a key."""
    checks: list[CheckResult] = []
    base: str | None = None
    tree: str | None = None
    worktree: Path | None = None
    applied: bool = False
