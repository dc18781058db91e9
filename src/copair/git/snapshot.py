"""Records the working files or the index as a git tree, without changing the user's repository."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from copair.base.errors import Refused
from copair.base.folders import exists, is_dir
from copair.base.process.command import CommandFailed
from copair.base.project import SHARED_FOLDER
from copair.base.secrets import is_secret_file
from copair.base.text import SAMPLE_BYTES, decode, is_binary, storable
from copair.git import checkouts, dependencies, letter_case, marks
from copair.git.store import Store, is_under, join_paths, split_paths

MAX_UNTRACKED_BYTES = 100_000_000
INSTALLED = "installed dependencies"
UNREADABLE = "no permission to read it"
OWN_WORKTREE = "another worktree of this repository"
_RETRIES = 2
_UNMERGED_STATES = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")


class Skipped(Struct, frozen=True):
    """A file or folder that was left out, and why."""

    file: str
    reason: str
    by_rule: bool = True
    """False if the file holds something that should have been read."""


class Snapshot(Struct, frozen=True):
    tree: str
    left_out: list[Skipped]
    dependencies: list[str]
    """The folders in which the project's dependencies are installed."""
    staged: list[str] = []
    unstaged: list[str] = []
    """With `staged`, the paths that `git status` shows and that were not left out."""


class _Status(Struct):
    staged: list[str] = []
    modified: list[str] = []
    unmerged: list[str] = []
    untracked: list[str] = []
    ignored: list[str] = []
    left_out: list[Skipped] = []


def of_files(store: Store, only: Sequence[str] = (), even_if_ignored: Sequence[str] = ()) -> Snapshot:
    """Snapshot everything that `git add --all` would see, except untracked secrets. The user's index is left alone."""
    for _ in range(_RETRIES):
        with suppress(CommandFailed):  # an editor may replace a file while git reads it
            return _snapshot_files(store, only, even_if_ignored)
    return _snapshot_files(store, only, even_if_ignored)


def of_index(store: Store) -> Snapshot:
    """Snapshot what the next commit would hold."""
    with _scratch_index(store, _index_being_committed(store)) as index:
        if store.git("ls-files", "--unmerged", env=index):
            raise Refused("The index has unresolved conflicts. Resolve them, or review with --uncommitted.")
        return of_tree(store, store.line("write-tree", env=index))


def _index_being_committed(store: Store) -> Path | None:
    """Return the temporary index that `git commit -a` or `git commit PATH` passes to its hooks, if any."""
    named = Path(os.environ.get("GIT_INDEX_FILE", "")).resolve()
    if named.parent == store.project.git_dir and named.is_file():
        return named
    return None


def of_tree(store: Store, tree: str) -> Snapshot:
    """Return an existing tree as a snapshot, with the dependencies that are installed now."""
    status = _status(store, only=(), index={})
    installed = dependencies.installed_folders(store.root, status.ignored, status.untracked)
    return Snapshot(tree, left_out=[], dependencies=dependencies.readable_folders(store.root, installed))


def ignored_paths(store: Store) -> list[str]:
    """Return the ignored paths. A folder that is ignored as a whole stands for all that is in it."""
    return _status(store, only=(), index={}).ignored


