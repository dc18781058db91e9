"""Finds the project that a folder belongs to, copair's own folders, and the switches set in the environment."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.base.errors import SANDBOX_ADVICE, Failure, Refused
from copair.base.process.command import CommandFailed, run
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
        roots = {self.root, self.main_root}
        if self.common_dir:
            for pointer in self.common_dir.glob("worktrees/*/gitdir"):
                dot_git = pointer.parent / os.fsdecode(pointer.read_bytes().strip())
                roots.add(dot_git.parent.resolve())
        return sorted(roots)

    @property
    def key(self) -> str:
        """The name of the project's state and cache folders, which all of its worktrees share."""
        return hashlib.sha256(bytes(self.common_dir or self.root)).hexdigest()[:16]

    @property
    def state(self) -> Path:
        return state_home() / "projects" / self.key

    @property
    def cache(self) -> Path:
        return cache_home() / self.key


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
    found = repository_at(folder or Path.cwd())
    if found.git_dir:
        return found
    for marker in (BOARD_FILE, SHARED_FOLDER):
        for root in (found.root, *found.root.parents):
            if os.path.exists(root / marker):  # noqa: PTH110 (Path.exists raises in a folder that cannot be read)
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
    """Return this process's variables, without those that could point git to another repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_HARMLESS_GIT_VARIABLES)
    }


def git_environment() -> dict[str, str]:
    """Return the variables under which git speaks English, never prompts, and takes no optional lock."""
    environment = {**without_git_variables(), "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    if is_confined():
        # A partial clone fetches what it lacks, with whatever program its configuration names.
        environment["GIT_ALLOW_PROTOCOL"] = ""
    return environment


def state_home() -> Path:
    return Path(os.environ.get("COPAIR_STATE_DIR") or _xdg_folder("STATE", ".local/state")).expanduser().resolve()


def cache_home() -> Path:
    return _xdg_folder("CACHE", ".cache").resolve()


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
    nearest_existing = next(path for path in (folder, *folder.parents) if path.exists())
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
