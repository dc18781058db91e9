"""Which checks a job runs, and where: from the command line, else from the settings, else detected."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from copair.agents import drivers, permissions
from copair.base.environment import is_confined
from copair.base.errors import Failure, Refused
from copair.base.project import Project
from copair.base.secrets import MASK
from copair.base.text import storable
from copair.config import trust
from copair.config.layers import Settings
from copair.config.model import AgentName, Checks, ExtraPermissions, WorkspaceSettings
from copair.git.store import Store
from copair.sandbox import backend
from copair.workspace.toolchains import detection


class CheckOptions(Struct, frozen=True):
    commands: list[str] = []
    setup: str | None = None
    outside_sandbox: bool = False
    no_check: bool = False


class JobChecks(Checks, frozen=True):
    """The checks of one job, with how its workspaces are made."""

    folder: str = ""
    """Where the checks run, from the project's top."""
    detected: bool = False
    tolerated: list[str] = []
    """The commands that failed before any edit, and do not block. They are masked, as in a result."""
    failed_at_start: list[str] = []
    """The same, with those that block."""
    detects_install: bool = False
    allows_mask: bool = True
    """Whether the user's own words hold the text that stands for a masked secret."""
    workspace: WorkspaceSettings = WorkspaceSettings()


def choose_checks(
    store: Store, tree: str, settings: Settings, given: CheckOptions, task: str, in_workspace: bool, from_project: bool
) -> tuple[JobChecks, list[str]]:
    """Return a job's checks, with notices. Only with `from_project` are they configured or detected.

    A model or a task never has a say in them.
    """
    if not all(command.strip() for command in given.commands):
        raise Refused("--check needs a command.")
    if given.commands and given.no_check:
        raise Refused("--check cannot go with --no-check.")
    project, configured = store.project, settings.values.checks
    from_project = from_project and not given.commands and not given.no_check
    setup = ""
    notices: list[str] = []
    if in_workspace:
        setup, notices = _setup_command(project, settings, given)
    checks = replace(
        JobChecks(**asdict(configured)),
        commands=given.commands,
        folder=current_folder(project),
        setup=setup,
        carry=_carried_files(project.root, configured.carry),
        outside_sandbox=given.outside_sandbox or configured.outside_sandbox,
        detects_install=in_workspace,
        allows_mask=MASK in task,
        workspace=settings.values.workspace,
    )
    if from_project and configured.commands:
        trust.require(project, settings, ["checks.commands"])
        checks = replace(checks, commands=configured.commands, folder="")
    elif from_project and (found := detection.test_command(store, tree, checks.folder)):
        command, folder = found
        if backend.problem():
            return checks, [*notices, f"The project's test command, `{command}`, was not run: it needs the sandbox."]
        notices.append(f"No check was given, so copair used the project's `{command}`. --no-check turns that off.")
        checks = replace(checks, commands=[command], folder=folder, detected=True, outside_sandbox=False)
    if checks.commands and not checks.outside_sandbox and (problem := backend.problem()):
        raise Refused(
            f"Checks run code that a model wrote. {problem}\nOr accept the risk with --checks-outside-sandbox."
        )
    return checks, notices


def current_folder(project: Project) -> str:
    """Return the current folder, from the project's top."""
    here = Path.cwd().resolve()
    if not here.is_relative_to(project.root):
        return ""
    return storable("/".join(here.relative_to(project.root).parts))


def writer_notices(writer: AgentName, fence: ExtraPermissions) -> list[str]:
    """Return what the user should know if a writer has no sandbox. Refuse one that could not even edit."""
    if fence.unrestricted:
        return []
    problem = backend.problem()
    if not problem:
        return []
    agent = drivers.agent(writer)
    if not agent.has_file_tools:
        raise Failure("fence", f"{agent.title} cannot edit files without a sandbox. {problem}")
    return [f"{agent.title} could edit files, but could run no command of its own. {problem}"]


def widened(fence: ExtraPermissions, checks: Checks) -> list[str]:
    """Return, for a report, the options that let a writer or its checks do more."""
    flags = permissions.as_flags(fence)
    if checks.outside_sandbox:
        return [*flags, "--checks-outside-sandbox"]
    return flags


def _setup_command(project: Project, settings: Settings, given: CheckOptions) -> tuple[str, list[str]]:
    """Return the command that installs dependencies, or "" for none, with notices."""
    if given.setup is not None:
        return given.setup, []
    setup = settings.values.checks.setup
    if not setup:
        return "", []
    if is_confined():
        return "", ["checks.setup has no sandbox, so `copair --confined` used your checkout's dependencies instead."]
    trust.require(project, settings, ["checks.setup"])
    return setup, []


def _carried_files(root: Path, names: list[str]) -> list[str]:
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts or (root / name).is_dir():
            raise Refused(f"checks.carry takes files inside the project, by their relative path, not {name!r}.")
    return [str(Path(name)) for name in names if (root / name).is_file()]