def _snapshot_files(store: Store, only: Sequence[str], even_if_ignored: Sequence[str]) -> Snapshot:
    with _scratch_index(store) as index:
        listing = store.git("ls-files", "-v", "--stage", "-z", env=index)
        marked = marks.clear(store, index, listing)
        status = _status(store, only, index)
        status.modified += [path for path in checkouts.dirty_submodules(store, listing) if path not in status.modified]
        status.untracked += _ignored_files(store, status, even_if_ignored, index)
        _leave_out_worktrees(store, status)
        old_names = _add_case_changes(store, status, index)
        installed = dependencies.installed_folders(store.root, status.ignored, status.untracked)
        unignored = dependencies.among(store, status.untracked, installed, index)
        untracked = set(status.untracked).difference(unignored)
        left_out = status.left_out
        left_out += [Skipped(path, INSTALLED) for path in sorted(set(unignored.values()))]
        present, absent = [], []
        for path in (*status.modified, *sorted(untracked)):
            if path in marked and path not in even_if_ignored:
                left_out.append(Skipped(path, f"marked {marked[path]}"))
            elif path in old_names or not _exists_for_git(store.root, path):
                absent.append(path)
            elif skipped := _reason_to_skip(store.root, path, tracked=path not in untracked):
                left_out.append(skipped)
            else:
                present.append(path)
        if unresolved := set(status.unmerged).difference(present, absent):  # no tree can hold a conflict
            store.git("reset", "--quiet", "--", *unresolved, env=index)
        tree = _write_tree(store, index, present=present, absent=absent)
        if store.own_index:
            marks.restore(store, index, {path: marked[path] for path in marked.keys() - absent})
    handled = {*(path.rstrip("/") for path in status.ignored), *(skipped.file for skipped in left_out)}
    left_out += _unseen_by_git(store, only or ["."], handled)
    return Snapshot(
        tree,
        left_out=[Skipped(storable(skipped.file), skipped.reason, skipped.by_rule) for skipped in left_out],
        dependencies=dependencies.readable_folders(store.root, installed),
        staged=[storable(path) for path in status.staged if path not in handled],
        unstaged=[storable(path) for path in (*present, *absent)],
    )


def _write_tree(store: Store, index: dict[str, str], *, present: list[str], absent: list[str]) -> str:
    """Stage the files that are present and the deletion of those that are absent, and return the resulting tree."""
    if absent:
        store.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(absent), env=index)
    if present:
        options = ["--add", "--remove", "--replace", "-z", "--stdin"]
        store.git("update-index", *options, stdin=join_paths(present), env=index)
    return store.line("write-tree", env=index)


def _usual_index(store: Store) -> Path | None:
    if store.own_index and store.own_index.exists():
        return store.own_index
    if store.project.git_dir:
        return store.project.git_dir / "index"
    return None


@contextmanager
def _scratch_index(store: Store, original: Path | None = None) -> Iterator[dict[str, str]]:
    """Yield the variables that give git a copy of the index. The copy then replaces the store's own, if it has one."""
    original = original or _usual_index(store)
    # A workspace's index may be on another file system than the store, and a rename cannot cross to it.
    parent = store.own_index.parent if store.own_index else None
    with store.index_of(inside=parent) as index:
        if original and original.exists():
            # The copy keeps its time, by which git tells which cached entries it can trust.
            shutil.copy2(original, index["GIT_INDEX_FILE"])
        yield index
        if store.own_index and Path(index["GIT_INDEX_FILE"]).exists():
            Path(index["GIT_INDEX_FILE"]).replace(store.own_index)


def _status(store: Store, only: Sequence[str], index: dict[str, str]) -> _Status:
    # To look inside a submodule, git would run the filters that its configuration names.
    options = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty", "--no-renames"]
    status = _Status()
    for entry in split_paths(store.git("status", "--porcelain", "-z", *options, "--", *only, env=index)):
        state, path = entry[:2], entry[3:]
        is_untracked = state == "??"
        if state in _UNMERGED_STATES:
            status.unmerged.append(path)
        elif state[0] not in " ?!":
            status.staged.append(path)
        if state == "!!":
            status.ignored.append(path)
        elif is_untracked:
            if path.startswith(f"{SHARED_FOLDER}/"):
                status.ignored.append(path)
                status.left_out.append(Skipped(path, "copair's own file"))
            elif store.leaves_out(path, is_untracked):
                status.ignored.append(path)
            else:
                status.untracked.append(path)
        elif state[1] != " " and not store.leaves_out(path, is_untracked):
            status.modified.append(path)
    return status


def _leave_out_worktrees(store: Store, status: _Status) -> None:
    """Move the repository's own worktrees from a status's changes to what it leaves out."""
    for folder in checkouts.own_worktrees(store.project):
        untracked = [path for path in status.untracked if not is_under(path, folder)]
        modified = [path for path in status.modified if path != folder]
        if (untracked, modified) != (status.untracked, status.modified):
            status.untracked, status.modified = untracked, modified
            status.left_out.append(Skipped(folder, OWN_WORKTREE))


