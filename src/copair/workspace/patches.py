"""Keeps a job's patch readable, whatever becomes of the user's history."""

from pathlib import Path

from copair.base import folders, records
from copair.base.process.command import CommandFailed
from copair.git.change import changed_files
from copair.git.store import Store, join_paths, split_paths
from copair.jobs.folder import JobFolder, WorkSoFar
from copair.workspace.workspace import Workspace


def record(store: Store, job: JobFolder, work: WorkSoFar) -> None:
    """Make `work` the job's patch. Pass only a tree that was just read from disk, never one from a replayed step."""
    if work != records.read_optional(job.work_file, WorkSoFar):
        changed_files(store, work.base, work.tree, renames=False)  # copies into the store what the patch needs
        records.write(job.work_file, work)


def restore_objects(workspace: Workspace, tree: str) -> None:
    """Write again, from the workspace that holds `tree`, any of its objects that the user's `git gc` has deleted."""
    store = workspace.store
    if not _lacks_objects(store, tree):
        return
    paths = [path for path in split_paths(store.git("ls-files", "-z")) if not workspace.stays_as_copied(path)]
    present = [path for path in paths if _is_file_or_link(workspace.root / path)]
    # In an empty index nothing is cached, so git writes every blob, and then every tree.
    with store.index_of() as index:
        store.git("update-index", "--add", "-z", "--stdin", stdin=join_paths(present), env=index)
    with store.index_of() as index:
        store.git("update-index", "-z", "--index-info", stdin=store.git("ls-files", "--stage", "-z"), env=index)
        store.git("write-tree", "--missing-ok", env=index)


def _lacks_objects(store: Store, tree: str) -> bool:
    try:
        return bool(store.git("rev-list", "--objects", "--quiet", "--missing=print", tree))
    except CommandFailed:  # the tree itself is gone
        return True


def _is_file_or_link(path: Path) -> bool:
    return (folders.is_file(path) or folders.is_link(path)) and folders.has_no_links(path.parent)
