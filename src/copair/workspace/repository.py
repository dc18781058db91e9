"""The few ways in which copair writes to the user's own repository."""

import os
from pathlib import Path

from copair.base.environment import git_environment
from copair.base.process.command import run
from copair.base.project import Project
from copair.git.store import Store, join_paths

_DURABLY = ("-c", "core.fsync=objects,reference")


def user_git(project: Project, *args: str, stdin: bytes = b"") -> bytes:
    return run(["git", *args], cwd=project.root, env=git_environment(), stdin=stdin)


def hooks_folder(project: Project) -> Path:
    output = user_git(project, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
    return Path(os.fsdecode(output).rstrip("\n"))


def adopt_commit(store: Store, commit: str, parent: str | None) -> None:
    """Give the user's repository the objects of a commit. Nothing refers to them yet."""
    revisions = f"{commit}\n"
    if parent:
        revisions += f"^{parent}\n"
    pack = store.git("pack-objects", "--revs", "--stdout", "-q", stdin=revisions.encode())
    user_git(store.project, *_DURABLY, "unpack-objects", "-q", stdin=pack)


def move_head(project: Project, commit: str, parent: str | None) -> None:
    """Move HEAD to a commit, and fail if it is no longer at `parent`."""
    user_git(project, *_DURABLY, "update-ref", "-m", "commit: approved in copair", "HEAD", commit, parent or "")


def stage_as_in(project: Project, commit: str, paths: list[str]) -> None:
    """Make the user's index match a commit for these paths."""
    options = ["--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"]
    user_git(project, "--literal-pathspecs", "reset", *options, commit, stdin=join_paths(paths))
