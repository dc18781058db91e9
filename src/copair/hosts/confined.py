"""`copair --confined`, which a model may run outside its sandbox without asking.

The model chooses the arguments and the current folder, and can write to the project. None of that may lead to a
command outside a sandbox, or to a file outside the project.
"""

import os
import re
from pathlib import Path

from copair.agents import drivers
from copair.agents.codex.rollout import session_folder
from copair.base.environment import (
    CONFINED_VARIABLE,
    FULL_PATH_VARIABLE,
    git_environment,
    is_confined,
    refuse_if_confined,
)
from copair.base.process.command import run
from copair.base.project import Project, repository_at
from copair.config.layers import model_may_write
from copair.hosts import programs

# With these, git would run a program of the repository's choosing on the project's files.
_GIT_PROGRAMS = ("filter.", "lfs.extension.", "lfs.customtransfer.")
# What `git lfs install --local` and `git-crypt init` write. Both programs are found on PATH.
_KNOWN_FILTERS = r"""true|git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)|"git-crypt" \w+"""


def confine() -> None:
    """Enter confined mode. `cli.confined` has the commands and options that it allows."""
    programs.extend_path()  # first, so that the folders which it adds are filtered too
    os.environ[CONFINED_VARIABLE] = "1"
    here = Path.cwd()
    session = _session_folder()
    roots = [_top(folder) for folder in (here, session) if folder]
    _drop_from_path([root for root in roots if root != Path.home()])
    project = repository_at(here)
    if session and not _belongs_to(project, repository_at(session)):
        refuse_if_confined(f"work in {here}, which is outside this session's project")
    if project.git_dir:
        if project.root != _top(here):  # core.worktree can point anywhere
            refuse_if_confined(f"work on {project.root} from {here}")
        _refuse_programs_in_git_config(project.root)


def require_inside_project(path: Path) -> None:
    """In confined mode, refuse a path that leads out of the project or into `.git`."""
    if not is_confined():
        return
    root = _top(Path.cwd())
    target = path.resolve()
    if root == Path.home() or not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
        refuse_if_confined(f"read {path}, which is outside the project")


def _refuse_programs_in_git_config(root: Path) -> None:
    output = run(["git", "config", "--list", "--show-scope", "--show-origin", "-z"], cwd=root, env=git_environment())
    fields = os.fsdecode(output).split("\0")
    for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        key, _, value = setting.partition("\n")
        names_a_program = key.startswith(_GIT_PROGRAMS) or re.fullmatch(r"merge\..*\.driver", key)
        if not names_a_program or re.fullmatch(_KNOWN_FILTERS, value):
            continue
        if scope in ("local", "worktree"):
            refuse_if_confined(f"let git run this repository's {key}")
        if scope == "command":
            refuse_if_confined(f"let git run a {key} that is set in the environment")
        file = root / origin.removeprefix("file:")
        if model_may_write(file, root, is_named_by_variable=f"GIT_CONFIG_{scope.upper()}" in os.environ):
            refuse_if_confined(f"let git run the {key} that is set in {file}")


def _top(folder: Path) -> Path:
    """Return the nearest folder that has a `.git`, or else `folder`, without running git."""
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate.resolve()
    return folder.resolve()


def _session_folder() -> Path | None:
    """Return the folder in which the calling Codex session began.

    Codex 0.173.0 lets a command name any working folder. Claude Code asks before it leaves the project.
    """
    session = drivers.session_id("codex")
    if not session:
        return None
    return session_folder(session)


def _belongs_to(project: Project, session: Project) -> bool:
    """Tell whether `project` is the session's own.

    A repository inside the session's does not count: the model could have made it, with a .git that borrows
    another's objects.
    """
    if session.git_dir:
        return project == session
    return project.root.is_relative_to(session.root)


def _drop_from_path(roots: list[Path]) -> None:
    """Remove relative folders, and folders under `roots`, from PATH.

    An active virtual environment puts a folder that the model can write at the head of PATH.
    """
    safe = [
        entry
        for entry in os.get_exec_path()
        if entry.startswith("/") and not any(map(Path(entry).resolve().is_relative_to, roots))
    ]
    os.environ.setdefault(FULL_PATH_VARIABLE, os.environ.get("PATH", os.defpath))
    os.environ["PATH"] = os.pathsep.join(safe)
