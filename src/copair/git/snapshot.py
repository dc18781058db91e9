"""Records the working files or the index as a git tree, without changing the user's repository."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from copair.base.errors import Refused
from copair.base.process.command import CommandFailed
from copair.base.project import SHARED_FOLDER
from copair.base.secrets import is_secret_file
from copair.base.text import SAMPLE_BYTES, decode, is_binary, storable
from copair.git.inner_store import dirty_submodules
from copair.git.store import Store, is_under, join_paths, split_paths

MAX_UNTRACKED_BYTES = 100_000_000
_RETRIES = 2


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


class _Status(Struct):
    modified: list[str]
    untracked: list[str]
    ignored: list[str]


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
    installed = _dependency_folders(store.root, status)
    return Snapshot(tree, left_out=[], dependencies=_readable_dependencies(store.root, installed))


def ignored_paths(store: Store) -> list[str]:
    """Return the ignored paths. A folder that is ignored as a whole stands for all that is in it."""
    return _status(store, only=(), index={}).ignored


def _snapshot_files(store: Store, only: Sequence[str], even_if_ignored: Sequence[str]) -> Snapshot:
    with _scratch_index(store) as index:
        listing = store.git("ls-files", "-v", "--stage", "-z", env=index)
        assumed_unchanged = _stop_assuming_unchanged(store, listing, index)
        status = _status(store, only, index)
        if not store.agent_wrote_here:
            status.modified += [path for path in dirty_submodules(store, listing) if path not in status.modified]
        status.untracked += _ignored_files(store, status, even_if_ignored, index)
        installed = _dependency_folders(store.root, status)
        unignored = _unignored_dependencies(store, installed, status.untracked, index)
        untracked = {path for path in status.untracked if not any(is_under(path, folder) for folder in unignored)}
        left_out = [Skipped(folder, "installed dependencies") for folder in sorted(unignored)]
        present, absent = [], []
        for path in (*status.modified, *sorted(untracked)):
            if path in assumed_unchanged and path not in even_if_ignored:
                left_out.append(Skipped(path, "marked assume-unchanged"))
            elif not _exists_for_git(store.root, path):
                absent.append(path)
            elif skipped := _reason_to_skip(store.root, path, tracked=path not in untracked):
                left_out.append(skipped)
            else:
                present.append(path)
        tree = _write_tree(store, index, present=present, absent=absent)
    handled = {*installed, *(path.rstrip("/") for path in status.ignored), *(skipped.file for skipped in left_out)}
    left_out += _unseen_by_git(store, only or ["."], handled)
    left_out = [Skipped(storable(skipped.file), skipped.reason, skipped.by_rule) for skipped in left_out]
    return Snapshot(tree, left_out, _readable_dependencies(store.root, installed))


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
    status = _Status(modified=[], untracked=[], ignored=[])
    for entry in split_paths(store.git("status", "--porcelain", "-z", *options, "--", *only, env=index)):
        state, path = entry[1], entry[3:]
        is_untracked = state == "?"
        if state == "!":
            status.ignored.append(path)
        elif is_untracked:
            if path.startswith(f"{SHARED_FOLDER}/") or store.leaves_out(path, is_untracked):
                status.ignored.append(path)
            else:
                status.untracked.append(path)
        elif state != " " and not store.leaves_out(path, is_untracked):
            status.modified.append(path)
    return status


def _stop_assuming_unchanged(store: Store, listing: bytes, index: dict[str, str]) -> set[str]:
    """Clear the assume-unchanged marks in the index, and return the paths that the user had marked.

    People often mark a file to keep a local password out of git.
    """
    marked = [os.fsdecode(path) for path in re.findall(rb"(?:^|\0)h [^\t]+\t([^\0]+)", listing)]
    if not marked:
        return set()
    store.git("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=join_paths(marked), env=index)
    marked_by_git = "true" in (store.query("config", "--type=bool", "--get-all", "core.ignoreStat") or "")
    if marked_by_git:
        return set()
    return set(marked)


def _unignored_dependencies(
    store: Store, installed: list[str], untracked: list[str], index: dict[str, str]
) -> set[str]:
    """Return the dependency folders that git does not ignore.

    Of a virtual environment that was created among tracked files, only the libraries count.
    """
    unignored = set()
    for folder in installed:
        if any(is_under(path, folder) for path in untracked):
            if store.git("ls-files", "--", folder, env=index):
                unignored |= {str(path.relative_to(store.root)) for path in (store.root / folder).glob("lib/python*")}
            else:
                unignored.add(folder)
    return unignored


def _ignored_files(store: Store, status: _Status, named: Sequence[str], index: dict[str, str]) -> list[str]:
    """Return the ignored files at or below the `named` paths."""
    ignored = [path for path in named if any(is_under(path, entry.rstrip("/")) for entry in status.ignored)]
    if not ignored:
        return []
    return split_paths(store.git("ls-files", "--others", "-z", "--", *ignored, env=index))


def _exists_for_git(root: Path, path: str) -> bool:
    """Tell whether git would find a file at `path`.

    To git, a file is gone once a plain folder has replaced it, or a link has replaced a folder above it.
    """
    file = root / path
    if file.is_dir() and not file.is_symlink():
        return (file / ".git").exists()
    return os.path.lexists(file) and file.parent.resolve() == file.parent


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
        if not stat.S_ISREG(info.st_mode):
            return Skipped(path, "replaced by a pipe, socket or device", by_rule=False)
        with file.open("rb") as opened:
            if not tracked and info.st_size > MAX_UNTRACKED_BYTES:
                return _skip_large_file(path, opened.read(SAMPLE_BYTES))
    except PermissionError:
        return Skipped(path, "no permission to read it", by_rule=False)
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
    folders = [str(store.root / start) for start in starts if (store.root / start).is_dir()]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as entries:
                others = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
        except PermissionError:
            found[folder[prefix:]] = Skipped(folder[prefix:], "no permission to read it", by_rule=False)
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


def _dependency_folders(root: Path, status: _Status) -> list[str]:
    """Return the untracked folders that hold dependencies, whether or not they are ignored."""
    folders = set()
    for entry in (*status.ignored, *status.untracked):
        above, found, _ = f"/{entry}/".partition("/node_modules/")
        if found:
            folders.add(f"{above}/node_modules"[1:])
        elif entry.endswith("/pyvenv.cfg"):
            folders.add(entry.rpartition("/")[0])
    for entry in status.ignored:
        if entry.endswith("/") and ((root / entry / "pyvenv.cfg").exists() or Path(entry).name == "vendor"):
            folders.add(entry.rstrip("/"))
    return sorted(folders)


def _readable_dependencies(root: Path, installed: list[str]) -> list[str]:
    """Return the dependency folders that an agent may read.

    Of a virtual environment, that is only the libraries: people export keys in its activate script.
    """
    folders = []
    for path in installed:
        folder = root / path
        if (folder / "pyvenv.cfg").exists():
            folder /= "lib"
        folders.append(folder)
    if active := os.environ.get("VIRTUAL_ENV"):
        folders.append(Path(active).resolve() / "lib")
    return sorted({str(folder) for folder in folders if folder.is_dir() and folder.resolve() == folder})
