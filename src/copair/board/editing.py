"""Adding, changing, moving and removing tasks, and the rules that each must keep."""

import re
from collections import deque
from itertools import count

from msgspec.structs import replace

from copair.board.board import Board
from copair.board.model import CLOSED, STARTED, Fields, Phase, Task, prefix_of
from copair.board.picking import require_in_areas, require_own
from copair.board.sql import read
from copair.board.testing import clear_tests
from copair.errors import Refused
from copair.text import listed

WHAT_IT_ASKS_FOR = ("title", "description", "exit_condition")


def add(board: Board, task: Task, note: str | None = None) -> Task:
    """With an empty id, it gets the next one."""
    with board.writing():
        if task.id and not re.fullmatch(r"\w[\w.-]{0,63}", task.id):
            raise Refused(f"An id is up to 64 letters, digits, dots and dashes, and {task.id!r} is not.")
        if task.id and read.task(board.database, task.id):
            raise Refused(f"The id {task.id!r} is taken.")
        prefix = _prefix(board, task.id)
        task = replace(task, id=task.id or _unused_id(board, prefix))
        if len(board.areas) == 1 and not (task.area or task.parent_task):  # else the loop would never be offered it
            task = replace(task, area=board.areas[0])
        links = {
            "title": task.title,
            "area": task.area,
            "dependencies": task.dependencies,
            "parent_task": task.parent_task,
            "phase": task.phase,
        }
        task = replace(task, **_checked(board, task.id, links))
        if task.parent_task:
            parent = board.get(task.parent_task)
            task = replace(task, area=task.area or parent.area, phase=task.phase or parent.phase)
        return _finished(board, board.insert(task, "add"), note, newly_a_finding=True)


def edit(board: Board, task_id: str, fields: Fields, note: str | None = None) -> Task:
    with board.writing():
        before = board.get(task_id)
        if "area" in fields:  # else a task could be moved into a loop's areas, or out of its way
            require_in_areas(board, before)
            require_in_areas(board, replace(before, area=fields["area"]))
        task = board.update(before, "edit", **_checked(board, before.id, fields))
        if reworded := [name for name in WHAT_IT_ASKS_FOR if getattr(task, name) != getattr(before, name)]:
            clear_tests(board, task, f"its {listed(reworded).replace('_', ' ')} changed")
        return _finished(board, task, note, newly_a_finding=task.parent_task != before.parent_task)


def move(
    board: Board, task_id: str, status: str, details: Fields, note: str | None = None, holder: str | None = None
) -> Task:
    """Any move lifts a block. To close a task says nothing about its tests."""
    with board.writing():
        before = board.get(task_id)
        if status in STARTED:
            require_in_areas(board, before)
            require_own(board, before)
        task = board.update(
            before,
            "move",
            status=status,
            holder=(before.holder if before.holder == board.who else holder) if status in STARTED else None,
            closed=(before.closed if before.status == status else board.database.now()) if status in CLOSED else None,
            blocked=None,
            blocked_since=None,
            commit_id=before.commit_id if status in CLOSED else None,  # else a run would take it for built
            **details,
        )
        if reopened := task.is_open and not before.is_open:
            clear_tests(board, task, "it was reopened")
        return _finished(board, task, note, newly_a_finding=reopened)


def block(board: Board, task_id: str, reason: str | None, note: str | None = None) -> Task:
    if not (reason and reason.strip()):
        raise Refused("A block needs a reason: --reason TEXT.")
    with board.writing():
        if not (task := board.get(task_id)).is_open:
            raise Refused(f"{task.id} is {task.status}. Reopen it first: `copair todo move {task.id} backlog`.")
        return _finished(
            board, board.update(task, "block", blocked=reason, blocked_since=board.database.now(), holder=None), note
        )


def unblock(board: Board, task_id: str, note: str | None = None) -> Task:
    with board.writing():
        return _finished(board, board.update(board.get(task_id), "unblock", blocked=None, blocked_since=None), note)