def _add_case_changes(store: Store, status: _Status, index: dict[str, str]) -> set[str]:
    """Add to a status the renames that change only case, and return their old paths, which may still seem to exist."""
    if not store.sees_case_changes or not letter_case.is_ignored(store):
        return set()
    renamed = letter_case.renamed(store.root, split_paths(store.git("ls-files", "-z", env=index)))
    renamed = {old: new for old, new in renamed.items() if not store.leaves_out(old, False)}
    status.modified = list(dict.fromkeys([*status.modified, *renamed]))
    status.untracked += renamed.values()
    return set(renamed)


def _ignored_files(store: Store, status: _Status, named: Sequence[str], index: dict[str, str]) -> list[str]:
    """Return the ignored files at or below the `named` paths."""
    ignored = [path for path in named if any(is_under(path, entry.rstrip("/")) for entry in status.ignored)]
    if not ignored:
        return []
    return split_paths(store.git("ls-files", "--others", "-z", "--", *ignored, env=index))


def _exists_for_git(root: Path, path: str) -> bool:
    """Tell whether git would find a file at `path`.

    To git, a file is gone once a plain folder or a pipe has replaced it, or a link has replaced a folder above it.
    """
    file = root / path
    try:
        mode = file.lstat().st_mode
    except PermissionError:
        return True  # so that it is named as unreadable, and not taken for deleted
    except OSError:
        return False
    if stat.S_ISDIR(mode):
        return exists(file / ".git")
    return (stat.S_ISREG(mode) or stat.S_ISLNK(mode)) and file.parent.resolve() == file.parent


def _reason_to_skip(root: Path, path: str, tracked: bool) -> Skipped | None:
    """Return why a file cannot go into a snapshot, or None if it can."""
    file = root / path
    try:
        info = file.lstat()
        if stat.S_ISDIR(info.st_mode):
            kind = "submodule" if tracked else "nested repository"
            return Skipped(path.rstrip("/"), kind, by_rule=False)
        if not tracked and is_secret_file(path):
            return Skipped(path, "secret")
        if stat.S_ISLNK(info.st_mode):
            return None
        if not stat.S_ISREG(info.st_mode):  # it has only just become one, and opening a pipe would block
            return Skipped(path, "pipe, socket or device")
        with file.open("rb") as opened:
            if not tracked and info.st_size > MAX_UNTRACKED_BYTES:
                return _skip_large_file(path, opened.read(SAMPLE_BYTES))
    except PermissionError:
        return Skipped(path, UNREADABLE, by_rule=False)
    except FileNotFoundError:
        pass  # git will find it gone as well
    return None


def _skip_large_file(path: str, sample: bytes) -> Skipped:
    if is_binary(decode(sample)):
        return Skipped(path, "binary")
    return Skipped(path, "too large", by_rule=False)


def _unseen_by_git(store: Store, starts: Sequence[str], handled: set[str]) -> list[Skipped]:
    """Find the pipes, sockets and unreadable folders below `starts`, which `git status` (2.39) does not list."""
    found = {}
    prefix = len(str(store.root).rstrip("/")) + 1
    folders = [str(store.root / start) for start in starts if is_dir(store.root / start)]
    while folders:
        folder = folders.pop()
        try:
            os.lstat(f"{folder}/.")  # fails in a folder that can be listed but not entered
            with os.scandir(folder) as entries:
                others = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
        except PermissionError:
            found[folder[prefix:]] = Skipped(folder[prefix:], UNREADABLE, by_rule=False)
            continue
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in others:
            path = entry.path[prefix:]
            if entry.name == ".git" or path in handled or entry.is_symlink():
                continue
            if entry.is_dir():
                folders.append(entry.path)
            else:
                found[path] = Skipped(path, "pipe, socket or device")
    return list(found.values())
