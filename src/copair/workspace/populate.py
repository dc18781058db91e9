"""Fills a workspace from its origin: files, virtual environment, git history and links to added folders."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from copair.base.errors import Failure
from copair.base.folders import delete, has_no_links
from copair.base.homes import cache_home, state_home
from copair.base.project import SHARED_FOLDER, Project, repository_at
from copair.base.secrets import is_secret_file
from copair.base.text import listed, storable
from copair.git.store import SUBMODULE_MODE, is_under, split_paths
from copair.sandbox import programs
from copair.workspace import pool
from copair.workspace.sync import files, history, prebuilt
from copair.workspace.sync.inventory import FileSelection, Inventory, Role, scan_folder, scan_project
from copair.workspace.sync.mirror import Copier, Mirror
from copair.workspace.sync.prebuilt import Prebuilt
from copair.workspace.workspace import Origin, Workspace, WorkspaceContents

# The user may be building while their checkout is copied.
MAX_COPY_PASSES = 4


def reset(
    workspace: Workspace, origin: Origin, tree: str, *, selection: FileSelection, on_tick: Callable[[], None]
) -> Inventory:
    """Make a workspace a copy of `origin` with `tree` for its source, and return what was copied.

    Nothing that was done there before survives.
    """
    try:
        return _fill(workspace, origin, tree, selection, on_tick)
    except PermissionError:  # another user's folder can be neither deleted nor moved, but the copy around it can
        files.remove(workspace.slot.folder / "files")
        files.remove(workspace.virtualenv)
        return _fill(workspace, origin, tree, selection, on_tick)


def _fill(
    workspace: Workspace, origin: Origin, tree: str, selection: FileSelection, on_tick: Callable[[], None]
) -> Inventory:
    _clear_surroundings(workspace)
    transfer = _Transfer(workspace, origin, selection, on_tick)
    inventory, prebuilt_tree = transfer.copy_until_stable()
    transfer.copy_virtualenv()
    workspace.tracked_files = inventory.tracked_files
    untracked_secrets = filter(is_secret_file, inventory.source_files - inventory.tracked_files)
    present = inventory.source_files.difference(inventory.lent, inventory.folders, untracked_secrets)
    paths = workspace.check_out(tree, present, inventory.unignored_output)
    if prebuilt_tree is not None:
        _touch_changed_files(workspace, prebuilt_tree, tree)
    absent = [path for path in paths if is_secret_file(path, tracked=True)]
    objects = _recreate_history(workspace, inventory, absent=absent)
    _link_added_folders(workspace)
    workspace.save_contents(_contents(workspace, origin, inventory, objects))
    return inventory


def update_dependencies(
    workspace: Workspace, origin: Origin, *, selection: FileSelection, on_tick: Callable[[], None]
) -> None:
    """Copy the dependencies and generated files of a new origin, and leave every other file as it is."""
    transfer = _Transfer(workspace, origin, selection, on_tick)
    inventory = transfer.copy_dependencies()
    transfer.copy_virtualenv()
    workspace.save_contents(_contents(workspace, origin, inventory, workspace.contents.objects))


def repair_links(workspace: Workspace) -> None:
    """Make the lent folders and the nested repositories lead to the project again, if that has moved."""
    contents, project = workspace.contents, workspace.context.project
    for path in contents.lent:
        link = workspace.root / path
        if link.is_symlink() and not link.exists() and has_no_links(link.parent):
            link.unlink()
            link.symlink_to(contents.origin.root / path)
    for path in contents.repositories:
        if history.has_lost_its_objects(workspace.root / path) and (nested := _nested_repository(project, path)):
            history.borrow_objects(workspace.root / path, nested)


def keep_build_output(workspace: Workspace, tree: str) -> None:
    """Keep what was compiled, to speed later checks up. Nothing but the user's own code may have run there."""
    tree_listing = workspace.store.git("ls-tree", "-r", "-z", tree)
    _prebuilt_of(workspace).keep(workspace.mirror, workspace.origin_digest, tree_listing)


