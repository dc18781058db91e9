"""`copair --confined`, which a model may run outside its sandbox without asking.

The model chooses the arguments and the current folder, and can write to the project. None of that may lead to a
command outside a sandbox, or to a file outside the project.
"""

import os
import re
from pathlib import Path

from copair.base.process.command import run
from copair.base.project import (
    CONFINED_VARIABLE,
    FULL_PATH_VARIABLE,
    Project,
    git_environment,
    is_confined,
    refuse_if_confined,
    repository_at,
)
from copair.hosts import programs

# With these, git would run a program of the repository's choosing on the project's files.
_GIT_PROGRAMS = ("filter.", "lfs.extension.", "lfs.customtransfer.")
# What `git lfs install --local` and `git-crypt init` write. Both programs are found on PATH.
_KNOWN_FILTERS = r"""true|git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)|"git-crypt" \w+"""


def confine() -> None:
    """Enter confined mode. `cli.confined` has the commands and options that it allows."""
    programs.extend_path()  # first, so that these folders are sifted too
    os.environ[CONFINED_VARIABLE] = "1"
    here = Path.cwd()
    session = _session_folder()
    _drop_from_path([folder for start in (here, session) if start and (folder := _top(start)) != Path.home()])
    project = repository_at(here)
    if session and not _belongs_to(project, repository_at(session)):
        refuse_if_confined(f"work in {here}, which is outside this session's project")
    if project.git_dir:
        if project.root != _top(here):  # core.worktree can point anywhere
            refuse_if_confined(f"work on {project.root} from {here}")
        configured = run(["git", "config", "--list", "--show-scope", "-z"], cwd=here, env=git_environment())
        fields = os.fsdecode(configured).split("\0")
        for scope, setting in zip(fields[::2], fields[1::2], strict=False):
            key, _, value = setting.partition("\n")
            is_program = scope in ("local", "worktree") and (
                key.startswith(_GIT_PROGRAMS) or re.fullmatch(r"merge\..*\.driver", key)
            )
            if is_program and not re.fullmatch(_KNOWN_FILTERS, value):
                refuse_if_confined(f"let git run this repository's {key}")


def require_inside_project(path: Path) -> None:
    if is_confined():
        root, real = _top(Path.cwd()), path.resolve()
        if root == Path.home() or not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
            refuse_if_confined(f"read {path}, which is outside the project")


def _top(folder: Path) -> Path:
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder).resolve()


def _session_folder() -> Path | None:
    """Codex lets a command name any working folder. Claude Code asks before it leaves the project."""
    from copair.agents import drivers

    if not (session := drivers.session_id("codex")):
        return None
    from copair.agents.codex.rollout import session_folder

    return session_folder(session)


def _belongs_to(project: Project, session: Project) -> bool:
    """A repository inside the session's could be the model's own making, with a .git that borrows another's objects."""
    if session.git_dir:
        return project == session
    return project.root.is_relative_to(session.root)


def _drop_from_path(roots: list[Path]) -> None:
    """An active virtual environment puts a folder that the model can write at the head of PATH."""
    safe = [
        entry
        for entry in os.get_exec_path()
        if entry.startswith("/") and not any(map(Path(entry).resolve().is_relative_to, roots))
    ]
    os.environ.setdefault(FULL_PATH_VARIABLE, os.environ.get("PATH", os.defpath))
    os.environ["PATH"] = os.pathsep.join(safe)
