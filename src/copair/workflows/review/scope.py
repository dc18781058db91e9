"""Which change the user means."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from copair.base.errors import Refused
from copair.base.project import Project, repository_at
from copair.base.text import listed, one_line
from copair.git import revisions, snapshot
from copair.git.change import Entry, changed_files
from copair.git.snapshot import Skipped, Snapshot
from copair.git.store import Store, is_under


class Selection(Struct, frozen=True):
    base: str | None = None
    commit: str | None = None
    uncommitted: bool = False
    staged: bool = False
    whole_files: bool = False
    paths: tuple[str, ...] = ()


class Scope(Struct, frozen=True):
    description: str
    base: str | None
    base_tree: str
    tree: str
    entries: list[Entry]
    """Everything that differs, also outside `paths`."""
    left_out: list[Skipped]
    dependencies: list[str]
    commit_messages: str = ""
    paths: tuple[str, ...] = ()
    whole_files: bool = False

    def includes(self, path: str) -> bool:
        return not self.paths or any(_matches(path, wanted) for wanted in self.paths)


def source_of(project: Project, selection: Selection) -> Project:
    """The project whose files are reviewed. Only --files can name some outside the current one."""
    if not selection.whole_files:
        if not project.git_dir:
            raise Refused(f"{project.root} is not in a git repository. To review whole files, use --files PATH.")
        return project
    if not selection.paths:
        raise Refused("--files needs at least one file or folder.")
    for name in selection.paths:
        if not Path(name).exists():
            raise Refused(f"There is no file or folder {name!r}.")
        if not (Path(name).is_file() or Path(name).is_dir()):
            raise Refused(f"{name} is a pipe, socket or device. Save its text in a file, and name that.")
    paths = [Path(name).resolve() for name in selection.paths]
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    found = repository_at(common)
    return project if not found.git_dir and common.is_relative_to(project.root) else found


def resolve(store: Store, selection: Selection) -> Scope:
    if selection.whole_files:
        return _whole_files(store, [_inside(store.root, Path(name).resolve()) for name in selection.paths])
    description, base, last, taken = _change(store, selection)
    paths = tuple(_inside(store.root, _resolve_folder(Path(name))) for name in selection.paths)
    base_tree = base or store.empty_tree
    entries = changed_files(store, base_tree, taken.tree)
    for name, path in zip(selection.paths, paths, strict=True):
        known = any(_matches(version.path, path) for entry in entries for version in entry.versions)
        if not known and not os.path.lexists(name):
            raise Refused(f"{name!r} matches no file. To name a branch or commit, use --base or --commit.")
    return Scope(
        description=one_line(f"{description}, in {listed(list(paths), 3)}" if paths else description),
        base=base,
        base_tree=base_tree,
        tree=taken.tree,
        entries=entries,
        left_out=taken.left_out,
        dependencies=taken.dependencies,
        commit_messages=revisions.messages(store, base, last) if last and last != base else "",
        paths=paths,
    )


def _change(store: Store, selection: Selection) -> tuple[str, str | None, str | None, Snapshot]:
    """A description, the base, the last commit that belongs to the change, and its snapshot."""
    if selection.commit is not None:
        base, last = revisions.commit_range(store, selection.commit)
        return f"commit {selection.commit}", base, last, snapshot.of_tree(store, store.tree_of(last))
    head = revisions.head(store)
    if selection.staged:
        return "staged changes", head, head, snapshot.of_index(store)
    if selection.uncommitted or not head:
        return "uncommitted changes", head, head, snapshot.of_files(store)
    start = (
        revisions.default_base(store, head)
        if selection.base is None
        else revisions.named_base(store, head, selection.base)
    )
    description = "uncommitted changes" if start.commit == head else f"changes since {start.name}"
    return description, start.commit, head, snapshot.of_files(store)


def _whole_files(store: Store, paths: list[str]) -> Scope:
    # Without git there is no telling what else in the folder belongs to the project, so only these are taken.
    taken = snapshot.of_files(store, only=() if store.project.git_dir else paths, even_if_ignored=paths)
    return Scope(
        description=one_line(f"all of {listed(paths, 3)}"),
        base=None,
        base_tree=store.empty_tree,
        tree=taken.tree,
        entries=changed_files(store, store.empty_tree, taken.tree, paths),
        left_out=taken.left_out,
        dependencies=taken.dependencies,
        paths=tuple(paths),
        whole_files=True,
    )


def _resolve_folder(path: Path) -> Path:
    """To git a link is a file of its own, so only the folder above it is resolved."""
    return path.parent.resolve() / path.name if path.is_symlink() and not path.is_dir() else path.resolve()


def _inside(root: Path, path: Path) -> str:
    if not path.is_relative_to(root):
        raise Refused(f"{path} is outside the project, {root}.")
    return str(path.relative_to(root))


def _matches(path: str, wanted: str) -> bool:
    return is_under(path, wanted) or ("*" in wanted and fnmatchcase(path, wanted))
