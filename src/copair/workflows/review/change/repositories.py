"""Turns a change to submodules and nested repositories into a change to the files in them."""

from collections.abc import Callable

from msgspec.structs import replace

from copair.git import nested
from copair.git.change import ChangedFile, Version, changed_files
from copair.git.snapshot import Skipped, Snapshot
from copair.git.store import SUBMODULE_MODE, Store, is_under
from copair.git.trees import edited_tree
from copair.workflows.review.change.scope import Scope

MAX_NEW_FILES = 500


def with_inner_files(store: Store, scope: Scope, is_excluded: Callable[[str], bool]) -> Scope:
    """Return the scope with each changed repository replaced by its files. One that cannot be read stays as it is."""
    by_rule = {skipped.file for skipped in scope.left_out if skipped.by_rule}

    def is_wanted(path: str) -> bool:
        return concerns(scope, path) and path not in by_rule and not is_excluded(f"{path}/")

    unread = {skipped.file for skipped in scope.left_out if not skipped.by_rule}
    paths = set(filter(is_wanted, unread | {entry.path for entry in scope.entries if _submodules(entry)}))
    if not paths:
        return scope
    files = nested.with_working_files(store, Snapshot(scope.tree, scope.left_out, scope.dependencies), is_wanted)
    scope = replace(scope, left_out=files.left_out, dependencies=files.dependencies)
    scope = _between(store, scope, base=scope.base_tree, tree=files.tree)
    missing: set[str] = set()

    def can_be_opened(entry: ChangedFile) -> bool:
        return bool(_submodules(entry)) and is_wanted(entry.path) and entry.path not in missing

    # Each pass opens one level, since a submodule can hold others.
    while pending := [entry for entry in scope.entries if can_be_opened(entry)]:
        scope, not_found = _open_submodules(store, scope, pending)
        missing |= not_found
    for path in missing:
        scope = _without(scope, path, "submodule whose commit is not here; `git submodule update --init` fetches it")
    for path in sorted(paths):
        scope = _accounted_for(scope, path)
    return scope


def concerns(scope: Scope, path: str) -> bool:
    """Tell whether a file or folder is in the scope, or holds something that is."""
    return scope.includes(path) or any(is_under(wanted, path) for wanted in scope.paths)


def _submodules(entry: ChangedFile) -> list[Version]:
    return [version for version in entry.versions if version.mode == SUBMODULE_MODE]


def _open_submodules(store: Store, scope: Scope, entries: list[ChangedFile]) -> tuple[Scope, set[str]]:
    """Return the scope with these submodules replaced by their files, and the paths of those that lack any."""
    contents: dict[Version, list[Version]] = {}
    missing = set()
    for entry in entries:
        known_paths = sorted({version.path for version in entry.versions})
        found = {version: nested.committed_files(store, version, known_paths) for version in _submodules(entry)}
        if None in found.values():
            missing.add(entry.path)
        else:
            contents |= {version: files or [] for version, files in found.items()}

    def opened(tree: str, versions: list[Version | None]) -> str:
        submodules = [version for version in versions if version and version in contents]
        files = [file for submodule in submodules for file in contents[submodule]]
        return edited_tree(store, tree, add=files, remove=[submodule.path for submodule in submodules])

    base = opened(scope.base_tree, [entry.old for entry in entries])
    tree = opened(scope.tree, [entry.new for entry in entries])
    return _between(store, scope, base=base, tree=tree), missing


def _between(store: Store, scope: Scope, *, base: str, tree: str) -> Scope:
    if (base, tree) == (scope.base_tree, scope.tree):
        return scope
    paths = scope.paths if scope.whole_files else ()
    return replace(scope, base_tree=base, tree=tree, entries=changed_files(store, base, tree, paths))


def _accounted_for(scope: Scope, path: str) -> Scope:
    """Name a repository in which nothing differs, or that is new and so large that it would crowd out the rest."""
    inside = [entry for entry in scope.entries if any(is_under(version.path, path) for version in entry.versions)]
    is_named = any(is_under(wanted, path) for wanted in scope.paths)
    if len(inside) > MAX_NEW_FILES and not is_named and not any(entry.old for entry in inside):
        return _without(scope, path, f"new repository of over {MAX_NEW_FILES} files; name its path to review it")
    if not inside and not any(is_under(skipped.file, path) for skipped in scope.left_out):
        return replace(scope, left_out=[*scope.left_out, Skipped(path, "repository in which no file has changed")])
    return scope


def _without(scope: Scope, path: str, reason: str) -> Scope:
    """Return the scope with a repository named as unread, in place of its files."""
    entries = [entry for entry in scope.entries if not is_under(entry.path, path)]
    left_out = [skipped for skipped in scope.left_out if skipped.file != path]
    return replace(scope, entries=entries, left_out=[*left_out, Skipped(path, reason, by_rule=False)])
