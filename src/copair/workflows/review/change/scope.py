"""Works out which change the user means."""

import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.folders import exists, is_link
from copair.base.project import Project, repository_at
from copair.base.text import listed, one_line, storable
from copair.git import checkouts, revisions, snapshot
from copair.git.change import ChangedFile, changed_files
from copair.git.snapshot import OWN_WORKTREE, Skipped, Snapshot
from copair.git.store import Store, is_under
from copair.workflows.review.change import typed_paths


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
    notices: list[str] = []
    head: str | None = None
    """The last commit of the change, or the one that it builds on."""
    branch: str | None = None
    """The line of work whose reviews follow one another. Without one, a review remembers nothing."""
    staged: bool = False

    def includes(self, path: str) -> bool:
        """Tell whether the user chose a path, or something in it, as in a submodule."""
        return not self.paths or any(
            typed_paths.matches(path, wanted) or is_under(wanted, path) for wanted in self.paths
        )


class NoSuchPath(Refused):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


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
        if not exists(name):  # pathlib raises for a name that is too long
            raise NoSuchPath(name, f"There is no file or folder {name!r}.")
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
        paths = [typed_paths.from_root(store.root, Path(name).resolve()) for name in selection.paths]
        return _whole_files(store, paths)
    description, base, last_commit, files = _ends_of_change(store, selection)
    change = between(store, base or store.empty_tree, files, description)
    left_out = [*change.left_out, *_undone(files, change)]
    known = [*_paths_of(change.entries), *(skipped.file for skipped in left_out)]
    paths = [path for name in selection.paths for path in _chosen_paths(store, name, known)]
    if paths:
        description += f", in {listed(paths, 3)}"
    commit_messages = ""
    if last_commit and last_commit != base:
        commit_messages = revisions.messages(store, base, last_commit)
    branch = None
    if selection.commit is None:
        branch = revisions.current_branch(store)
    return replace(
        change,
        branch=branch,
        staged=selection.staged,
        description=one_line(description),
        base=base,
        left_out=left_out,
        head=last_commit,
        commit_messages=commit_messages,
        paths=tuple(paths),
    )


def between(store: Store, base_tree: str, files: Snapshot, description: str) -> Scope:
    """Return the change from a tree to a snapshot, without the worktrees that `git add` took for submodules."""
    entries = changed_files(store, base_tree, files.tree)
    worktrees = set(checkouts.own_worktrees(store.project)).intersection(entry.path for entry in entries)
    left_out = [*files.left_out, *(Skipped(storable(path), OWN_WORKTREE) for path in sorted(worktrees))]
    return Scope(
        description=description,
        base=None,
        base_tree=base_tree,
        tree=files.tree,
        entries=[entry for entry in entries if entry.path not in worktrees],
        left_out=list(dict.fromkeys(left_out)),
        dependencies=files.dependencies,
        notices=_operation_notices(store),
    )


def _operation_notices(store: Store) -> list[str]:
    command = revisions.operation_in_progress(store)
    if not command:
        return []
    return [
        f"This checkout is in the middle of `git {command}`, so its files may hold conflicts or only part of the work. "
        f"Run `git {command} --continue` or `git {command} --abort`, and review again."
    ]


def _paths_of(entries: list[ChangedFile]) -> list[str]:
    return [version.path for entry in entries for version in entry.versions]


def _undone(files: Snapshot, change: Scope) -> list[Skipped]:
    """Return the paths that `git status` shows although their files are as they are in the base."""
    reasons = dict.fromkeys(files.unstaged, "same as in the base")
    reasons |= dict.fromkeys(files.staged, "staged, but on disk the same as in the base")
    in_change = {*map(storable, _paths_of(change.entries)), *(skipped.file for skipped in change.left_out)}
    return [Skipped(path, reason) for path, reason in reasons.items() if path not in in_change]


def _chosen_paths(store: Store, name: str, known: list[str]) -> list[str]:
    """Return what a name on the command line stands for, spelled as in the `known` paths of the change."""
    path = typed_paths.from_root(store.root, _resolve_folder(Path(name)))
    for worktree in checkouts.own_worktrees(store.project):
        if is_under(path, worktree):
            raise Refused(f"{name} is in {OWN_WORKTREE}. Run `copair review` in {worktree}.")
    spellings = typed_paths.spellings(store.root, path, known)
    if not spellings and not os.path.lexists(name):
        raise NoSuchPath(name, f"{name!r} matches no file. To name a branch or commit, use --base or --commit.")
    return spellings or [path]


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
    # On a Mac, git composes the names that it reads from the disk.
    named = sorted({*paths, *(unicodedata.normalize("NFC", path) for path in paths)})
    if store.project.git_dir:
        files = snapshot.of_files(store, even_if_ignored=named)
    else:  # there is no telling what else in the folder belongs to the project
        files = snapshot.of_files(store, only=paths, even_if_ignored=named)
    known = [*store.paths_in(files.tree), *(skipped.file for skipped in files.left_out)]
    paths = [spelling for path in paths for spelling in typed_paths.spellings(store.root, path, known) or [path]]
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
        notices=_operation_notices(store),
    )


def _resolve_folder(path: Path) -> Path:
    """Resolve a path, but not a link to a file at its end, which to git is a file of its own."""
    if is_link(path) and not path.is_dir():  # pathlib raises for a name that is too long
        return path.parent.resolve() / path.name
    return path.resolve()
