"""Works out which change the user means."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from copair.base.errors import Refused
from copair.base.project import Project, repository_at
from copair.base.text import listed, one_line
from copair.git import revisions, snapshot
from copair.git.change import ChangedFile, changed_files
from copair.git.snapshot import Skipped, Snapshot
from copair.git.store import Store, is_under


class Selection(Struct, frozen=True):
    """The options and paths by which the user chose a change."""

    base: str | None = None
    commit: str | None = None
    uncommitted: bool = False
    staged: bool = False
    whole_files: bool = False
    paths: tuple[str, ...] = ()


class Scope(Struct, frozen=True):
    """A change as two trees, and the files that differ between them."""

    description: str
    base: str | None
    base_tree: str
    tree: str
    entries: list[ChangedFile]
    """Everything that differs, also outside `paths`."""
    left_out: list[Skipped]
    dependencies: list[str]
    commit_messages: str = ""
    paths: tuple[str, ...] = ()
    whole_files: bool = False

    def includes(self, path: str) -> bool:
        return not self.paths or any(_matches(path, wanted) for wanted in self.paths)


class _ChangeEnds(NamedTuple):
    description: str
    base: str | None
    last_commit: str | None
    snapshot: Snapshot


def source_of(project: Project, selection: Selection) -> Project:
    """Return the project whose files are reviewed. Only --files can name some outside the current one."""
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
    common_folder = Path(os.path.commonpath(paths))
    if not common_folder.is_dir():
        common_folder = common_folder.parent
    source = repository_at(common_folder)
    if not source.git_dir and common_folder.is_relative_to(project.root):
        return project
    return source


def resolve(store: Store, selection: Selection) -> Scope:
    if selection.whole_files:
        return _whole_files(store, [_path_from_root(store.root, Path(name).resolve()) for name in selection.paths])
    description, base, last_commit, files = _ends_of_change(store, selection)
    paths = tuple(_path_from_root(store.root, _resolve_folder(Path(name))) for name in selection.paths)
    base_tree = base or store.empty_tree
    entries = changed_files(store, base_tree, files.tree)
    for name, path in zip(selection.paths, paths, strict=True):
        known = any(_matches(version.path, path) for entry in entries for version in entry.versions)
        if not known and not os.path.lexists(name):
            raise Refused(f"{name!r} matches no file. To name a branch or commit, use --base or --commit.")
    if paths:
        description += f", in {listed(list(paths), 3)}"
    commit_messages = ""
    if last_commit and last_commit != base:
        commit_messages = revisions.messages(store, base, last_commit)
    return Scope(
        description=one_line(description),
        base=base,
        base_tree=base_tree,
        tree=files.tree,
        entries=entries,
        left_out=files.left_out,
        dependencies=files.dependencies,
        commit_messages=commit_messages,
        paths=paths,
    )


def _ends_of_change(store: Store, selection: Selection) -> _ChangeEnds:
    if selection.commit is not None:
        base, last = revisions.commit_range(store, selection.commit)
        files = snapshot.of_tree(store, store.tree_of(last))
        return _ChangeEnds(f"commit {selection.commit}", base=base, last_commit=last, snapshot=files)
    head = revisions.head(store)
    if selection.staged:
        return _ChangeEnds("staged changes", base=head, last_commit=head, snapshot=snapshot.of_index(store))
    description, base = "uncommitted changes", head
    if head and not selection.uncommitted:
        if selection.base is None:
            start = revisions.default_base(store, head)
        else:
            start = revisions.named_base(store, head, selection.base)
        if start.commit != head:
            description, base = f"changes since {start.name}", start.commit
    return _ChangeEnds(description, base=base, last_commit=head, snapshot=snapshot.of_files(store))


def _whole_files(store: Store, paths: list[str]) -> Scope:
    if store.project.git_dir:
        files = snapshot.of_files(store, even_if_ignored=paths)
    else:  # there is no telling what else in the folder belongs to the project
        files = snapshot.of_files(store, only=paths, even_if_ignored=paths)
    return Scope(
        description=one_line(f"all of {listed(paths, 3)}"),
        base=None,
        base_tree=store.empty_tree,
        tree=files.tree,
        entries=changed_files(store, store.empty_tree, files.tree, paths),
        left_out=files.left_out,
        dependencies=files.dependencies,
        paths=tuple(paths),
        whole_files=True,
    )


def _resolve_folder(path: Path) -> Path:
    """Resolve a path, but not a link to a file at its end, which to git is a file of its own."""
    if path.is_symlink() and not path.is_dir():
        return path.parent.resolve() / path.name
    return path.resolve()


def _path_from_root(root: Path, path: Path) -> str:
    if not path.is_relative_to(root):
        raise Refused(f"{path} is outside the project, {root}.")
    return str(path.relative_to(root))


def _matches(path: str, wanted: str) -> bool:
    return is_under(path, wanted) or ("*" in wanted and fnmatchcase(path, wanted))
