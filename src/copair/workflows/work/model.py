"""What a run and each of its builds are given, and the run's report."""

from typing import Literal

from msgspec import Struct

from copair.base.errors import ErrorKind, Failure
from copair.board.picker import WaitingTask
from copair.git.snapshot import Skipped
from copair.jobs.folder import Gate
from copair.jobs.usage_log import Spending
from copair.workflows.build import model as build


class Target(Struct, frozen=True):
    """The integration branch."""

    name: str
    first_tip: str
    """Where it begins, if it does not exist yet."""
    remote: str | None = None
    existed: bool = False
    """Whether the branch was there when the run or the build began."""


class Request(Struct, frozen=True):
    build: build.Request
    """What every task's build has in common. Its `task` is what the user said to them all."""
    target: Target
    areas: list[str]
    parallel: int
    max_tasks: int | None
    lease_seconds: float
    board: str | None = None
    """The name of the board on which it began."""


class TaskRequest(build.Request, frozen=True, kw_only=True):
    """The request of one task's build."""

    target: Target
    title: str
    slot: int
    lease_seconds: float
    earlier_commit: str | None
    """What a worker before this one was about to put on the branch, and perhaps did."""


class Attempt(Struct):
    """One build of one task. `lost` means that the task went back to the board, or to somebody else."""

    task: str
    title: str
    job: str
    slot: int
    state: Literal["building", "integrated", "blocked", "lost"] = "building"
    reason: str = ""
    commit: str | None = None
    crashed: bool = False
    """Whether the build's worker died."""
    paused: bool = False
    """Whether it was blocked by a question, and can continue from there."""


class FindingSummary(Struct, frozen=True):
    id: str
    title: str
    severity: str
    fate: build.Resolution
    filed_as: str | None
    proved: bool = False
    proved_fixed: bool = False


class Item(Struct, frozen=True):
    attempt: Attempt
    findings: list[FindingSummary]
    seconds: float
    usage: Spending
    old_tests: build.OldTests | None = None
    new_tests: build.NewTests | None = None
    gate: Gate | None = None
    """The question at which its build waits."""


class Result(Struct, frozen=True):
    branch: str
    remote: str | None
    base: str
    """Where the branch leaves the user's own."""
    tip: str
    items: list[Item]
    left: list[WaitingTask]
    """The first of the open tasks that this run did not take, and why."""
    stopped: str | None
    """Why it ended before the board was drained."""
    seconds: float
    usage: Spending
    notices: list[str]
    closed: list[str] = []
    applied: bool = False
    removed: list[str] = []
    """The integrated tasks whose work has been taken off the branch. Approval opens them again."""
    skipped: list[Skipped] = []
    """The files that the builds' reviewers did not read."""
    keys: list[str] = []
    """The files to which a commit on the branch adds something that looks like a key."""
    has_checks: bool = True
    tolerated: list[str] = []
    """The checks that failed in a build, and were tolerated."""
    stopped_by: ErrorKind | None = None
    """The kind of failure that `stopped` describes."""

    @property
    def shortfall(self) -> Failure | None:
        if not self.stopped:
            return None
        return Failure(self.stopped_by or "refused", self.stopped)  # 0.1.0 did not record the kind

    @property
    def last_attempts(self) -> list[Attempt]:
        """The last attempt at each task."""
        return list({item.attempt.task: item.attempt for item in self.items}.values())

    def state_of(self, attempt: Attempt) -> str:
        """Return an attempt's state, or `removed` if its work is no longer on the branch."""
        if attempt.state == "integrated" and attempt.task in self.removed:
            return "removed"
        return attempt.state

    def count(self, state: str) -> int:
        return sum(self.state_of(attempt) == state for attempt in self.last_attempts)
