"""Reads a submodule or a nested repository, without ever running a program that its configuration names.

Its files and objects are read through a temporary git folder of our own, which has a copy of its index.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from copair.base.environment import git_environment
from copair.base.errors import Refused
from copair.base.process.command import CommandFailed, run
from copair.base.project import Project, repository_at
from copair.git.settings import parse_settings, quoted
from copair.git.store import Store, init_bare

# The only settings that are taken over. They say how its files are stored on disk, and which are ignored.
_HARMLESS_SETTINGS = r"^core\.(autocrlf|eol|excludesfile|filemode|ignorecase|precomposeunicode|symlinks)$"


def repository_in(store: Store, path: str) -> Project:
    """Return the repository that is checked out at `path`. Refuse if there is none."""
    root = store.root / path
    if os.path.lexists(root / ".git") and (repository := repository_at(root)).root == root:
        return repository
    raise Refused(f"No repository is checked out at {root}.")


def borrow(store: Store, git_dir: Path) -> None:
    """Let `store` read the objects of another repository."""
    line = bytes(git_dir / "objects") + b"\n"
    with (store.folder / "objects/info/alternates").open("a+b") as alternates:
        alternates.seek(0)
        if line not in alternates.readlines():
            alternates.write(line)


@contextmanager
def unconfigured(store: Store, root: Path) -> Iterator[Store]:
    """Yield a store for the files in `root` that shares the objects of `store`, and has no repository's settings."""
    with tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        folder = Path(scratch)
        (folder / "objects").symlink_to(store.folder / "objects")
        object_format = "sha256" if len(store.empty_tree) == 64 else "sha1"
        init_bare(folder, f"--object-format={object_format}")
        yield Store(Project(root), folder, own_index=folder / "index")


@contextmanager
def inner_store(store: Store, path: str) -> Iterator[Store]:
    """Yield a store that stands in for the repository at `path`. New objects go to `store`."""
    repository = repository_in(store, path)
    assert repository.git_dir
    assert repository.common_dir
    borrow(store, repository.common_dir)
    with unconfigured(store, repository.root) as inner:
        (inner.folder / "info").mkdir()
        for file in (repository.git_dir / "index", *repository.git_dir.glob("sharedindex.*")):
            _copy_if_present(file, inner.folder)
        for name in ("exclude", "attributes"):
            _copy_if_present(repository.common_dir / "info" / name, inner.folder / "info")
        if head := _look_up(repository, "rev-parse", "--quiet", "--verify", "HEAD"):
            (inner.folder / "HEAD").write_bytes(head)
        settings = _look_up(repository, "config", "--null", "--get-regexp", _HARMLESS_SETTINGS)
        with (inner.folder / "config").open("ab") as config:
            for key, value in parse_settings(os.fsdecode(settings)):
                config.write(os.fsencode(f"[core]\n{key.removeprefix('core.')} = {quoted(value)}\n"))
        yield inner


def _copy_if_present(file: Path, folder: Path) -> None:
    if file.is_file():
        shutil.copy2(file, folder)


def _look_up(repository: Project, *args: str) -> bytes:
    """Run a git command that reads only references or settings. Exit code 1 means that there is none."""
    try:
        return run(["git", *args], cwd=repository.root, env=git_environment())
    except CommandFailed as error:
        if error.status != 1:
            raise
        return b""
