"""Records when a slot of a pool was last used, and for which project, so that it can be pruned later."""

import os
from pathlib import Path

from copair.base import records
from copair.base.homes import private_folder
from copair.base.project import Project

_PROJECT_FILE = "project.json"


def note_use(project: Project, lock_file: Path) -> None:
    """Record that a project uses, as of now, the slot that has this lock."""
    lock_file.touch()
    location = project.common_dir or project.root
    if _location(project.cache) != location:
        records.write(private_folder(project.cache) / _PROJECT_FILE, location)


def project_is_gone(cache: Path) -> bool:
    """Tell whether the project to which a cache folder belongs is known to have been deleted or moved."""
    location = _location(cache)
    return location is not None and not os.path.lexists(location)


def _location(cache: Path) -> Path | None:
    return records.read_if_intact(cache / _PROJECT_FILE, Path)
