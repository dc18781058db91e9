"""Compares two trees, file by file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from copair.base.secrets import is_secret_file, is_secret_source
from copair.base.text import storable
from copair.git.store import SUBMODULE_MODE, Store, join_paths, split_paths

_FOLDER_MODE = "040000"
_ABSENT_MODE = "000000"
_RENAME_LIMIT = 2000


class Version(NamedTuple):
    """A file as one tree has it."""

    path: str
    mode: str
    object_id: str


class ChangedFile(NamedTuple):
    """A changed file. An added one has no `old`, and a deleted one no `new`."""

    old: Version | None
    new: Version | None

    @property
    def versions(self) -> list[Version]:
        return [version for version in self if version]

    @property
    def path(self) -> str:
        return self.versions[-1].path


def changed_files(
    store: Store, base: str, tree: str, paths: Sequence[str] = (), renames: bool = True
) -> list[ChangedFile]:
    """Return the files that differ between two trees.

    The objects that they refer to are copied into the store, so that they outlast a `git gc`.
    """
    if renames and store.is_partial_clone:
        changed_files(store, base, tree, paths, renames=False)  # fetches them all, before git looks at some for renames
    entries = _differences(store, base, tree, paths, renames=renames)
    if entries:
        versions = [version for entry in entries for version in entry.versions if version.mode != SUBMODULE_MODE]
        roots = store.line("rev-parse", f"{base}^{{tree}}", f"{tree}^{{tree}}").split()
        store.keep({base, tree, *roots, *(version.object_id for version in versions)})
    return _without_folders(entries)


def changed_files_in_store(store: Store, base: str, tree: str) -> list[ChangedFile]:
    """Return what `changed_files` does, for a change whose objects the store has already."""
    return _without_folders(_differences(store, base, tree, paths=(), renames=True))


def _differences(store: Store, base: str, tree: str, paths: Sequence[str], *, renames: bool) -> list[ChangedFile]:
    options = ["-r", "-t", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"]
    if renames:
        options += ["--find-renames", f"-l{_RENAME_LIMIT}"]
    else:
        options.append("--no-renames")
    output = store.git("diff-tree", *options, base, tree, "--", *paths)
    return list(_parse_entries(split_paths(output)))


def _without_folders(entries: list[ChangedFile]) -> list[ChangedFile]:
    return [entry for entry in entries if all(version.mode != _FOLDER_MODE for version in entry.versions)]


def changed_paths(store: Store, base: str, tree: str) -> list[str]:
    """Return the paths that differ between two trees, with both names of a renamed file."""
    return sorted({storable(version.path) for entry in changed_files(store, base, tree) for version in entry.versions})


def renamed_secrets(entries: list[ChangedFile]) -> list[str]:
    """Return the current paths of the changed files that had a secret name. A rename leaves a file secret."""
    both = [(entry.old.path, entry.new.path) for entry in entries if entry.old and entry.new]
    return [new for old, new in both if is_secret_file(old, tracked=is_secret_source(new))]


def line_counts(store: Store, base: str, tree: str) -> tuple[int, int]:
    """Return how many lines were added, and how many removed."""
    rows = re.findall(rb"(?m)^(\d+)\t(\d+)\t", store.git("diff-tree", "-r", "--numstat", "--find-renames", base, tree))
    return sum(int(added) for added, _ in rows), sum(int(removed) for _, removed in rows)


def patch(store: Store, base: str, tree: str, binary: bool = True) -> bytes:
    """Return the diff between two trees. With `binary`, it holds binary files too, as `git apply` needs."""
    patch_option = "--binary" if binary else "--patch"
    return store.git("diff-tree", patch_option, "--find-renames", "--no-ext-diff", base, tree)


def modified_on_disk(store: Store, tree: str, paths: set[str]) -> list[str]:
    """Return those of `paths` whose files on disk differ from `tree`."""
    listing = (entry.split("\t", 1) for entry in split_paths(store.git("ls-tree", "-r", "-z", tree)))
    wanted = join_paths(f"{details}\t{path}" for details, path in listing if path in paths)
    with store.index_of() as index:
        store.git("update-index", "-z", "--index-info", stdin=wanted, env=index)
        return split_paths(store.git("ls-files", "--modified", "-z", env=index))


def attributes(
    store: Store, paths: Sequence[str], names: Sequence[str], tree: str | None = None
) -> dict[str, dict[str, str]]:
    """Return these git attributes of each path, as `tree` sets them or, without one, as the files on disk do."""
    command = ["check-attr", "-z", "--stdin"]
    if tree:
        with store.index_of(tree) as index:
            output = store.git(*command, "--cached", *names, stdin=join_paths(paths), env=index)
    else:
        output = store.git(*command, *names, stdin=join_paths(paths))
    fields = iter(split_paths(output))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields, fields, fields, strict=True):
        found.setdefault(path, {})[name] = value
    return found


def _parse_entries(fields: list[str]) -> Iterator[ChangedFile]:
    """Parse the fields that `git diff-tree --raw -z` prints."""
    remaining = iter(fields)
    for header in remaining:
        old_mode, new_mode, old_id, new_id, status = header.lstrip(":").split()
        old_path = next(remaining)
        new_path = old_path
        if status.startswith("R"):
            new_path = next(remaining)
        yield ChangedFile(old=_version(old_path, old_mode, old_id), new=_version(new_path, new_mode, new_id))


def _version(path: str, mode: str, object_id: str) -> Version | None:
    if mode == _ABSENT_MODE:
        return None
    return Version(path, mode, object_id)
