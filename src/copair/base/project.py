"""Finds the project that a folder belongs to, and that project's own folders."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from copair.base import folders
from copair.base.environment import git_environment
from copair.base.errors import Refused
from copair.base.homes import cache_home, can_write, private_folder, state_home
from copair.base.identity import Identity, Location
from copair.base.process.command import CommandFailed, run
from copair.base.process.locks import wait_for_lock
from copair.base.text import storable

SHARED_FOLDER = ".copair"
BOARD_FILE = f"{SHARED_FOLDER}/board.db"


class Project(msgspec.Struct, frozen=True):
    root: Path
    """The top of this worktree or, without git, the folder itself."""
    git_dir: Path | None = None
    common_dir: Path | None = None

    @property
    def main_root(self) -> Path:
        """The top of the main worktree or, if the repository is bare, its folder. All worktrees agree on it."""
        if self.common_dir is None or self.common_dir == self.git_dir:
            return self.root
        if self.common_dir.name == ".git":
            return self.common_dir.parent
        return self.common_dir

    def checkouts(self) -> list[Path]:
        """Return the top of each of the repository's worktrees."""
        return sorted({self.root, self.main_root, *self._linked_worktrees().values()})

    @property
    def first_root(self) -> Path:
        """Where this worktree was when copair first saw it. A name made from this outlasts a move."""
        identity = _known_identity(self.common_dir, self.root, state_home())
        if identity.last_seen:
            for checkout in identity.last_seen.checkouts.values():
                if checkout.now == str(self.root):
                    return Path(checkout.first)
        return self.root

    @property
    def key(self) -> str:
        """The name of the project's state and cache folders, which its worktrees share and a move does not change."""
        return _known_identity(self.common_dir, self.root, state_home()).key

    @property
    def state(self) -> Path:
        return state_home() / "projects" / self.key

    @property
    def cache(self) -> Path:
        return cache_home() / self.key

    def register(self) -> None:
        """Tie the state folder to the project, and bring its records up to date if the project has moved.

        Call it before storing anything. Where nothing may be written it does nothing, and a later call catches up.
        """
        with suppress(OSError):
            identity = _identity(self.common_dir, self.root, state_home())
            location = identity.location_now(self._checkouts_by_name())
            if identity.is_recorded_as(location) and not location.moves:
                return
            with wait_for_lock(private_folder(state_home() / "ids") / "lock", lambda: None):
                self._record_location()

    def _record_location(self) -> None:
        identity = _identity(self.common_dir, self.root, state_home())  # another command may have been first
        if not identity.mark():
            return
        location = identity.location_now(self._checkouts_by_name())
        state = private_folder(state_home() / "projects" / identity.key)
        identity.record(location)
        _known_identity.cache_clear()
        if location.moves and self._follow_moves(location, state):
            identity.record(replace(location, moves=[]))

    def _follow_moves(self, location: Location, state: Path) -> bool:
        from copair.base import moves  # few commands need it

        record_folders = [self.main_root / SHARED_FOLDER]
        if self.common_dir:
            record_folders.append(self.common_dir / "copair")
        return moves.follow(location.moves, state, record_folders)

    def _checkouts_by_name(self) -> dict[str, Path]:
        """Return the worktrees that can be found, each by the path from git's common directory to its own."""
        if not self.git_dir or not self.common_dir:
            return {".": self.root}
        found = {os.path.relpath(self.git_dir, self.common_dir): self.root}
        if self.main_root != self.common_dir:
            found["."] = self.main_root
        found |= self._existing_linked_worktrees()
        return found

    def _existing_linked_worktrees(self) -> dict[str, Path]:
        return {
            name: root
            for name, root in self._linked_worktrees().items()
            if root.is_dir() and storable(str(root)) == str(root)
        }

    def _linked_worktrees(self) -> dict[str, Path]:
        roots = {}
        if self.common_dir:
            for pointer in self.common_dir.glob("worktrees/*/gitdir"):
                dot_git = pointer.parent / os.fsdecode(pointer.read_bytes().strip())
                roots[f"worktrees/{pointer.parent.name}"] = dot_git.parent.resolve()
        return roots


def _identity(common_dir: Path | None, root: Path, home: Path) -> Identity:
    if common_dir:
        return Identity(common_dir, "copair/id", home, in_git=True)
    return Identity(root, f"{SHARED_FOLDER}/id", home, in_git=False)


# A worker keeps its state folder even if the project is moved away under it.
_known_identity = cache(_identity)


def repository_at(folder: Path) -> Project:
    """Return the git worktree that a folder is in or, without git, the folder itself."""
    if storable(str(folder)) != str(folder):
        raise Refused(f"The path {storable(str(folder))} is not UTF-8, or your locale is not. Change one of them.")
    command = ["git", "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"]
    try:
        root, git_dir, common_dir = os.fsdecode(run(command, cwd=folder, env=git_environment())).splitlines()
    except CommandFailed as error:
        if "not a git repository (or any" in error.said:
            return Project(folder.resolve())
        raise Refused(f"git cannot work in {folder}: {error.said}") from error
    return Project(Path(root), Path(git_dir).resolve(), (folder / common_dir).resolve())


def find_project(folder: Path | None = None) -> Project:
    """Return the project that a folder belongs to, by default the current one.

    That is its git worktree. Without git, it is the nearest folder that has a board, or else a `.copair`.
    """
    _known_identity.cache_clear()
    project = _project_around(repository_at(folder or Path.cwd()))
    is_copy = _known_identity(project.common_dir, project.root, state_home()).is_copy
    if is_copy or folders.is_dir(project.state):
        project.register()
    return project


def _project_around(found: Project) -> Project:
    if found.git_dir:
        return found
    for marker in (BOARD_FILE, SHARED_FOLDER):
        for root in (found.root, *found.root.parents):
            if folders.exists(root / marker):
                _migrate_jobs(found, Project(root))
                return Project(root)
    return found


def _migrate_jobs(folder: Project, project: Project) -> None:
    """Move a folder's jobs and threads to the project above it. 0.1.0 kept them apart for each folder."""
    if folder == project or not folder.state.is_dir() or not can_write(folder.state):
        return
    for kind in ("jobs", "threads"):
        for path in list(folder.state.glob(f"{kind}/*")):
            target = private_folder(project.state / kind) / path.name
            if not target.exists():
                path.rename(target)


def refuse_if_shared_folder_is_tracked(project: Project) -> None:
    """Refuse to go on if git tracks `.copair/`.

    Records that came with a clone could hold anything, and a change of branch would replace them.
    """
    if not project.git_dir:
        return
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "--", SHARED_FOLDER]
    tracked_files = run(command, cwd=project.root, env=git_environment())
    if tracked_files:
        raise Refused(f"git tracks {SHARED_FOLDER}/, which must stay local. Run `git rm -r --cached {SHARED_FOLDER}`.")


def shared_folder(root: Path) -> Path:
    """Create and return `.copair/`, with a `.gitignore` that ignores all of it.

    The folder may already exist without that file, if a host wrote there first.
    """
    folder = root / SHARED_FOLDER
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        with (folder / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
    return folder
