"""Finds the project that a folder belongs to, copair's own folders, and the switches set in the environment."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from copair.base import folders
from copair.base.errors import SANDBOX_ADVICE, Failure, Refused
from copair.base.identity import Identity, Location
from copair.base.process.command import CommandFailed, run
from copair.base.process.locks import wait_for_lock
from copair.base.text import storable

SHARED_FOLDER = ".copair"
BOARD_FILE = f"{SHARED_FOLDER}/board.db"
APPROVED_VARIABLE = "COPAIR_APPROVED"
"""Tells the user's commit hooks which job's approved work is being committed."""
CONFINED_VARIABLE = "COPAIR_CONFINED"
FULL_PATH_VARIABLE = "COPAIR_FULL_PATH"
"""PATH as it was before `--confined` took the project's own folders out."""
# These say how git is installed, how it connects and who commits. Others could point it to another repository.
_HARMLESS_GIT_VARIABLES = (
    "GIT_EXEC_PATH",
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_ATTR_NOSYSTEM",
)
# These configure git too, but may hold a credential or lead to one, so no agent and no check gets them.
_PRIVATE_GIT_VARIABLES = (
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_CONFIG_PARAMETERS"),
    *("GIT_ASKPASS", "GIT_PROXY_", "GIT_HTTP_", "GIT_LFS_", "GIT_ALLOW_PROTOCOL", "GIT_PROTOCOL_FROM_USER"),
    *("GIT_NO_LAZY_FETCH", "GIT_NO_REPLACE_OBJECTS", "GIT_DISCOVERY_ACROSS_FILESYSTEM"),
)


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


def is_confined() -> bool:
    """Tell whether this process, or the command that started its job, runs as `copair --confined`."""
    return CONFINED_VARIABLE in os.environ


def refuse_if_confined(action: str) -> None:
    if is_confined():
        raise Refused(
            f"`copair --confined` does not {action}. Only the user may allow that, by leaving --confined out."
        )


def is_switched_off(service: str) -> bool:
    """Tell whether a variable such as `COPAIR_CODEX=off` disables a service."""
    return os.environ.get(f"COPAIR_{service.upper()}", "").strip().lower() in ("off", "no", "false", "0")


def refuse_inside_job() -> None:
    if job_id := os.environ.get("COPAIR_JOB"):
        raise Refused(f"This agent was started by copair's job {job_id}, and may not start jobs or change its records.")


def without_git_variables() -> dict[str, str]:
    """Return this process's variables, without git's that could be secret or point to another repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_HARMLESS_GIT_VARIABLES)
    }


def private_git_variables() -> dict[str, str]:
    """Return the rest of the variables that configure git. They are only for git that runs on the user's behalf."""
    return {name: value for name, value in os.environ.items() if name.startswith(_PRIVATE_GIT_VARIABLES)}


def git_environment(overrides: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return the variables under which git speaks English, never prompts, and takes no optional lock.

    The user's configuration counts however it is supplied, except for `overrides`, whose values hold no quote.
    """
    environment = without_git_variables() | private_git_variables()
    environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    settings = dict(overrides or {})
    if is_confined():
        # A partial clone fetches what it lacks, with whatever program its configuration names.
        environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_ASKPASS": ""}
        settings["core.fsmonitor"] = ""
    if settings:
        # This is where `git -c` puts them. git reads it after everything else, and the last value wins.
        words = [environment.get("GIT_CONFIG_PARAMETERS"), *(f"'{key}={value}'" for key, value in settings.items())]
        environment["GIT_CONFIG_PARAMETERS"] = " ".join(filter(None, words))
    return environment


def state_home() -> Path:
    return Path(os.environ.get("COPAIR_STATE_DIR") or _xdg_folder("STATE", ".local/state")).expanduser().resolve()


def cache_home() -> Path:
    """Return the cache folder. A container that mounts something below `~/.cache` may have created that for root."""
    usual = _xdg_folder("CACHE", ".cache").resolve()
    if folders.exists(usual) or can_write(usual):
        return usual
    return state_home() / "cache"


def data_home() -> Path:
    return _xdg_folder("DATA", ".local/share")


def config_home() -> Path:
    return _xdg_folder("CONFIG", ".config")


def _xdg_folder(kind: str, default: str) -> Path:
    """Return copair's folder below `$XDG_<kind>_HOME` or, if that is unset or relative, below `~/<default>`."""
    parent = Path(os.environ.get(f"XDG_{kind}_HOME", ""))
    if not parent.is_absolute():
        parent = Path.home() / default
    return parent / "copair"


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


def can_write(folder: Path) -> bool:
    """Tell whether `folder` can be written to, or created. Inside a sandbox, most folders cannot."""
    nearest_existing = next(path for path in (folder, *folder.parents) if folders.exists(path))
    return os.access(nearest_existing, os.W_OK)


def require_writable(folder: Path) -> None:
    if not can_write(folder):
        raise Failure("sandboxed", f"{folder} cannot be written from here. {SANDBOX_ADVICE}")


def private_folder(path: Path) -> Path:
    """Create `path`, and any parent that is missing, for the owner alone."""
    if not path.parent.exists():
        private_folder(path.parent)
    path.mkdir(mode=0o700, exist_ok=True)
    return path
