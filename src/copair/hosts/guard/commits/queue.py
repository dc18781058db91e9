"""The commits that wait for a review. `hook.sh` writes a file for each in git's folder, where any committer may."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.base.errors import Refused
from copair.base.process.command import CommandFailed
from copair.base.project import Project, repository_at
from copair.base.text import storable
from copair.config.model import AgentName
from copair.git import revisions
from copair.git.store import Store
from copair.workspace.repository import user_git

QUIET_SECONDS = 3
"""How long a branch must go without a commit before it is reviewed."""
_MAX_ENTRY_BYTES = 10_000
_ENTRY = r"([0-9a-f]{40,64})\n(?:refs/heads/(.+)|.*)\n(.+)\n(.*)\n(.*)\n"


class QueuedCommit(NamedTuple):
    file: Path
    time: float
    id: str
    branch: str | None
    root: Path
    sessions: dict[AgentName, str]
    """The sessions that made it, by host. There are two where one host was started from the other."""


class Batch(NamedTuple):
    """The queued commits of one branch, oldest first."""

    name: str
    commits: list[QueuedCommit]

    @property
    def newest(self) -> QueuedCommit:
        return self.commits[-1]

    @property
    def age(self) -> float:
        return abs(time.time() - self.newest.time)  # a clock can be set back

    @property
    def sessions(self) -> set[str]:
        return {session for commit in self.commits for session in commit.sessions.values()}

    def checkout(self, project: Project) -> Project:
        """Return the worktree of the newest commit or, if that is no longer one of the project's, `project`."""
        if self.newest.root != project.root and self.newest.root.is_dir():
            with suppress(Refused):
                found = repository_at(self.newest.root)
                if found.common_dir == project.common_dir:
                    return found
        return project

    def is_mid_sequence(self, project: Project) -> bool:
        """Tell whether a rebase, or a series of picks or patches, has yet to finish."""
        checkout = self.checkout(project)
        assert checkout.git_dir
        command = revisions.operation_in_progress(Store(checkout, checkout.git_dir))
        return command in ("rebase", "am") or (checkout.git_dir / "sequencer").exists()

    def remove(self) -> None:
        for commit in self.commits:
            commit.file.unlink(missing_ok=True)


def folder(project: Project) -> Path:
    assert project.common_dir
    return project.common_dir / "copair/commits"


def batches(project: Project) -> list[Batch]:
    commits = sorted(filter(None, map(_read, folder(project).glob("[!.]*"))), key=lambda commit: commit.time)
    # HEAD is detached during `git rebase --apply`, for one, and its commits get their branch at the end.
    newest_detached = {commit.root: commit.id for commit in commits if not commit.branch}
    adopted_by = {root: _branch_with(project, commit) for root, commit in newest_detached.items()}
    by_name: dict[str, list[QueuedCommit]] = {}
    for commit in commits:
        commit = commit._replace(branch=commit.branch or adopted_by[commit.root])
        by_name.setdefault(storable(commit.branch or f"detached HEAD in {commit.root}"), []).append(commit)
    return [Batch(name, commits) for name, commits in by_name.items()]


def _branch_with(project: Project, commit: str) -> str | None:
    options = ["--count=1", "--sort=-committerdate", "--format=%(refname:lstrip=2)", "--contains", commit]
    with suppress(CommandFailed):  # git may have deleted the commit
        return os.fsdecode(user_git(project, "for-each-ref", *options, "refs/heads")).strip() or None
    return None


def _read(file: Path) -> QueuedCommit | None:
    """Return the commit of an entry, or None if the file is gone or is not an entry."""
    try:
        info = file.stat()
        if not file.is_file() or info.st_size > _MAX_ENTRY_BYTES:
            return None
        match = re.fullmatch(_ENTRY, os.fsdecode(file.read_bytes()))
    except OSError:
        return None
    if not match or "\0" in match[0]:
        return None
    commit, branch, root, claude, codex = match.groups()
    named: dict[AgentName, str] = {"claude": storable(claude), "codex": storable(codex)}
    sessions = {host: session for host, session in named.items() if session}
    return QueuedCommit(file, info.st_mtime, id=commit, branch=branch, root=Path(root), sessions=sessions)
