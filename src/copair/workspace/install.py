"""Installs dependencies for a job. That has the network and no sandbox, so on a model's work the user decides."""

import posixpath
from pathlib import Path

from msgspec import Struct

from copair.base.errors import Failure
from copair.base.secrets import mask
from copair.base.text import listed, one_line, storable
from copair.git import snapshot
from copair.git.change import changed_files, changed_paths
from copair.workspace import leftovers, populate, shells
from copair.workspace.checks import run_logged
from copair.workspace.sync import history
from copair.workspace.toolchains import detection, names
from copair.workspace.workspace import Workspace
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import WorkspaceWriter


class InstallOffer(Struct, frozen=True):
    """An install command that is run only if the user approves it."""

    command: str
    manifests: list[str]

    @property
    def question(self) -> str:
        return (
            f"The writer changed {listed(self.manifests)}. "
            f"Run `{mask(self.command)}` on that, with the network and no sandbox?"
        )


class InstallResult(Struct, frozen=True):
    tree: str
    """The tree with the lock files that the command wrote."""
    problem: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.problem is None


def run_setup(workspaces: Workspaces, tree: str) -> None:
    """Run the user's setup command, if there is one. Nothing that it does is part of the change."""
    job, command = workspaces.job, workspaces.checks.setup
    if not command:
        return

    def run(step_folder: Path) -> list[str]:
        _set_up(workspaces, step_folder, command=command, tree=tree)
        return workspaces.state.generated

    generated = job.step("setup", list[str], run, [command, tree])
    workspaces.add_generated(generated)
    _repeat_if_needed(workspaces, command, tree)


def offer_for(workspaces: Workspaces, installed: str, tree: str, *, declined: str | None) -> InstallOffer | None:
    """Return the command to offer, if a manifest differs from the tree that dependencies were `installed` for.

    An offer that was `declined` for a tree is not repeated while the manifests stay as they were there.
    """
    if declined and not _offer_since(workspaces, declined, tree):
        return None
    return _offer_since(workspaces, installed, tree)


def _offer_since(workspaces: Workspaces, installed: str, tree: str) -> InstallOffer | None:
    store, checks = workspaces.store, workspaces.checks
    manifests = [path for path in changed_paths(store, installed, tree) if names.is_manifest(posixpath.basename(path))]
    if checks.setup and manifests:
        return InstallOffer(checks.setup, manifests)
    if not checks.detects_install:
        return None
    manifests = [path for path in manifests if detection.changes_dependencies(store, installed, tree, path)]
    command = detection.install_command(store, tree, manifests)
    if not command:
        if manifests:
            workspaces.add_notices(
                f"The writer changed {listed(manifests)}, and copair knows no safe command to install from that. "
                "If the checks need a new dependency, start the job with --setup COMMAND."
            )
        return None
    return InstallOffer(command, manifests)


def install(writer: WorkspaceWriter, step: str, command: str, tree: str) -> InstallResult:
    """Run an install command that the user has approved, and give the writer what it installed."""
    workspaces = writer.workspaces

    def run(step_folder: Path) -> InstallResult:
        installed = _run(workspaces, step, step_folder, command=command, tree=tree, keeps_lock_files=True)
        if installed.succeeded:
            selection = workspaces.selection(for_model=True)
            populate.update_dependencies(
                writer.workspace, workspaces.origin(), selection=selection, on_tick=workspaces.job.check
            )
            writer.apply(tree, installed.tree)
        return installed

    # 0.1.0 stored a list here, and never changed the tree.
    stored = workspaces.job.step(step, InstallResult | list[str], run, [command, tree])  # type: ignore[arg-type]
    installed = stored if isinstance(stored, InstallResult) else InstallResult(tree)
    if installed.succeeded:
        _repeat_if_needed(workspaces, command, installed.tree)
        notice = f"`{mask(command)}` was run only in the workspace. After approval, your checkout needs an install too."
        workspaces.add_notices(notice)
    return installed


def _repeat_if_needed(workspaces: Workspaces, command: str, tree: str) -> None:
    """Arrange for the command to run again if the job is resumed after it gave its workspaces back."""
    step_folder = workspaces.job.folder.steps / "setup-again"
    workspaces.restore_base = lambda: _set_up(workspaces, step_folder, command=command, tree=tree)


def _set_up(workspaces: Workspaces, step_folder: Path, *, command: str, tree: str) -> None:
    """Run a command without which the job cannot go on. The tree stays as it is."""
    installed = _run(workspaces, "setup", step_folder, command=command, tree=tree, keeps_lock_files=False)
    if installed.problem:
        raise Failure("command", installed.problem, advice=f"`copair jobs resume {workspaces.job.id}` tries again.")


def _run(
    workspaces: Workspaces, step: str, step_folder: Path, *, command: str, tree: str, keeps_lock_files: bool
) -> InstallResult:
    """Run the command in the job's base. Afterwards that holds `tree` again, with what was installed around it."""
    job, base = workspaces.job, workspaces.base(tree)
    base.store.leaves_out = leftovers.tool_output_filter(base, workspaces.state.generated)
    output = base.contents.unignored_output
    base.check_out(tree, base.store.paths_in(snapshot.of_files(base.store).tree), output)
    job.report(step, f"running {one_line(mask(command))}", milestone=True)
    shell = shells.in_workspace(base, sandboxed=False, secrets=workspaces.secrets, on_tick=job.check)
    result = run_logged(
        shell,
        command,
        script=base.relocate(command),
        log_folder=step_folder,
        seconds=workspaces.checks.timeout_seconds,
        on_tick=job.check,
    )
    base.unlock_folders()
    if not result.passed:
        return InstallResult(
            tree, f"`{result.command}` failed:\n{result.output}\nAll of its output is in {result.log}."
        )
    entries = changed_files(base.store, tree, snapshot.of_files(base.store).tree, renames=False)
    base.store.git("read-tree", "--reset", "-i", tree)
    lock_files = [
        entry.path for entry in entries if keeps_lock_files and names.is_lock_file(posixpath.basename(entry.path))
    ]
    installed = base.tree_with(lock_files)
    base.check_out(installed, [], output)
    added = [entry.path for entry in entries if not entry.old and entry.path not in lock_files]
    history.ignore(base.root, added)
    workspaces.add_generated([storable(path) for path in (*added, *_created_outside_the_tree(base, installed))])
    return InstallResult(installed)


def _created_outside_the_tree(base: Workspace, tree: str) -> list[str]:
    """Return the files and the folders that a command has made, apart from known tools' output."""
    in_tree = set(base.store.paths_in(tree))
    new_folders = []

    def enters(path: str, contents: dict[str, int]) -> bool:
        if leftovers.is_tool_output(posixpath.basename(path), contents):
            return False
        if base.mirror.was_copied(path) or any(name.startswith(f"{path}/") for name in in_tree):
            return True
        new_folders.append(path)
        return False

    files = [path for path in base.mirror.changes(enters) if path not in in_tree and not base.mirror.was_copied(path)]
    return [*files, *new_folders]