class _Transfer:
    """The copying of files from one origin to one workspace."""

    def __init__(
        self, workspace: Workspace, origin: Origin, selection: FileSelection, on_tick: Callable[[], None]
    ) -> None:
        self._workspace = workspace
        self._origin = origin
        self._on_tick = on_tick
        self._prebuilt = _prebuilt_of(workspace)
        git_dir = workspace.context.project.git_dir or Path()
        self._can_clone = files.can_clone(git_dir / "HEAD", workspace.slot.folder)
        self._selection = self._with_limits(selection)

    def copy_until_stable(self) -> tuple[Inventory, bytes | None]:
        """Copy until the origin stops changing. Return its inventory, and the tree listing of any prebuilt files."""
        workspace = self._workspace
        previous = None
        for _ in range(MAX_COPY_PASSES):
            inventory = scan_project(self._origin.root, self._selection)
            workspace.origin_digest = prebuilt.digest_of(inventory)
            prebuilt_tree = self._prebuilt.add_to(inventory, workspace.origin_digest)
            if previous and previous.folders == inventory.folders:
                return previous, prebuilt_tree
            copier = self._copier(self._origin.root, possible_aliases=_paths_recorded_by_cmake(inventory))
            had_changed = workspace.mirror.update(inventory, copier)
            inventory.unreadable += copier.unreadable
            if not had_changed:
                break
            previous = inventory
        return inventory, prebuilt_tree

    def copy_dependencies(self) -> Inventory:
        inventory = scan_project(self._origin.root, self._selection)
        folders = {path for path, folder in inventory.folders.items() if folder.role == Role.DEPENDENCY}
        outermost = {path for path in folders if posixpath.dirname(path) not in folders}

        def is_wanted(path: str) -> bool:
            return any(is_under(path, folder) for folder in outermost) or self._selection.is_granted(path)

        self._workspace.mirror.update(inventory, self._copier(self._origin.root, possible_aliases=[]), only=is_wanted)
        return inventory

    def copy_virtualenv(self) -> None:
        workspace, source = self._workspace, self._origin.virtualenv
        if not source:
            files.remove(workspace.virtualenv)
            return
        mirror = Mirror(workspace.virtualenv, workspace.slot.folder / "venv.manifest")
        mirror.update(scan_folder(source, Role.DEPENDENCY), self._copier(source, possible_aliases=[]))

    def _with_limits(self, selection: FileSelection) -> FileSelection:
        """Return the selection with the size limits, and the folders that are never copied."""
        context = self._workspace.context
        project = context.project
        # Where the home folder is the repository, what git ignores is everything that the user has.
        is_home = project.root == Path.home().resolve()
        return replace(
            selection,
            for_model=selection.for_model or is_home,
            skipped=[*project.checkouts(), project.root / SHARED_FOLDER, state_home(), cache_home(), pool.root()],
            max_bytes=context.max_bytes,
            max_build_bytes=float("inf") if self._can_clone else context.max_bytes,
        )

    def _copier(self, source: Path, possible_aliases: list[Path]) -> Copier:
        return Copier(
            source,
            self._workspace.relocation_from(self._origin.root, self._origin.virtualenv, possible_aliases),
            self._on_tick,
            can_clone=self._can_clone,
            masks_keys=self._selection.for_model,
            prebuilt=self._prebuilt.files,
        )


def _prebuilt_of(workspace: Workspace) -> Prebuilt:
    return Prebuilt(workspace.slot.folder / "prebuilt")


def _paths_recorded_by_cmake(inventory: Inventory) -> list[Path]:
    """Return the project's path as it was typed when each CMake build folder was made."""
    recorded: list[Path] = []
    for path, folder in inventory.folders.items():
        if "CMakeCache.txt" in folder.entries:
            with suppress(PermissionError):
                cache = os.fsdecode((inventory.root / path / "CMakeCache.txt").read_bytes())
                recorded += map(Path, re.findall(r"(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", cache))
    return recorded


def _clear_surroundings(workspace: Workspace) -> None:
    """Remove what lies beside the copy: links of an earlier job, or what a command outside the sandbox left."""
    kept = workspace.root
    while kept != workspace.slot.folder / "files":
        if kept.parent.is_dir():
            for other in kept.parent.iterdir():
                if other != kept:
                    delete(other)
        kept = kept.parent


