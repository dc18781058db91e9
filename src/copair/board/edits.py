"""Adds, changes, moves and removes tasks, and checks each edit."""

import re
from collections import deque
from itertools import count

from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board.board import Board
from copair.board.model import CLOSED, NO_AREA, STARTED, Fields, Phase, Task, prefix_of
from copair.board.picker import require_in_areas, require_own
from copair.board.sql import read
from copair.board.verification import clear_tests

REQUIREMENT_FIELDS = ("title", "description", "exit_condition")


def add(board: Board, task: Task, note: str | None = None) -> Task:
    """Add a task. If its id is empty, it gets the next free one."""
    with board.writing():
        if task.id and not re.fullmatch(r"\w[\w.-]{0,63}", task.id):
            raise Refused(f"The id {task.id!r} is not valid. Use up to 64 letters, digits, dots and dashes.")
        if task.id and board.find(task.id):
            raise Refused(f"The id {task.id!r} is already in use.")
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
        task = replace(task, **_validate_fields(board, task.id, links))
        if task.parent_task:
            parent = board.get(task.parent_task)
            task = replace(task, area=task.area or parent.area, phase=task.phase or parent.phase)
        return _finish_edit(board, board.insert(task, "add"), note, newly_a_finding=True)


def edit(board: Board, task_id: str, fields: Fields, note: str | None = None) -> Task:
    with board.writing():
        before = board.get(task_id)
        if "area" in fields:  # else a task could be moved into a loop's areas, or out of its way
            require_in_areas(board, before)
            require_in_areas(board, replace(before, area=fields["area"]))
        task = board.update(before, "edit", **_validate_fields(board, before.id, fields))
        if reworded := [name for name in REQUIREMENT_FIELDS if getattr(task, name) != getattr(before, name)]:
            clear_tests(board, task, f"its {listed(reworded).replace('_', ' ')} changed")
        return _finish_edit(board, task, note, newly_a_finding=task.parent_task != before.parent_task)


def move(
    board: Board, task_id: str, status: str, details: Fields, note: str | None = None, holder: str | None = None
) -> Task:
    """Set a task's status and remove any block. Closing a task does not mark it as tested."""
    with board.writing():
        before = board.get(task_id)
        if status in STARTED:
            require_in_areas(board, before)
            require_own(board, before)
        is_closing = status in CLOSED
        if status not in STARTED:
            holder = None
        elif before.holder == board.who:
            holder = before.holder
        closed_at = before.closed if before.status == status else board.database.now()
        task = board.update(
            before,
            "move",
            status=status,
            holder=holder,
            closed=closed_at if is_closing else None,
            blocked=None,
            blocked_since=None,
            commit_id=before.commit_id if is_closing else None,  # or a run would treat it as already built
            **details,
        )
        reopened = task.is_open and not before.is_open
        if reopened:
            clear_tests(board, task, "it was reopened")
        return _finish_edit(board, task, note, newly_a_finding=reopened)


def block(board: Board, task_id: str, reason: str | None, note: str | None = None, **details: str) -> Task:
    if not (reason and reason.strip()):
        raise Refused("Cannot block a task without a reason. Pass --reason TEXT.")
    with board.writing():
        task = board.get(task_id)
        if not task.is_open:
            raise Refused(
                f"Cannot block {task.id}: it is {task.status}. `copair todo move {task.id} backlog` reopens it."
            )
        task = board.update(task, "block", blocked=reason, blocked_since=board.database.now(), holder=None, **details)
        return _finish_edit(board, task, note)


def unblock(board: Board, task_id: str, note: str | None = None, **details: str) -> Task:
    with board.writing():
        task = board.update(board.get(task_id), "unblock", blocked=None, blocked_since=None, **details)
        return _finish_edit(board, task, note)