def remove(board: Board, task_id: str, force: bool) -> Task:
    with board.writing():
        task = board.get(task_id)
        waiting, findings = read.dependents(board.database, task.id), read.children(board.database, task.id)
        if (waiting or findings) and not force:
            others = listed([other.id for other in (*waiting, *findings)])
            raise Refused(f"{others} would be left pointing at {task.id}. Move it to dropped, or pass --force.")
        for other in waiting:
            board.update(other, "edit", dependencies=[name for name in other.dependencies if name != task.id])
        for other in findings:
            board.update(other, "edit", parent_task=None)
        board.delete(task)
        return task


def set_phase(board: Board, name: str, **fields: object) -> Phase:
    """A phase that is new goes last."""
    with board.writing():
        phases = read.phases(board.database)
        known = next((phase for phase in phases if phase.name == name), None)
        phase = replace(known or Phase(name, max((phase.position for phase in phases), default=0) + 1), **fields)
        board.put_phase(known, phase)
        return phase


def path_between(board: Board, starts: list[str], goal: str) -> list[str] | None:
    """The shortest chain of dependencies from one of `starts` to `goal`."""
    came_from: dict[str, str | None] = dict.fromkeys(starts)
    queue = deque(starts)
    while queue:
        if (here := queue.popleft()) == goal:
            path = [here]
            while previous := came_from[path[-1]]:
                path.append(previous)
            return path[::-1]
        for other in read.dependencies_of(board.database, here):
            if other not in came_from:
                came_from[other] = here
                queue.append(other)
    return None


def _checked(board: Board, task_id: str, fields: Fields) -> Fields:
    """With other tasks named by their exact ids."""
    fields = dict(fields)
    if "title" in fields and not (fields["title"] or "").strip():
        raise Refused("A task needs a title.")
    if fields.get("area"):  # wherever areas are chosen, commas part them and spaces are trimmed
        if "," in fields["area"]:
            raise Refused(f"A task has one area, and {fields['area']!r} names several.")
        fields["area"] = fields["area"].strip() or None
    if "dependencies" in fields:
        fields["dependencies"] = list(
            dict.fromkeys(n if n == task_id else board.get(n).id for n in fields["dependencies"])
        )
        # No cycle can pass through a task on which nothing waits, which spares a new one the search.
        could_close = task_id in fields["dependencies"] or read.dependents(board.database, task_id)
        if could_close and (cycle := path_between(board, fields["dependencies"], task_id)):
            raise Refused(f"That would make a cycle: {' -> '.join([task_id, *cycle])}.")
    if fields.get("parent_task"):
        parent = board.get(fields["parent_task"])
        fields["parent_task"] = parent.parent_task or parent.id  # a finding of a finding hangs under the same task
        if fields["parent_task"] == task_id or read.children(board.database, task_id):
            raise Refused(f"Findings go one level deep, so {task_id} cannot hang under {parent.id}.")
    if fields.get("phase"):
        set_phase(board, fields["phase"])
    return fields


def _finished(board: Board, task: Task, note: str | None, newly_a_finding: bool = False) -> Task:
    if note:
        board.add_note(task.id, note)
    if (
        newly_a_finding
        and task.is_open
        and task.parent_task
        and (parent := read.task(board.database, task.parent_task))
    ):
        clear_tests(board, parent, f"the finding {task.id} is open")
    return board.get(task.id)


def _unused_id(board: Board, prefix: str) -> str:
    """That of a removed task is not used again, since commits and notes may name it."""
    ids = (f"{prefix}{number:03}" for number in count(read.highest_number(board.database, prefix) + 1))
    return next(name for name in ids if not read.history(board.database, name))


def _prefix(board: Board, given_id: str) -> str:
    """A board's first task settles it."""
    if (prefix := read.settings(board.database).get("prefix")) is None:
        name = board.project_name
        letters = re.sub(r"[^A-Z]", "", name) or re.sub(r"[^a-z]", "", name.lower())[:2].upper() or "T"
        board.put_setting("prefix", prefix := prefix_of(given_id) if given_id[-1:].isdigit() else f"{letters}-")
    return prefix
