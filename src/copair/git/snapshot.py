"""The files as they stand, as a git tree."""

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
from copair.base.project import SHARED_FOLDER, is_confined
from copair.base.secrets import is_secret_file
from copair.base.text import decode, is_binary, storable
from copair.git.store import Store, is_under, join_paths, split_paths

MAX_UNTRACKED_BYTES = 100_000_000


class Skipped(Struct, frozen=True):
    file: str
    reason: str
    by_rule: bool = True
    """False if it holds something that should have been read."""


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
    """Everything that `git add --all` would see, but no untracked secret. The user's index is left alone."""
    for _ in range(2):
        with suppress(CommandFailed):  # an editor may replace a file under git's hands
            return _of_files(store, only, even_if_ignored)
    return _of_files(store, only, even_if_ignored)


def of_index(store: Store) -> Snapshot:
    with _scratch_index(store, _index_being_committed(store)) as index:
        if store.git("ls-files", "--unmerged", env=index):
            raise Refused("The index has unresolved conflicts. Resolve them, or review with --uncommitted.")
        return of_tree(store, store.line("write-tree", env=index))


def _index_being_committed(store: Store) -> Path | None:
    """Under `git commit -a` or `git commit PATH`, git names to its hooks another index than the usual one."""
    named = Path(os.environ.get("GIT_INDEX_FILE", "")).resolve()
    return named if named.parent == store.project.git_dir and named.is_file() else None


def of_tree(store: Store, tree: str) -> Snapshot:
    status = _status(store, (), {})
    return Snapshot(tree, [], _readable(store.root, _installed(store.root, status)))


def ignored_paths(store: Store) -> list[str]:
    """A folder that is ignored as a whole stands for all that is in it."""
    return _status(store, (), {}).ignored


def _of_files(store: Store, only: Sequence[str], even_if_ignored: Sequence[str]) -> Snapshot:
    with _scratch_index(store) as index:
        assumed = _stop_assuming_unchanged(store, index)
        status = _status(store, only, index)
        status.untracked += _ignored_files(store, status, even_if_ignored, index)
        installed = _installed(store.root, status)
        loose = _loose_dependencies(store, installed, status.untracked, index)
        untracked = {path for path in status.untracked if not any(is_under(path, folder) for folder in loose)}
        left_out = [Skipped(folder, "installed dependencies") for folder in sorted(loose)]
        present, absent = [], []
        for path in (*status.modified, *sorted(untracked)):
            if path in assumed and path not in even_if_ignored:
                left_out.append(Skipped(path, "marked assume-unchanged"))
            elif not _exists(store.root, path):
                absent.append(path)
            elif skipped := _unfit(store.root, path, tracked=path not in untracked):
                left_out.append(skipped)
            else:
                present.append(path)
        if absent:
            store.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(absent), env=index)
        if present:
            store.git(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=join_paths(present), env=index
            )
        tree = store.line("write-tree", env=index)
    passed = {*installed, *(path.rstrip("/") for path in status.ignored), *(skipped.file for skipped in left_out)}
    left_out += _unseen_by_git(store, only or ["."], passed)
    left_out = [Skipped(storable(skipped.file), skipped.reason, skipped.by_rule) for skipped in left_out]
    return Snapshot(tree, left_out, _readable(store.root, installed))


@contextmanager
def _scratch_index(store: Store, original: Path | None = None) -> Iterator[dict[str, str]]:
    has_own = store.own_index and store.own_index.exists()
    original = original or (store.own_index if has_own else store.project.git_dir and store.project.git_dir / "index")
    # A workspace's index may be on another file system than the store, and a rename cannot cross to it.
    with store.index_of(inside=store.own_index.parent if store.own_index else None) as index:
        if original and original.exists():
            # The copy keeps its time, by which git tells which cached entries it can trust.
            shutil.copy2(original, index["GIT_INDEX_FILE"])
        yield index
        if store.own_index and Path(index["GIT_INDEX_FILE"]).exists():
            Path(index["GIT_INDEX_FILE"]).replace(store.own_index)


