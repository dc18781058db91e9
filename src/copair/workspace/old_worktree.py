"""Reads the work of a job that 0.1.0 began, from the folder that it kept inside the job's own."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.base import folders
from copair.base.project import Project
from copair.base.text import storable
from copair.git import snapshot
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.workspace import leftovers


class SavedWork(NamedTuple):
    tree: str
    set_aside: list[str]


def find(job: JobFolder) -> Path | None:
    """Return the folder, if the job has one. It has the name that the project had then."""
    return next(filter(Path.is_dir, job.old_worktrees.glob("*")), None)


def save(job: JobFolder, project: Project, generated: Collection[str] = ()) -> SavedWork | None:
    """Snapshot the folder, and set aside what no snapshot holds. Return None if the job has no such folder."""
    root = find(job)
    if not root:
        return None
    store = Store(replace(project, root=root), job.store, job.store / "worktree-index", agent_wrote_here=True)
    store.leaves_out = lambda path, untracked: untracked and path in generated
    files = snapshot.of_files(store)
    outside = [path.rstrip("/") for path in (*snapshot.ignored_paths(store), *(one.file for one in files.left_out))]
    paths = [path for path in outside if path not in generated and not _belongs_to_a_tool(root / path)]
    leftovers.keep_copies(root, paths, job.set_aside)
    return SavedWork(files.tree, [storable(path) for path in paths])


def _belongs_to_a_tool(path: Path) -> bool:
    if not folders.can_read(path) or not path.is_dir():
        return False
    return leftovers.is_tool_output(path.name, [child.name for child in path.iterdir()])
