"""How the tree and the board stand. The hook has no sandbox, so nothing here runs a program of the project's."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from copair import records
from copair.board import opening
from copair.board.foreign import read_any
from copair.board.model import Task
from copair.board.sql import read
from copair.board.sql.read import Filter
from copair.errors import Failure
from copair.laws.law import Law
from copair.process.command import run
from copair.project import SHARED_FOLDER, Project, git_environment, locate

MOST_FILES_WITHOUT_GIT = 50_000


class BoardState(NamedTuple):
    unfinished: list[Task]
    version: str = ""
    problem: str | None = None
    """Why it could not be read. Such a board never lets a loop finish."""


def board_state(project: Project, law: Law, areas: list[str], must_exist: bool) -> BoardState:
    named = law.path.parent.parent / law.board if law.board else None
    try:
        if named and named.resolve() != opening.board_file(project).resolve():
            tasks = read_any(named).tasks
            unfinished = [task for task in tasks if task.is_open and (not areas or task.area in areas)]
            return BoardState(unfinished, records.digest(tasks))
        if not (named or must_exist or opening.exists(project)):
            return BoardState([])
        with opening.open_board(project, "loop") as board:
            return BoardState(
                read.tasks(board.database, Filter(areas, only_open=True)), str(read.latest_seq(board.database))
            )
    except (Failure, OSError) as error:
        return BoardState([], problem=str(error))


def fingerprint(root: Path, board: BoardState) -> str:
    """By the files' sizes and times, since git would run filters to compare their content."""
    facts = []
    for name in _file_names(root):
        with suppress(OSError):
            info = os.lstat(root / name)
            facts.append((ascii(name), info.st_size, info.st_mtime_ns))
    return records.digest([sorted(facts), board.version])


def _file_names(root: Path) -> list[str]:
    if not locate(root).git_dir:
        names = (os.path.relpath(f"{parent}/{name}", root) for parent, _, files in os.walk(root) for name in files)
        return [name for name in islice(names, MOST_FILES_WITHOUT_GIT) if not name.startswith(f"{SHARED_FOLDER}/")]
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    return os.fsdecode(run(command, cwd=root, env=git_environment())).split("\0")[:-1]
