"""Finds a job's checkout and branch again after the user has moved, renamed or removed them."""

import os
import re

from copair.base.project import Project
from copair.git.store import Store


def checkout_of(stored: Project, current: Project) -> Project | None:
    """Return where the worktree `stored` is now, or None if it was removed. `current` is any of the repository's."""
    if not stored.git_dir or not current.common_dir:
        return current
    if stored.git_dir == stored.common_dir:
        return _main_checkout(stored, current)
    git_dir = current.common_dir / "worktrees" / stored.git_dir.name
    if git_dir == current.git_dir:
        return current
    try:
        dot_git = git_dir / os.fsdecode((git_dir / "gitdir").read_bytes().strip())
    except FileNotFoundError:
        return None
    if not dot_git.exists():
        return None
    return Project(dot_git.parent.resolve(), git_dir, current.common_dir)


def is_same_branch(store: Store, *, old: str | None, new: str | None, since: float) -> bool:
    """Tell whether the branch `new` is the one that was called `old` at the time `since`. None is a detached HEAD."""
    if old == new or not old or not new:
        return old == new
    old_exists = has_branch(store, old)
    reflog = ""
    if has_branch(store, new):
        options = ["--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd %gs"]
        reflog = store.line("log", *options, f"refs/heads/{new}", "--")
    if not reflog:  # it has expired, or is switched off
        return not old_exists
    # A branch's reflog goes with it through any number of renames.
    times = re.findall(rf"@{{(\d+)}} Branch: renamed refs/heads/{re.escape(old)} to ", reflog)
    return any(int(time) >= int(since) or not old_exists for time in times)


def has_branch(store: Store, name: str) -> bool:
    return store.query("rev-parse", "--quiet", "--verify", f"refs/heads/{name}") is not None


def _main_checkout(stored: Project, current: Project) -> Project:
    if current.git_dir == current.common_dir:
        return current
    if stored.common_dir == current.common_dir and stored.root.is_dir():
        return stored
    return Project(current.main_root, current.common_dir, current.common_dir)
