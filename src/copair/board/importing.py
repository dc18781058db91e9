"""Adds another board's contents to a board, all or nothing. Only the tasks' ids are held in memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.spooling import batches
from copair.base.text import listed
from copair.board.board import Board, filled_fields
from copair.board.model import BoardChange, BoardContents, BoardStream, Filter, Phase, Task, prefix_setting
from copair.board.sql import read, write

MOST_APPENDED = 1000
"""An import of more tasks or changes than this is not appended to the backup, which is written anew."""


class ImportCounts(NamedTuple):
    imported: int
    already_here: int


def import_contents(board: Board, theirs: BoardStream) -> ImportCounts:
    """Import a board whose tasks can be read more than once. Identical tasks are skipped."""
    total = _count_unique("id", (task.id for task in theirs.tasks))
    _count_unique("phase", (phase.name for phase in theirs.phases))
    with board.writing():
        known = _already_here(board, theirs.tasks)

        def new_tasks() -> Iterator[Task]:
            return (task for task in theirs.tasks if task.id not in known)

        changes = _history(board, theirs.changes, new_tasks, last_own=board.revision())
        phases = _merge_phases(board, theirs.phases)
        own_settings = board.settings()
        offered = prefix_setting(task.id for task in new_tasks()) | theirs.settings
        settings = {name: value for name, value in offered.items() if name not in own_settings}
        _load(board, BoardStream(settings, phases, new_tasks(), changes))
    return ImportCounts(total - len(known), len(known))


def _count_unique(kind: str, names: Iterable[str]) -> int:
    """Count the names, and refuse any that is empty or repeated."""
    counts = Counter(names)
    if duplicates := [repr(name) for name, times in counts.items() if times > 1 or not name.strip()]:
        raise Refused(f"Nothing was imported: the {kind} {listed(duplicates)} is empty, or occurs twice.")
    return len(counts)


def _already_here(board: Board, tasks: Iterable[Task]) -> set[str]:
    """Return the ids of the tasks that the board has. Refuse if it has a different task under one of them."""
    known: set[str] = set()
    clashes = []
    for batch in batches(tasks):
        own = {task.id: task for task in board.tasks(Filter(ids=[task.id for task in batch]))}
        clashes += [task.id for task in batch if own.get(task.id, task) != task]
        known.update(own)
    if clashes:
        raise Refused(f"Nothing was imported: this board has other tasks under the ids {listed(clashes)}.")
    return known


def _merge_phases(board: Board, phases: list[Phase]) -> list[Phase]:
    """Return the phases that are new. One that was only named here gains what the other board says of it."""
    own_phases = {phase.name: phase for phase in board.phases()}
    for theirs in phases:
        if own := own_phases.get(theirs.name):
            if own.goal and theirs.goal and own.goal != theirs.goal:
                raise Refused(f"Nothing was imported: this board's phase {own.name!r} has another goal.")
            board.put_phase(own, own if own.goal else theirs)
    return [phase for phase in phases if phase.name not in own_phases]


def _history(
    board: Board, changes: Iterable[BoardChange], new_tasks: Callable[[], Iterable[Task]], last_own: int
) -> Iterator[BoardChange]:
    """Yield the changes that the board lacked as of `last_own`, then an `import` for each new task that has none."""
    with_history = set()
    for batch in batches(changes):
        recorded = read.recorded_changes(board.database, [change.subject for change in batch], last_own)
        for change in batch:
            if (change.at, change.subject, change.action) not in recorded:
                with_history.add(change.subject)
                yield change
    now = board.database.now()
    for task in new_tasks():
        if task.id not in with_history:
            yield BoardChange(0, now, board.who, "import", "task", task.id, before=None, after=filled_fields(task))


def _load(board: Board, new: BoardStream) -> None:
    """Write what is new, and note on the board what its backup needs."""
    tasks = list(islice(new.tasks, MOST_APPENDED + 1))
    if len(tasks) > MOST_APPENDED:
        write.load(board.database, new._replace(tasks=chain(tasks, new.tasks)))
        board.was_loaded = True
        return
    first = board.revision() + 1
    numbered = (replace(change, seq=seq) for seq, change in enumerate(new.changes, first))
    changes = list(islice(numbered, MOST_APPENDED + 1))
    write.load(board.database, new._replace(tasks=tasks, changes=chain(changes, numbered)))
    if 0 < len(changes) <= MOST_APPENDED and board.imported is None:
        board.imported = BoardContents(new.settings, new.phases, tasks, changes)
    elif changes or new.settings or new.phases:
        board.was_loaded = True
