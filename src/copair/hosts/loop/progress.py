"""Reads the state of the working tree and the board.

The hook has no sandbox, so nothing here runs a program of the project's.
"""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from copair.base import records
from copair.base.environment import git_environment
from copair.base.errors import Failure
from copair.base.process.command import CommandFailed, run
from copair.base.project import SHARED_FOLDER, Project, repository_at
from copair.base.text import listed
from copair.board import lifecycle
from copair.board.foreign import read_any
from copair.board.model import NO_AREA, Filter, Task
from copair.config.model import AGENTS
from copair.hosts.loop import law as laws
from copair.hosts.loop.law import Law

MAX_FILES_WITHOUT_GIT = 50_000
LOG_SUFFIXES = (".log", "nohup.out")


class BoardState(NamedTuple):
    unfinished: list[Task]
    version: str = ""
    problem: str | None = None
    """Why it cannot say that the work is done. Such a board never lets a loop finish."""
    warning: str | None = None


def board_state(project: Project, law: Law, areas: list[str], must_exist: bool) -> BoardState:
    try:
        if other := other_board(project, law):
            return _state_of_another(read_any(other).tasks, areas)
        if law.board or must_exist or lifecycle.exists(project) or lifecycle.notices_for_a_new_board(project):
            return _state_of_our_own(project, areas)
        return BoardState([])
    except (Failure, OSError) as error:
        return BoardState([], problem=f"the board cannot be read: {error}")


def other_board(project: Project, law: Law) -> Path | None:
    """Return the path of the law's board, unless it is copair's.

    A linked worktree has none of the main one's untracked files, so both are searched.
    """
    if not law.board:
        return None
    places = [root / law.board for root in (laws.root_of(law.path), project.main_root)]
    if lifecycle.board_file(project).resolve() in map(Path.resolve, places):
        return None
    return next(filter(Path.exists, places), places[0])


def claimed_by(project: Project, session: str) -> list[Task]:
    with suppress(Failure), lifecycle.open_board(project, "loop") as board:
        return [task for agent in AGENTS for task in board.held_by(f"{agent}:{session}")]
    return []


def fingerprint(project: Project, law: Law, board: BoardState) -> str:
    """Hash the board's version and the files' sizes and times. Comparing content would make git run filters."""
    facts = []
    for root in {project.root, laws.root_of(law.path)}:
        for name in _file_names(root):
            if not name.endswith(LOG_SUFFIXES):
                path = f"{root}/{name}"  # pathlib is slow for this many files
                with suppress(OSError):
                    info = os.lstat(path)
                    facts.append((ascii(path), info.st_size, info.st_mtime_ns))
    return records.digest([sorted(facts), board.version])


def _state_of_another(tasks: list[Task], areas: list[str]) -> BoardState:
    unfinished = [task for task in tasks if task.is_open and (not areas or (task.area or NO_AREA) in areas)]
    known = {task.area for task in tasks if task.area}
    if NO_AREA in areas and any(not task.area for task in tasks):
        known.add(NO_AREA)
    return _with_areas_checked(BoardState(unfinished, records.digest(tasks)), areas, known, bool(tasks))


def _state_of_our_own(project: Project, areas: list[str]) -> BoardState:
    with lifecycle.open_board(project, "loop") as board:
        seq = board.revision()
        if not seq and (elsewhere := lifecycle.notices_for_a_new_board(project)):
            return BoardState([], problem=f"the board is new and empty. {' '.join(elsewhere)}")
        state = BoardState(board.tasks(Filter(areas, only_open=True)), str(seq))
        known = {counts.area for counts in board.area_counts() if counts.area}
        known |= {area for area in areas if board.count(Filter([area]))}  # all of its tasks may be dropped
        return _with_areas_checked(state, areas, known, bool(board.count(Filter())))


def _with_areas_checked(state: BoardState, areas: list[str], known: set[str], has_tasks: bool) -> BoardState:
    """Add a problem or a warning for unknown areas. A mistyped area has nothing open, and would look finished."""
    unknown = [area for area in areas if area not in known]
    if not (unknown and has_tasks):
        return state
    message = f"no task is in the area {listed(list(map(repr, unknown)))}. "
    message += f"The board's areas are: {listed(sorted(known), 20)}." if known else "The board has no areas."
    return state._replace(problem=message) if unknown == areas else state._replace(warning=message)


def _file_names(root: Path) -> list[str]:
    if not repository_at(root).git_dir:
        names = (os.path.relpath(f"{parent}/{name}", root) for parent, _, files in os.walk(root) for name in files)
        return [name for name in islice(names, MAX_FILES_WITHOUT_GIT) if not name.startswith(f"{SHARED_FOLDER}/")]
    return _listed_by_git(root)


def _listed_by_git(root: Path) -> list[str]:
    """List the files that git does not ignore, including those in submodules and nested repositories."""
    command = ["git", "--git-dir=.git", "--work-tree=.", "-c", "core.fsmonitor=", "ls-files", "-z"]
    offline = git_environment() | {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone fetches with a program that it names
    output = run([*command, "--cached", "--others", "--exclude-standard"], cwd=root, env=offline)
    names = []
    for name in os.fsdecode(output).split("\0")[:-1]:
        if os.path.lexists(f"{root}/{name}/.git") and root.resolve() in (root / name).resolve().parents:
            with suppress(CommandFailed):
                names += [f"{name.rstrip('/')}/{inner}" for inner in _listed_by_git(root / name)]
        else:
            names.append(name)
    return names