def _touch_changed_files(workspace: Workspace, prebuilt_tree: bytes, tree: str) -> None:
    """Make each file that differs from what the prebuilt files were made of newer than they are."""
    rows = set(split_paths(workspace.store.git("ls-tree", "-r", "-z", tree))) - set(split_paths(prebuilt_tree))
    for row in rows:
        if not row.startswith(SUBMODULE_MODE):
            _, _, path = row.partition("\t")
            with suppress(FileNotFoundError):
                os.utime(workspace.root / path, follow_symlinks=False)


def _recreate_history(workspace: Workspace, inventory: Inventory, absent: list[str]) -> list[Path]:
    """Give the copy and each repository in it a `.git`, and return the folders that those borrow objects from."""
    root, project = workspace.root, workspace.context.project
    lfs_storage = workspace.slot.folder / "home/lfs"
    objects = history.recreate(
        root, project, head=workspace.context.head, lfs_storage=lfs_storage, store_folder=workspace.store.folder
    )
    history.ignore(root, inventory.lent)
    if absent and (tracked := history.own_git(root, "ls-files", "-z", "--", *absent)):
        history.own_git(root, "update-index", "--skip-worktree", "-z", "--stdin", stdin=tracked)
    for path in inventory.repositories:
        with suppress(Failure, FileNotFoundError):
            if nested := _nested_repository(project, path):
                own_objects, *_ = history.recreate(root / path, nested, head=None, lfs_storage=lfs_storage)
                objects.append(own_objects)
    return objects


def _nested_repository(project: Project, path: str) -> Project | None:
    with suppress(Failure, FileNotFoundError):
        nested = repository_at(project.root / path)
        if nested.root == project.root / path and _is_stored_inside(nested, project):
            return nested
    return None


def _is_stored_inside(nested: Project, project: Project) -> bool:
    """Tell whether a nested repository's data is the project's. A model can write a .git file that leads anywhere."""
    if not nested.common_dir:
        return False
    return any(nested.common_dir.is_relative_to(folder) for folder in (project.root, project.common_dir) if folder)


def _link_added_folders(workspace: Workspace) -> None:
    """Put a link where `../sibling` leads from the copy, for each folder that the user has added."""
    checkout = workspace.context.project.root
    added = [Path(folder) for folder in workspace.context.permissions.add_dirs]
    while added:
        folder = added.pop()
        if folder in checkout.parents:
            with suppress(PermissionError):
                added += folder.iterdir()
            continue
        link = Path(os.path.normpath(workspace.root / os.path.relpath(folder, checkout)))
        is_in_slot = link.is_relative_to(workspace.slot.folder / "files")
        is_beside_copy = is_in_slot and not link.is_relative_to(workspace.root)
        if is_beside_copy and has_no_links(link.parent):
            with suppress(FileExistsError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(folder)


def _contents(workspace: Workspace, origin: Origin, inventory: Inventory, objects: list[Path]) -> WorkspaceContents:
    virtualenvs = [*(workspace.root / path for path in inventory.virtualenvs), workspace.virtualenv]
    lent = [storable(path) for path in inventory.lent]
    notices = _notices(inventory)
    if undeletable := files.undeletable_in(workspace.slot.folder):
        notices.append(files.describe_undeletable(undeletable))
    return WorkspaceContents(
        origin=origin,
        objects=objects,
        interpreters=sorted({path for folder in virtualenvs for path in programs.base_interpreter(folder)}),
        repositories=[storable(path) for path in inventory.repositories],
        unignored_output=[storable(path) for path in inventory.unignored_output],
        lent=lent,
        notices=notices,
        withheld=sorted(map(storable, inventory.withheld)),
        readable=[*origin.lent, *(origin.root / path for path in lent)],
        hidden=[*origin.lent_secrets, *(Path(storable(str(path))) for path in inventory.lent_secrets)],
    )


def _notices(inventory: Inventory) -> list[str]:
    sentences = {
        "Too large to copy, so lent to the workspace read-only: {}.": inventory.lent,
        "Left out of the workspace, since it is over workspace.copy_mb: {}.": inventory.too_large,
        "Left out of the workspace, since it cannot be read: {}.": inventory.unreadable,
    }
    return [storable(sentence.format(listed(sorted(paths)))) for sentence, paths in sentences.items() if paths]
