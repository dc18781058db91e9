"""Finds a job's checkout again after the user has moved or removed it."""

import os

from copair.base.project import Project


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


def _main_checkout(stored: Project, current: Project) -> Project:
    if current.git_dir == current.common_dir:
        return current
    if stored.common_dir == current.common_dir and stored.root.is_dir():
        return stored
    return Project(current.main_root, current.common_dir, current.common_dir)
