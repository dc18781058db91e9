"""The other checkouts inside a project: its own worktrees, its submodules and nested repositories."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.base.errors import Failure
from copair.base.project import Project, repository_at
from copair.git.store import SUBMODULE_MODE, Store, split_paths


class CheckoutStatus(NamedTuple):
    head: str | None
    uncommitted: list[str]
    """The paths that differ from its last commit, from the top of the project."""


def own_worktrees(project: Project) -> list[str]:
    """Return the folders inside the project that are linked worktrees of its own repository."""
    if not project.common_dir:
        return []
    found = []
    for pointer in project.common_dir.glob("worktrees/*/gitdir"):
        parts = Path(_first_line(pointer)).parent.parts
        # Once the project has been moved or copied, only the end of the recorded path is still true.
        for start in range(len(parts)):
            folder = Path(*parts[start:])
            is_inside = not folder.is_absolute() and ".." not in folder.parts
            if is_inside and _first_line(project.root / folder / ".git").endswith(f"/worktrees/{pointer.parent.name}"):
                found.append(str(folder))
    return sorted(found)


def submodules_in(listing: bytes) -> list[str]:
    """Return the submodules in the output of `ls-files -v --stage -z`."""
    paths = re.findall(rb"\0. %b [^\t]+\t([^\0]+)" % SUBMODULE_MODE.encode(), b"\0" + listing)
    return list(dict.fromkeys(map(os.fsdecode, paths)))


def dirty_submodules(store: Store, listing: bytes) -> list[str]:
    """Return the submodules that hold uncommitted work, of those in the output of `ls-files -v --stage -z`."""
    return [path for path in submodules_in(listing) if status_of(store, path).uncommitted]


def status_of(store: Store, path: str) -> CheckoutStatus:
    """Return the state of a submodule or nested repository, without running a program that it configures.

    One that git cannot read counts as changed.
    """
    folder = store.root / path
    if not os.path.lexists(folder / ".git"):
        return CheckoutStatus(None, uncommitted=[])
    with suppress(Failure, OSError):
        inner = repository_at(folder)
        if inner.root == folder and inner.git_dir and inner.common_dir:
            return _read_status(store, path, git_dir=inner.git_dir, common_dir=inner.common_dir)
    return CheckoutStatus(None, uncommitted=[path])


def _read_status(store: Store, path: str, *, git_dir: Path, common_dir: Path) -> CheckoutStatus:
    # To read a file, git runs filters. So the files are compared under the project's own configuration.
    files = {"GIT_WORK_TREE": str(store.root / path), "GIT_INDEX_FILE": str(git_dir / "index")}
    options = ["--modified", "--others", "--exclude-standard", "-z"]
    if (common_dir / "info/exclude").is_file():
        options.append(f"--exclude-from={common_dir}/info/exclude")
    changed = split_paths(store.git("-C", f"./{path}", "ls-files", *options, env=files))

    history = {"GIT_DIR": str(git_dir), "GIT_OBJECT_DIRECTORY": str(common_dir / "objects"), "GIT_ALLOW_PROTOCOL": ""}
    history |= files
    head = store.line("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--", env=history) or None
    staged = ["diff-index", "--cached", "--name-only", "-z", head or store.empty_tree, "--"]
    changed += split_paths(store.git("-C", f"./{path}", *staged, env=history))

    uncommitted = {f"{path}/{name.rstrip('/')}" for name in changed}
    for submodule in submodules_in(store.git("-C", f"./{path}", "ls-files", "-v", "--stage", "-z", env=files)):
        uncommitted.update(status_of(store, f"{path}/{submodule}").uncommitted)
    return CheckoutStatus(head, sorted(uncommitted))


def _first_line(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            return os.fsdecode(file.read_bytes()).partition("\n")[0].strip()
    return ""
