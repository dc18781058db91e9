"""Turns the guard on and off for a project."""

from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import SHARED_FOLDER, Project, shared_folder
from copair.hosts.guard import sessions
from copair.hosts.guard.commits import install

_AFTER_COMMITS = "Work is now reviewed after each commit, and no longer when a session stops."
_AT_STOPS = "Work is now reviewed when a session stops, and no longer after each commit."


class Switch(Struct, frozen=True):
    plans: bool
    commits: bool = False
    """Whether commits are reviewed, in place of what a session has changed when it stops."""
    format: int = 1


def current(project: Project) -> Switch | None:
    """Return how the guard is set, or None if it is off."""
    for file in _switch_files(project):
        switch = records.read_optional(file, Switch)
        if switch:
            return switch
    return None


def turn_on(project: Project, wanted: Switch) -> list[str]:
    """Set the guard as wanted, whatever it was. Return what the user must be told."""
    if not project.git_dir:
        raise Refused(f"The guard was not turned on: it needs git, and {project.root} is not in a git repository.")
    project.register()
    before = current(project)
    notices = install.install(project) if wanted.commits else install.uninstall(project)
    if before and before.commits != wanted.commits:
        notices.append(_AFTER_COMMITS if wanted.commits else _AT_STOPS)
    if before and before.plans and not wanted.plans:
        notices.append("Plans are no longer reviewed. To keep that, run the command again with --plans.")
    if not before or before.commits != wanted.commits:
        sessions.forget_all(project)  # there are stale ones too if the switch's files were deleted by hand
        sessions.begin(project, sessions.EARLIER_SESSIONS)
    shared_folder(project.main_root)
    for file in _switch_files(project):
        file.parent.mkdir(exist_ok=True)
        records.write(file, wanted)
    return notices


def turn_off(project: Project) -> list[str]:
    """Remove the switch, the hooks and the records. Return what the user must be told."""
    notices = install.uninstall(project)
    for file in _switch_files(project):
        file.unlink(missing_ok=True)
    sessions.forget_all(project)
    return notices


def _switch_files(project: Project) -> list[Path]:
    """Return the places where an idle hook can look cheaply. The copy in git's folder outlasts `git clean`."""
    files = [project.main_root / SHARED_FOLDER / "guard.json"]
    if project.common_dir:
        files.append(project.common_dir / "copair/guard.json")
    return files