def _status(store: Store, only: Sequence[str], index: dict[str, str]) -> _Status:
    # To look inside a submodule, git obeys that repository's configuration, which an agent may have written.
    submodules = "dirty" if store.agent_wrote_here or is_confined() else "none"
    options = ["--untracked-files=all", "--ignored=matching", f"--ignore-submodules={submodules}", "--no-renames"]
    status = _Status([], [], [])
    for entry in split_paths(store.git("status", "--porcelain", "-z", *options, "--", *only, env=index)):
        state, path = entry[1], entry[3:]
        if state == "!" or (state == "?" and path.startswith(f"{SHARED_FOLDER}/")):
            status.ignored.append(path)
        elif state == "?":
            (status.ignored if store.leaves_out(path, True) else status.untracked).append(path)
        elif state != " " and not store.leaves_out(path, False):
            status.modified.append(path)
    return status


def _stop_assuming_unchanged(store: Store, index: dict[str, str]) -> set[str]:
    """The files that the user has marked so, often to keep a local password out of git."""
    marked = [
        os.fsdecode(path) for path in re.findall(rb"(?:^|\0)h ([^\0]+)", store.git("ls-files", "-v", "-z", env=index))
    ]
    if not marked:
        return set()
    store.git("update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=join_paths(marked), env=index)
    marked_by_git = "true" in (store.query("config", "--type=bool", "--get-all", "core.ignoreStat") or "")
    return set() if marked_by_git else set(marked)


def _loose_dependencies(store: Store, installed: list[str], untracked: list[str], index: dict[str, str]) -> set[str]:
    """Those that git does not ignore. Where a virtual environment was made among the sources, only its libraries."""
    loose = set()
    for folder in installed:
        if any(is_under(path, folder) for path in untracked):
            if store.git("ls-files", "--", folder, env=index):
                loose |= {str(path.relative_to(store.root)) for path in (store.root / folder).glob("lib/python*")}
            else:
                loose.add(folder)
    return loose


def _ignored_files(store: Store, status: _Status, named: Sequence[str], index: dict[str, str]) -> list[str]:
    ignored = [path for path in named if any(is_under(path, entry.rstrip("/")) for entry in status.ignored)]
    return split_paths(store.git("ls-files", "--others", "-z", "--", *ignored, env=index)) if ignored else []


def _exists(root: Path, path: str) -> bool:
    """To git, a file is gone when a plain folder has taken its place, or a link that of a folder above it."""
    file = root / path
    if file.is_dir() and not file.is_symlink():
        return (file / ".git").exists()
    return os.path.lexists(file) and file.parent.resolve() == file.parent


def _unfit(root: Path, path: str, tracked: bool) -> Skipped | None:
    file = root / path
    try:
        info = file.lstat()
        if stat.S_ISDIR(info.st_mode):
            return Skipped(path.rstrip("/"), "submodule" if tracked else "nested repository", by_rule=False)
        if not tracked and is_secret_file(path):
            return Skipped(path, "secret")
        if stat.S_ISLNK(info.st_mode):
            return None
        if not stat.S_ISREG(info.st_mode):
            return Skipped(path, "replaced by a pipe, socket or device", by_rule=False)
        with file.open("rb") as opened:
            if not tracked and info.st_size > MAX_UNTRACKED_BYTES:
                binary = is_binary(decode(opened.read(8000)))
                return Skipped(path, "binary" if binary else "too large", by_rule=binary)
    except PermissionError:
        return Skipped(path, "no permission to read it", by_rule=False)
    except FileNotFoundError:
        pass  # git will find it gone as well
    return None


def _unseen_by_git(store: Store, starts: Sequence[str], passed: set[str]) -> list[Skipped]:
    """Git says nothing of pipes, sockets and folders that it cannot open."""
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
            if entry.name == ".git" or path in passed or entry.is_symlink():
                continue
            if entry.is_dir():
                folders.append(entry.path)
            else:
                found[path] = Skipped(path, "pipe, socket or device")
    return list(found.values())


def _installed(root: Path, status: _Status) -> list[str]:
    """Folders that git does not track and that hold dependencies, whether or not they are ignored."""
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


def _readable(root: Path, installed: list[str]) -> list[str]:
    """Of a virtual environment, only the libraries: people export keys in its activate script."""
    folders = [root / path / "lib" if (root / path / "pyvenv.cfg").exists() else root / path for path in installed]
    if active := os.environ.get("VIRTUAL_ENV"):
        folders.append(Path(active).resolve() / "lib")
    return sorted({str(folder) for folder in folders if folder.is_dir() and folder.resolve() == folder})
