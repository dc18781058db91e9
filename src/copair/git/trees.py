"""Derives one tree from another, in the store alone."""

from collections.abc import Iterable, Sequence

from copair.git.change import Version
from copair.git.store import Store, join_paths, split_paths


def files_in(store: Store, tree: str, folder: str) -> list[Version]:
    """Return the files of `tree`, with the paths that they would have in `folder`."""
    files = []
    for entry in split_paths(store.git("ls-tree", "-r", "-z", "--full-tree", tree)):
        details, _, path = entry.partition("\t")
        mode, _, object_id = details.split()
        files.append(Version(f"{folder}/{path}", mode, object_id))
    return files


def edited_tree(store: Store, tree: str, *, add: Sequence[Version], remove: Iterable[str] = ()) -> str:
    """Return `tree` without the files and submodules at `remove`, and with those in `add`."""
    rows = [f"0 {'0' * len(tree)}\t{path}" for path in remove]
    rows += [f"{version.mode} {version.object_id}\t{version.path}" for version in add]
    if not rows:
        return tree
    with store.index_of(tree) as index:
        store.git("update-index", "-z", "--index-info", stdin=join_paths(rows), env=index)
        return store.line("write-tree", "--missing-ok", env=index)
