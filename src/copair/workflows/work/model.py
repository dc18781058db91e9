"""What a run and each of its builds are given, and the run's report."""

from typing import Literal

from msgspec import Struct

from copair.board.picker import WaitingTask
from copair.jobs.usage_log import Spending
from copair.workflows.build import model as build


class Target(Struct, frozen=True):
    """The integration branch."""

    name: str
    first_tip: str
    """Where it begins, if it does not exist yet."""
    remote: str | None = None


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


class FindingSummary(Struct, frozen=True):
    id: str
    title: str
    severity: str
    fate: build.Resolution
    filed_as: str | None


class Item(Struct, frozen=True):
    attempt: Attempt
    findings: list[FindingSummary]
    seconds: float
    usage: Spending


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

    @property
    def last_attempts(self) -> list[Attempt]:
        """The last attempt at each task."""
        return list({item.attempt.task: item.attempt for item in self.items}.values())

    def count(self, state: str) -> int:
        return sum(attempt.state == state for attempt in self.last_attempts)