def remove(board: Board, task_id: str, force: bool, reason: str | None = None) -> Task:
    with board.writing():
        task = board.get(task_id)
        waiting = board.dependents(task.id)
        findings = board.children(task.id)
        if (waiting or findings) and not force:
            others = listed([other.id for other in (*waiting, *findings)])
            raise Refused(
                f"Cannot remove {task.id}: it is referenced by {others}. Move it to dropped, or pass --force."
            )
        for other in waiting:
            board.update(other, "edit", dependencies=[name for name in other.dependencies if name != task.id])
        for other in findings:
            board.update(other, "edit", parent_task=None)
        if reason:
            task = board.update(task, "edit", reason=reason)
        board.delete(task)
        return task


def set_phase(board: Board, name: str, **fields: object) -> Phase:
    """Update a phase, or add it after the others."""
    with board.writing():
        phases = board.phases()
        known = next((phase for phase in phases if phase.name == name), None)
        phase = replace(known or Phase(name, max((phase.position for phase in phases), default=0) + 1), **fields)
        board.put_phase(known, phase)
        return phase


def _path_between(board: Board, starts: list[str], goal: str) -> list[str] | None:
    """Return the shortest chain of dependencies from one of `starts` to `goal`."""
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


def _validate_fields(board: Board, task_id: str, fields: Fields) -> Fields:
    """Check the fields, and return them with other tasks named by their exact ids."""
    fields = dict(fields)
    if "title" in fields and not (fields["title"] or "").strip():
        raise Refused("A task needs a title.")
    if fields.get("area"):  # wherever areas are chosen, commas separate them and spaces are trimmed
        if "," in fields["area"]:
            raise Refused(f"The area {fields['area']!r} is not valid. A task has one area, with no commas.")
        area = fields["area"].strip()
        fields["area"] = None if area in ("", NO_AREA) else area
    if "dependencies" in fields:
        fields["dependencies"] = list(
            dict.fromkeys(n if n == task_id else board.get(n).id for n in fields["dependencies"])
        )
        # No cycle can pass through a task on which nothing waits, which spares a new one the search.
        could_close = task_id in fields["dependencies"] or board.dependents(task_id)
        if could_close and (cycle := _path_between(board, fields["dependencies"], task_id)):
            raise Refused(f"Cannot add a dependency that makes a cycle: {' -> '.join([task_id, *cycle])}.")
    if fields.get("parent_task"):
        parent = board.get(fields["parent_task"])
        fields["parent_task"] = parent.parent_task or parent.id  # a finding of a finding is filed under the same task
        if fields["parent_task"] == task_id or board.children(task_id):
            raise Refused(f"Cannot file {task_id} under {parent.id}: findings are only one level deep.")
    if fields.get("phase"):
        set_phase(board, fields["phase"])
    return fields


def _finish_edit(board: Board, task: Task, note: str | None, newly_a_finding: bool = False) -> Task:
    """Add the note, clear the parent's test marks if a finding was opened, and reload the task."""
    if note:
        board.add_note(task.id, note)
    if newly_a_finding and task.is_open and task.parent_task:
        parent = board.find(task.parent_task)
        if parent:
            clear_tests(board, parent, f"the finding {task.id} is open")
    return board.get(task.id)


def _unused_id(board: Board, prefix: str) -> str:
    """Return the next id. A removed task's id is not reused, since commits and notes may name it."""
    ids = (f"{prefix}{number:03}" for number in count(read.highest_number(board.database, prefix) + 1))
    return next(name for name in ids if not board.history(name))


def _prefix(board: Board, given_id: str) -> str:
    """Return the prefix for new ids. The board's first task decides it."""
    prefix = board.settings().get("prefix")
    if prefix is not None:
        return prefix
    if given_id[-1:].isdigit():
        prefix = prefix_of(given_id)
    else:
        name = board.project_name
        letters = re.sub(r"[^A-Z]", "", name) or re.sub(r"[^a-z]", "", name.lower())[:2].upper() or "T"
        prefix = f"{letters}-"
    board.put_setting("prefix", prefix)
    return prefix
