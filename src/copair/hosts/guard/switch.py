"""Turns the guard on and off for a project."""

from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import SHARED_FOLDER, Project, shared_folder
from copair.hosts.guard import sessions


class Switch(Struct, frozen=True):
    plans: bool
    format: int = 1


def current(project: Project) -> Switch | None:
    """Return how the guard is set, or None if it is off."""
    for file in _switch_files(project):
        switch = records.read_optional(file, Switch)
        if switch:
            return switch
    return None


def turn_on(project: Project, plans: bool) -> None:
    if not project.git_dir:
        raise Refused(f"The guard was not turned on: it needs git, and {project.root} is not in a git repository.")
    project.register()
    if not current(project):
        sessions.forget_all(project)  # they are stale if the switch's files were deleted by hand
        sessions.begin(project, sessions.EARLIER_SESSIONS)
    shared_folder(project.main_root)
    for file in _switch_files(project):
        file.parent.mkdir(exist_ok=True)
        records.write(file, Switch(plans))


def turn_off(project: Project) -> None:
    for file in _switch_files(project):
        file.unlink(missing_ok=True)
    sessions.forget_all(project)


def _switch_files(project: Project) -> list[Path]:
    """Return the places where an idle hook can look cheaply. The copy in git's folder outlasts `git clean`."""
    files = [project.main_root / SHARED_FOLDER / "guard.json"]
    if project.common_dir:
        files.append(project.common_dir / "copair/guard.json")
    return files
