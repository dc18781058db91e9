"""Makes a commit as `git commit` would for the user, but in a workspace, so that a refused one leaves no trace."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from copair.base.colour import without_colour
from copair.base.environment import APPROVED_VARIABLE, private_git_variables
from copair.base.secrets import mask
from copair.git.store import join_paths, split_paths
from copair.jobs import terminal
from copair.workspace import shells
from copair.workspace.checks import run_logged
from copair.workspace.repository import hooks_folder
from copair.workspace.sync import history
from copair.workspace.sync.history import own_git
from copair.workspace.workspace import Head, Workspace
from copair.workspace.workspaces import Workspaces

# What belongs to the user's repository alone. Without its remotes, no hook can push.
_NOT_COPIED = (
    *("core.worktree", "core.bare", "core.repositoryformatversion", "core.sparse", "core.fsmonitor"),
    *("core.splitindex", "core.untrackedcache", "extensions.", "include", "remote.", "branch.", "index.", "gc."),
    *("maintenance.", "http.", "url.", "credential."),
)


class CommitResult(Struct, frozen=True):
    commit: str | None = None
    problem: str | None = None
    rewritten: str | None = None
    """The tree as a hook has left it, if a hook changed it."""


class _GitRun(NamedTuple):
    succeeded: bool
    output: str


def make_commit(workspaces: Workspaces, step_folder: Path, *, head: Head, tree: str, message: str) -> CommitResult:
    """Commit `tree` on top of `head` through the user's hooks. The commit ends up in the job's store."""
    with workspaces.clean(tree, workspaces.job.check, head=head, with_secrets=True) as workspace:
        _configure_like_users_repository(workspaces, workspace, tree)
        (step_folder / "message").write_text(message, encoding="utf-8")
        git_run = _run_git_commit(workspaces, workspace, step_folder)
        workspace.unlock_folders()
        edited = [path for path in workspace.modified_files() if not workspace.stays_as_copied(path)]
        staged = split_paths(own_git(workspace.root, "diff-index", "--cached", "--name-only", "-z", tree))
        if edited or staged:
            rewritten = workspace.tree_with(sorted({*edited, *staged}))
            if rewritten != tree:
                return CommitResult(rewritten=rewritten)
        if not git_run.succeeded:
            return CommitResult(problem=f"git, or one of your hooks, refused the commit:\n{git_run.output}\n")
        commit, committed_tree = own_git(workspace.root, "rev-parse", "HEAD", "HEAD^{tree}").decode().split()
        if committed_tree != tree:
            return CommitResult(problem="One of your git hooks committed something other than the files that it left.")
        content = own_git(workspace.root, "cat-file", "commit", commit)
    return CommitResult(workspaces.store.line("hash-object", "-t", "commit", "-w", "--stdin", stdin=content))


def _run_git_commit(workspaces: Workspaces, workspace: Workspace, step_folder: Path) -> _GitRun:
    """Run `git commit`, in the user's terminal if there is one, where a key can ask for its passphrase."""
    job, seconds = workspaces.job, workspaces.checks.timeout_seconds
    command = ["git", "commit", "--quiet", "--cleanup=whitespace", f"--file={step_folder / 'message'}"]
    shell = shells.in_workspace(workspace, sandboxed=False, secrets=workspaces.secrets, on_tick=job.check)
    shell = replace(shell, environment=shell.environment | private_git_variables() | {APPROVED_VARIABLE: job.id})
    job.report("commit", "running git commit", milestone=True)
    if ended := terminal.run_there(job, command, shell.folder, shell.environment, seconds):
        return _GitRun(ended.exit_code == 0, mask(without_colour(ended.output), workspaces.secrets))
    result = run_logged(
        shell, "git commit", script=shlex.join(command), log_folder=step_folder, seconds=seconds, on_tick=job.check
    )
    return _GitRun(result.passed, result.output)


def _configure_like_users_repository(workspaces: Workspaces, workspace: Workspace, tree: str) -> None:
    """Give the workspace's `.git` the user's settings, hooks and keys, and stage `tree` there."""
    project, git_dir = workspaces.project, workspace.root / ".git"
    assert project.common_dir and project.git_dir
    settings = history.settings_of(project)
    kept = [(key, value) for key, value in settings if not key.startswith(_NOT_COPIED)]
    # A relative path, such as husky's, means the hooks of the checkout in which the commit is made.
    configured = dict(settings).get("core.hookspath", "/")
    is_relative = not configured.startswith(("/", "~", "..", ".git/")) and (workspace.root / configured).is_dir()
    lfs_storage = project.common_dir / dict(settings).get("lfs.storage", "lfs")
    own = [
        ("core.hooksPath", configured if is_relative else str(hooks_folder(project))),
        ("lfs.storage", str(lfs_storage)),
    ]
    history.add_settings(git_dir, [*kept, *own])
    with (git_dir / "objects/info/alternates").open("ab") as alternates:
        alternates.write(bytes(workspaces.store.folder / "objects") + b"\n")
    for folder in (project.git_dir, project.common_dir):
        if (folder / "git-crypt").is_dir() and not os.path.lexists(git_dir / "git-crypt"):
            (git_dir / "git-crypt").symlink_to(folder / "git-crypt")
    own_git(workspace.root, "read-tree", "--reset", "-i", tree)
    if exempt := list(filter(workspace.stays_as_copied, workspaces.store.paths_in(tree))):
        own_git(workspace.root, "update-index", "--skip-worktree", "-z", "--stdin", stdin=join_paths(exempt))
    own_git(workspace.root, "update-index", "-q", "--ignore-submodules", "--refresh")
