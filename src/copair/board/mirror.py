"""Keeps a history for another tool's board, by recording each difference in a mirror in the user's cache."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

import msgspec

from copair.base.errors import Failure, Refused
from copair.base.homes import cache_home, private_folder
from copair.base.text import listed
from copair.board.board import filled_fields
from copair.board.model import BoardChange, BoardContents, Fields, Task
from copair.board.sql import read, schema, write
from copair.board.sql.connection import Database
from copair.board.sql.sqlite import Sqlite

SINCE = "watched_since"
WHO = "not recorded"
_Difference = tuple[str, Literal["task", "phase"], str, Fields | None, Fields | None]


def update(board_id: str, contents: BoardContents, copy_to: Path) -> None:
    """Record how `contents` differs from the mirror, then copy the mirror to `copy_to`."""
    names = [*(("task", task.id) for task in contents.tasks), *(("phase", phase.name) for phase in contents.phases)]
    if duplicates := [f"{kind} {name}" for (kind, name), times in Counter(names).items() if times > 1]:
        raise Refused(f"The board cannot be shown, because these occur twice: {listed(duplicates)}.")
    path = private_folder(cache_home() / "boards") / f"{board_id}.db"
    try:
        with closing(Sqlite(path, create=True)) as database:
            schema.create(database)
            with database.transaction(write=True):
                _record(database, contents)
            database.copy_to(copy_to)
    except Failure as failure:
        raise Failure("storage", f"The board's history in {path} cannot be used. Delete that file.") from failure


def _record(database: Database, contents: BoardContents) -> None:
    now = database.now()
    if SINCE not in read.settings(database):
        write.load(database, BoardContents({SINCE: now}, contents.phases, contents.tasks))
        return
    # As it would come back from storage, so that a value which JSON alters is not a difference every time.
    tasks = msgspec.json.decode(msgspec.json.encode(contents.tasks), type=list[Task])
    differences = list(_differences(read.contents(database), BoardContents({}, contents.phases, tasks)))
    for seq, difference in enumerate(differences, read.latest_seq(database) + 1):
        write.apply(database, BoardChange(seq, now, WHO, *difference))


def _differences(old: BoardContents, new: BoardContents) -> Iterator[_Difference]:
    old_phases, new_phases = ({phase.name: phase for phase in board.phases} for board in (old, new))
    for name in old_phases | new_phases:
        was = old_phases.get(name)
        now = new_phases.get(name)
        if was != now:
            yield "phase", "phase", name, msgspec.to_builtins(was), msgspec.to_builtins(now)
    known = {task.id: task for task in old.tasks}
    for task in new.tasks:
        if not (before := known.pop(task.id, None)):
            yield "add", "task", task.id, None, filled_fields(task)
        elif before != task:
            changed = [name for name in Task.__struct_fields__ if getattr(before, name) != getattr(task, name)]
            action = "move" if "status" in changed else "edit"
            yield action, "task", task.id, _only(before, changed), _only(task, changed)
    for task in known.values():
        yield "remove", "task", task.id, filled_fields(task), None


def _only(task: Task, names: list[str]) -> Fields:
    return {name: msgspec.to_builtins(getattr(task, name)) for name in names}
