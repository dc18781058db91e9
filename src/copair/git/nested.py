"""Gets the files of submodules and nested repositories, to put in a tree in their place."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from copair.base.errors import Failure, Refused
from copair.base.text import storable
from copair.git import snapshot
from copair.git.change import Version, attributes
from copair.git.checkouts import dirty_submodules
from copair.git.inner_store import borrow, inner_store, repository_in, unconfigured
from copair.git.snapshot import Skipped, Snapshot
from copair.git.store import Store, split_paths
from copair.git.trees import edited_tree, files_in


def with_working_files(store: Store, files: Snapshot, is_wanted: Callable[[str], bool] = lambda path: True) -> Snapshot:
    """Return a snapshot with the files of each repository that it left out. One that cannot be read stays out.

    The tree is for reading only: applied or committed, it would turn a submodule into a folder.
    """
    opened: dict[str, Snapshot] = {}
    for skipped in files.left_out:
        if not skipped.by_rule and is_wanted(skipped.file):
            with suppress(Failure, OSError):
                opened[skipped.file] = _working_files(store, skipped.file)
    added: list[Version] = []
    left_out = [skipped for skipped in files.left_out if skipped.file not in opened]
    dependencies = set(files.dependencies)
    for path, inner in opened.items():
        added += files_in(store, inner.tree, path)
        left_out += [Skipped(f"{path}/{skipped.file}", skipped.reason, skipped.by_rule) for skipped in inner.left_out]
        dependencies.update(inner.dependencies)
    tree = edited_tree(store, files.tree, add=added, remove=opened)
    return replace(files, tree=tree, left_out=left_out, dependencies=sorted(dependencies))


def committed_files(store: Store, submodule: Version, known_paths: Sequence[str]) -> list[Version] | None:
    """Return the files of the commit that a submodule points to, or None if any of them is not on this machine."""
    for path in known_paths:
        # git keeps the objects of a submodule that was removed or is not checked out.
        git_dirs = [folder / "modules" / path for folder in (store.project.git_dir, store.project.common_dir) if folder]
        with suppress(Refused):
            if checked_out := repository_in(store, path).common_dir:
                git_dirs.append(checked_out)
        for git_dir in git_dirs:
            if (git_dir / "objects").is_dir():
                borrow(store, git_dir)
    # Asked in the project itself, a partial clone would try to fetch what is missing.
    with suppress(Failure), unconfigured(store, store.root) as offline:
        offline.git("rev-list", "--objects", "--quiet", f"{submodule.object_id}^{{tree}}", "--")
        return files_in(offline, submodule.object_id, submodule.path)
    return None


def _working_files(store: Store, path: str) -> Snapshot:
    with inner_store(store, path) as inner:
        filtered = _filtered_changes(inner)
        inner.leaves_out = lambda path, untracked: path in filtered
        dirty = dirty_submodules(inner, inner.git("ls-files", "-v", "--stage", "-z"))
        files = snapshot.of_files(inner)
        left_out = {storable(name): Skipped(storable(name), "submodule", by_rule=False) for name in dirty}
        for name in map(storable, filtered):
            left_out[name] = Skipped(name, "needs a filter of its own repository", by_rule=False)
        left_out |= {skipped.file: skipped for skipped in files.left_out}
        return with_working_files(inner, replace(files, left_out=list(left_out.values())))


def _filtered_changes(inner: Store) -> set[str]:
    """Return the changed files that git would store through a filter. It may be what encrypts them."""
    changed = split_paths(inner.git("ls-files", "-z", "--modified", "--others", "--exclude-standard"))
    found = attributes(inner, changed, ["filter"])
    return {path for path, values in found.items() if values["filter"] not in ("unspecified", "unset", "lfs")}
