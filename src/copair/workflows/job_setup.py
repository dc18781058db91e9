"""Prepares and starts a new job. The steps that keep a job safe are taken here, for every workflow."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from copair.agents import drivers, permissions
from copair.agents.drivers import Overrides, WantedModel
from copair.agents.turn import ModelChoice
from copair.base.errors import Refused
from copair.base.project import Project
from copair.config import layers
from copair.config.layers import Settings
from copair.config.model import AgentName, Effort, ExtraPermissions, StandingBudget
from copair.git import revisions
from copair.git.change import changed_files, renamed_secrets
from copair.git.store import Store
from copair.jobs import worker
from copair.jobs.folder import JobFolder, Limits


class CommonOptions(Struct, frozen=True):
    """What the user can choose for any job."""

    host: AgentName | None = None
    overrides: Overrides = Overrides()
    limits: Limits = Limits()
    permissions: ExtraPermissions = ExtraPermissions()


class PreparedJob(NamedTuple):
    request: object
    title: str
    identity: object = None
    """While a job with the same identity is unfinished, no other is started."""


class JobSetup:
    """What a workflow prepares its request with. Models come only from here, so each of them has been vetted."""

    def __init__(self, project: Project, folder: JobFolder, options: CommonOptions) -> None:
        self.project = project
        self.folder = folder
        self.options = options
        self.lens: str | None = None
        """The lens, if the job is a review."""
        self.has_writer = False
        """Set before `permissions` is first read."""

    @cached_property
    def store(self) -> Store:
        return Store.create(self.project, self.folder.store)

    @cached_property
    def settings(self) -> Settings:
        """Return the settings as they are on disk. A review replaces them with those of the change's base."""
        return layers.load(self.project)

    @cached_property
    def permissions(self) -> ExtraPermissions:
        """Return the extra permissions that the settings and the options grant together."""
        granted = permissions.combined(self.settings.values.fence, self.options.permissions)
        if self.has_writer:
            return granted
        return permissions.without_inherited(granted)

    def standing_budget(self) -> StandingBudget:
        return self.settings.standing_budget(is_deep=self.lens == "deep")

    def open_only_the_web(self) -> None:
        """Drop the settings' extra permissions, which are for work on the project and not for reading the web."""
        self.permissions = permissions.combined(ExtraPermissions(), self.options.permissions)
        if self.permissions.add_dirs or self.permissions.allow or self.permissions.web_domains:
            raise Refused("--add-dir, --allow and --web-domain do not apply, since this job has no files and no shell.")

    def model(
        self, agent: AgentName, profile: str, effort: Effort | None = None, is_second: bool = False
    ) -> ModelChoice:
        return drivers.resolve(self.wanted_model(agent, profile, effort, is_second))

    def wanted_model(
        self, agent: AgentName, profile: str, effort: Effort | None = None, is_second: bool = False
    ) -> WantedModel:
        """Return an agent's model for a profile. Refuse one that cannot honour the job's permissions or budget.

        A model that the user gave without an agent's name was not meant for one that `is_second`.
        """
        if self.permissions != ExtraPermissions():  # else the driver of a witness need not be imported
            drivers.agent(agent).check_permissions(self.permissions)
        if self.options.limits.budget_usd is not None and not drivers.agent(agent).reports_cost:
            title = drivers.agent(agent).title
            raise Refused(f"{title} reports no cost, so --budget-usd cannot be enforced. Use --budget-tokens.")
        overrides = self.options.overrides
        if is_second:
            overrides = drivers.for_second_agent(overrides)
        return drivers.wanted_model(agent, self.settings, profile, overrides, effort)

    def usual_agent(self) -> tuple[AgentName, list[str]]:
        """Return the agent that gives a second opinion unless the user names one, with any notice of that choice."""
        return drivers.usual_reviewer(self.options.host, self.settings)

    def withheld(self, tree: str) -> list[str]:
        """Return the files of `tree` that are secret though their names do not say so, because they were renamed."""
        head = revisions.head(self.store) or self.store.empty_tree
        return renamed_secrets(changed_files(self.store, head, tree))


@contextmanager
def new_job(project: Project, kind: str, options: CommonOptions) -> Iterator[tuple[JobSetup, worker.NewWorker]]:
    """Yield a job to prepare, and the worker that is to run it. Unless that is started, both are removed."""
    folder = JobFolder.create(project)
    setup = JobSetup(project, folder, options)
    setup.has_writer = kind in ("build", "work")  # an ask decides by its options
    try:
        with worker.NewWorker(folder, project, kind, budget=setup.standing_budget) as new_worker:
            yield setup, new_worker
    finally:
        if not folder.record_file.exists():
            shutil.rmtree(folder.path, ignore_errors=True)
