"""Taking another board in, whole or not at all."""

from collections import Counter

from copair.board.board import Board, filled_fields
from copair.board.model import Change, Contents, usual_prefix
from copair.board.sql import read, write
from copair.errors import Refused
from copair.text import listed


def take_in(board: Board, contents: Contents) -> int:
    """How many tasks were new. Those that are here already, unchanged, are passed over."""
    for kind, names in (
        ("id", [task.id for task in contents.tasks]),
        ("phase", [phase.name for phase in contents.phases]),
    ):
        if doubled := [name for name, times in Counter(names).items() if times > 1 or not name.strip()]:
            raise Refused(
                f"Nothing was imported: the {kind} {listed(list(map(repr, doubled)))} is empty, or occurs twice."
            )
    with board.writing():
        ours = read.contents(board.database)
        known = {task.id: task for task in ours.tasks}
        if clashes := [task.id for task in contents.tasks if known.get(task.id, task) != task]:
            raise Refused(f"Nothing was imported: this board has other tasks under the ids {listed(clashes)}.")
        tasks = [task for task in contents.tasks if task.id not in known]
        for theirs in contents.phases:  # a phase that was only named here gains what the other board says of it
            if own := next((phase for phase in ours.phases if phase.name == theirs.name), None):
                if own.goal and theirs.goal and own.goal != theirs.goal:
                    raise Refused(f"Nothing was imported: this board's phase {own.name!r} has another goal.")
                board.put_phase(own, own if own.goal else theirs)
        phases = [phase for phase in contents.phases if all(phase.name != other.name for other in ours.phases)]
        recorded = {(change.at, change.subject, change.action) for change in ours.changes}
        changes = [change for change in contents.changes if (change.at, change.subject, change.action) not in recorded]
        with_history, now = {change.subject for change in changes}, board.database.now()
        changes += [
            Change(0, now, board.who, "import", "task", t.id, None, filled_fields(t))
            for t in tasks
            if t.id not in with_history
        ]
        settings = usual_prefix(tasks) | contents.settings
        write.load(board.database, Contents(settings | ours.settings, phases, tasks, changes))
        board.was_loaded = True
        return len(tasks)
