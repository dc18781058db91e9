"""The two sides of a change, each of which can be had as a throwaway workspace for a model's commands."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Literal, NamedTuple

from copair.base import records
from copair.base.project import Project
from copair.config.model import ExtraPermissions, WorkspaceSettings
from copair.jobs.job import Job

if TYPE_CHECKING:  # slow to import, and a review that only reads needs none of them
    from copair.sandbox.shell import CommandRunner
    from copair.workspace.trials import Trials
    from copair.workspace.workspaces import Workspaces

Side = Literal["new", "old"]

_NOTICES_FILE = "trial-notices.json"


class SideTree(NamedTuple):
    tree: str
    commit: str | None
    """What HEAD is on that side."""


class Sides:
    """The code before and after a change. Where whole files are under review, there is no old side."""

    def __init__(
        self,
        open_workspaces: Callable[[], "Workspaces"],
        versions: dict[Side, SideTree],
        withheld: list[str],
        *,
        edited: Collection[str] = (),
    ) -> None:
        """What was built from an `edited` file is not trusted, nor from one in which the sides differ."""
        self._edited = edited
        self.versions = versions
        self._open_workspaces = open_workspaces
        self._withheld = withheld
        self._lock = threading.Lock()
        self._trials: Trials | None = None

    def fresh_shell(self, side: Side, on_tick: Callable[[], None]) -> AbstractContextManager["CommandRunner"]:
        """Lend a sandboxed shell in a workspace that holds one side, and nothing that an earlier command has left."""
        from copair.workspace.trials import Trials

        with self._lock:
            if self._trials is None:
                self._trials = Trials(self._open_workspaces(), self.versions, self._withheld, edited=self._edited)
        return self._trials.fresh_shell(side, on_tick)


def workspaces_for_trials(
    job: Job,
    project: Project,
    *,
    head: str | None,
    settings: WorkspaceSettings,
    carry: list[str],
    permissions: ExtraPermissions,
    resources: ExitStack,
) -> "Workspaces":
    """Open the workspaces of a job that has no writer and no checks."""
    from copair.workspace.check_options import JobChecks
    from copair.workspace.workspaces import Workspaces

    no_checks = JobChecks(timeout_seconds=1, carry=carry, workspace=settings)
    return resources.enter_context(Workspaces(job, project, (head, None), no_checks, permissions))


def trial_notices(job: Job) -> list[str]:
    """Return what the workspaces of a job's sides have lacked, in this worker or an earlier one."""
    return records.read_if_intact(job.folder.path / _NOTICES_FILE, list[str]) or []


def add_trial_notices(job: Job, notices: list[str]) -> None:
    known = trial_notices(job)
    if added := [notice for notice in notices if notice not in known]:
        records.write(job.folder.path / _NOTICES_FILE, [*known, *added])
