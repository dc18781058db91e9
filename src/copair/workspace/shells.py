"""The shells in which commands run for a reader, in a workspace and in the checkout, with what each may reach."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from copair.agents import drivers
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.config.model import ExtraPermissions
from copair.sandbox import defaults, programs
from copair.sandbox.policy import Policy
from copair.sandbox.shell import CommandRunner
from copair.workspace import home, pool
from copair.workspace.toolchains import python
from copair.workspace.workspace import Workspace, WorkspaceContext

_READER_VARIABLES = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME")
_NETWORK_VARIABLES = r"(?i)(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)"


def for_reader(
    project: Project, folder: Path, *, dependencies: list[str], permissions: ExtraPermissions, resources: ExitStack
) -> CommandRunner:
    """Return a sandboxed shell that can read a frozen checkout, and write only to its own scratch folder."""
    temporary = tempfile.TemporaryDirectory(prefix="shell-", dir=project.cache, ignore_cleanup_errors=True)
    scratch = Path(resources.enter_context(temporary))
    private_home = private_folder(scratch / "home")
    inherited = drivers.command_environment(sandboxed=True)
    environment = {name: inherited[name] for name in _READER_VARIABLES if name in inherited}
    if permissions.network:
        environment |= {name: inherited[name] for name in inherited if re.fullmatch(_NETWORK_VARIABLES, name)}
    beside = [Path(path) for path in (*dependencies, *permissions.add_dirs)]
    policy = _policy(
        project,
        permissions,
        search_path=environment.get("PATH", ""),
        temporary=private_folder(scratch / "tmp"),
        readable=[folder, *beside],
        writable=[private_home],
        hidden=[file for path in beside for file in defaults.secret_files_in(path)],
        visible_checkouts=beside,
    )
    return CommandRunner(folder, environment | {"HOME": str(private_home)}, policy)


def in_workspace(
    workspace: Workspace,
    *,
    sandboxed: bool,
    secrets: Sequence[str],
    on_tick: Callable[[], None],
    read_only: Sequence[Path] = (),
) -> CommandRunner:
    """Return a shell in a workspace. In a sandbox, it sees neither the user's checkout nor any other workspace."""
    context, contents, slot = workspace.context, workspace.contents, workspace.slot
    inherited = drivers.command_environment(sandboxed)
    environment = _relocated_environment(workspace, inherited) | {"COPAIR_JOB": context.job_id}
    locks = [slot.lock, *context.locks]
    if not sandboxed:
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
        return CommandRunner(workspace.root, environment, policy=None, secrets=secrets, locks=locks)
    if workspace.home is None:
        offline = not context.permissions.network
        workspace.home = home.prepare(slot.folder, context.project, workspace.root, offline=offline, on_tick=on_tick)
    borrowed = [*contents.objects, *contents.interpreters, *contents.readable]
    policy = _policy(
        context.project,
        context.permissions,
        search_path=inherited.get("PATH", ""),
        temporary=slot.folder / "tmp",
        readable=[*workspace.home.readable, slot.folder / "files", *borrowed, *read_only],
        writable=[workspace.root, workspace.virtualenv, *home.writable_folders(slot.folder, workspace.home)],
        hidden=[pool.root(), *contents.hidden, *_secret_files_in_added_folders(context.permissions)],
    )
    return CommandRunner(workspace.root, environment | workspace.home.variables, policy, secrets=secrets, locks=locks)


def in_checkout(
    context: WorkspaceContext,
    *,
    sandboxed: bool,
    secrets: Sequence[str],
    on_tick: Callable[[], None],
    dependencies: list[str],
    read_only: list[Path],
    hidden: list[Path],
    resources: ExitStack,
) -> CommandRunner:
    """Return a shell in the user's own checkout. In a sandbox, it does not see the repository's other worktrees."""
    project, permissions = context.project, context.permissions
    environment = drivers.command_environment(sandboxed) | {"COPAIR_JOB": context.job_id}
    if not sandboxed:
        return CommandRunner(project.root, environment, policy=None, secrets=secrets, locks=context.locks)
    slot = pool.take(project, "shell")  # so that what a killed worker leaves there is used again or pruned
    resources.enter_context(slot.lock)
    resources.callback(shutil.rmtree, slot.folder, ignore_errors=True)
    scratch = slot.folder
    private_home = home.prepare(scratch, project, project.root, offline=not permissions.network, on_tick=on_tick)
    virtualenvs = [Path(path).parent for path in dependencies if Path(path).name == "lib"]
    interpreters = [path for virtualenv in virtualenvs for path in programs.base_interpreter(virtualenv)]
    readable = [*private_home.readable, *interpreters, *read_only]
    if project.common_dir:
        readable.append(project.common_dir)
    policy = _policy(
        project,
        permissions,
        search_path=environment.get("PATH", ""),
        temporary=scratch / "tmp",
        readable=readable,
        writable=[project.root, *home.writable_folders(scratch, private_home)],
        hidden=[*hidden, *_secret_files_in_added_folders(permissions)],
    )
    # The folder that the writer works in stays open, whichever rule would hide it.
    policy = replace(policy, hidden=[path for path in policy.hidden if path != project.root])
    locks = [slot.lock, *context.locks]
    return CommandRunner(project.root, environment | private_home.variables, policy, secrets=secrets, locks=locks)


def _policy(
    project: Project,
    permissions: ExtraPermissions,
    *,
    search_path: str,
    temporary: Path,
    readable: list[Path],
    writable: list[Path],
    hidden: list[Path],
    visible_checkouts: Sequence[Path] = (),
) -> Policy:
    """Return a policy with the given paths, plus the rules that every sandbox has.

    The system's programs and the folders of --add-dir can be read. The user's credentials and checkouts cannot.
    """
    checkouts = project.checkouts()
    hidden_checkouts = [path for path in checkouts if path not in visible_checkouts]
    return Policy(
        temporary=temporary,
        readable=[*defaults.readable_paths(search_path, checkouts), *map(Path, permissions.add_dirs), *readable],
        writable=writable,
        hidden=[*defaults.hidden_paths(), *hidden_checkouts, *hidden],
        network=permissions.network,
    )


def _secret_files_in_added_folders(permissions: ExtraPermissions) -> list[Path]:
    folders = map(Path, permissions.add_dirs)
    return [file for folder in folders for file in defaults.secret_files_in(folder, skip_dependencies=True)]


def _relocated_environment(workspace: Workspace, inherited: dict[str, str]) -> dict[str, str]:
    """Return the variables with their paths leading to the workspace, so that Python imports the copy too."""
    values = workspace.relocate("\0".join(inherited.values())).split("\0")  # in one call, which is much quicker
    environment = dict(zip(inherited, values, strict=True))
    if workspace.contents.origin.virtualenv:
        environment["VIRTUAL_ENV"] = str(workspace.virtualenv)  # by which Poetry and Pipenv find it
    checkout = workspace.context.project.root
    sources = [str(workspace.root / source.relative_to(checkout)) for source in python.editable_sources(checkout)]
    if sources:
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, (environment.get("PYTHONPATH"), *sources)))
    return environment
