"""Makes a commit as `git commit` would for the user, but in a workspace, so that a refused one leaves no trace."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from copair.base.project import APPROVED_VARIABLE
from copair.base.secrets import mask
from copair.git.store import join_paths, split_paths
from copair.jobs import terminal
from copair.workspace.checks import run_logged, tree_with
from copair.workspace.repository import chosen_git_configuration, hooks_folder
from copair.workspace.sync import history
from copair.workspace.sync.history import own_git
from copair.workspace.workspace import Workspace
from copair.workspace.workspaces import Head, Workspaces

# What belongs to the user's repository alone. Without its remotes, no hook can push.
_NOT_COPIED = (
    *("core.worktree", "core.bare", "core.repositoryformatversion", "core.sparse", "core.fsmonitor"),
    *("core.splitindex", "core.untrackedcache", "extensions.", "include", "remote.", "branch.", "index.", "gc."),
    "maintenance.",
)


class CommitResult(Struct, frozen=True):
    commit: str | None = None
    problem: str | None = None
    rewritten: str | None = None
    """The tree as a hook has left it, if that is another."""


def make_commit(workspaces: Workspaces, record: Path, head: Head, tree: str, message: str) -> CommitResult:
    """Commit `tree` on top of `head` through the user's hooks. The commit ends up in the job's store."""
    with workspaces.clean(tree, workspaces.job.check, head, with_secrets=True) as workspace:
        _act_as_the_users_repository(workspaces, workspace, tree)
        (record / "message").write_text(message, encoding="utf-8")
        refusal = _run_git_commit(workspaces, workspace, record)
        edited = [path for path in workspace.modified_files() if not workspace.stays_as_copied(path)]
        staged = split_paths(own_git(workspace.root, "diff-index", "--cached", "--name-only", "-z", tree))
        if (edited or staged) and (rewritten := tree_with(workspace, sorted({*edited, *staged}))) != tree:
            return CommitResult(rewritten=rewritten)
        if refusal is not None:
            return CommitResult(problem=f"git, or one of your hooks, refused the commit:\n{refusal}\n")
        commit, committed_tree = own_git(workspace.root, "rev-parse", "HEAD", "HEAD^{tree}").decode().split()
        if committed_tree != tree:
            return CommitResult(problem="One of your git hooks committed something other than the files that it left.")
        content = own_git(workspace.root, "cat-file", "commit", commit)
    return CommitResult(workspaces.store.line("hash-object", "-t", "commit", "-w", "--stdin", stdin=content))


def _run_git_commit(workspaces: Workspaces, workspace: Workspace, record: Path) -> str | None:
    """Return git's output if it made no commit. In the user's terminal, a key can ask for its passphrase."""
    job, seconds = workspaces.job, workspaces.checks.timeout_seconds
    command = ["git", "commit", "--quiet", "--cleanup=whitespace", f"--file={record / 'message'}"]
    shell = workspace.shell(False, workspaces.secrets, job.check)
    shell = replace(shell, environment=shell.environment | chosen_git_configuration() | {APPROVED_VARIABLE: job.id})
    job.report("commit", "running git commit", milestone=True)
    if ended := terminal.run_there(job, command, shell.folder, shell.environment, seconds):
        return None if ended.exit_code == 0 else mask(ended.output, workspaces.secrets)
    result = run_logged(shell, "git commit", shlex.join(command), record, seconds, job.check)
    return None if result.passed else result.output


def _act_as_the_users_repository(workspaces: Workspaces, workspace: Workspace, tree: str) -> None:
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
