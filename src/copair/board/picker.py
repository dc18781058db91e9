"""Picks the next task, explains why, and records who holds it."""

from collections.abc import Sequence

from msgspec import Struct

from copair.base.errors import Refused
from copair.base.text import count
from copair.board.board import Board
from copair.board.model import NO_AREA, STARTED, Filter, Task
from copair.board.sql import read

WAITING_SHOWN = 20


class WaitingTask(Struct, frozen=True):
    task: str
    title: str
    reason: str


class Pick(Struct, frozen=True):
    task: Task | None
    why: str
    waiting: list[WaitingTask] = []


def pick(board: Board, areas: Sequence[str], holder: str | None, claiming: bool = False) -> Pick:
    """Pick the next task to start.

    A task that `holder` has already can be picked. One that anybody else holds cannot.
    """
    if board.areas and (outside := [area for area in areas if area not in board.areas]):
        return Pick(None, f"{_area_limit(board)}, so nothing in {', '.join(outside)} is offered.")
    areas = areas or board.areas
    with board.reading():
        if task := read.first_startable(board.database, Filter(areas), holder, claiming=claiming):
            return Pick(task, _reason_for_pick(task))
        still_open = Filter(areas, only_open=True)
        where = f" in {', '.join(areas)}" if areas else ""
        if total := board.count(still_open):
            why = f"Nothing can be started{where}, though {count(total, 'task')} {'is' if total == 1 else 'are'} open."
            return Pick(None, why, why_waiting(board, board.tasks(still_open, WAITING_SHOWN)))
        if areas and not board.count(Filter(areas)):
            return Pick(None, f"No task has ever been{where}. Check the name with `copair todo tests`.")
        return Pick(None, f"Nothing is left{where}.")


def claim_next(board: Board, areas: Sequence[str], own_first: bool) -> Pick:
    """Pick the next task and claim it. With `own_first`, a task that the caller already holds can be picked."""
    with board.writing():
        picked = pick(board, areas, board.who if own_first else None, claiming=True)
        return Pick(claim(board, picked.task.id), picked.why) if picked.task else picked


def require_in_areas(board: Board, task: Task) -> None:
    if board.areas and (task.area or NO_AREA) not in board.areas:
        raise Refused(f"Cannot work on {task.id}, which is in {task.area or 'no area'}. {_area_limit(board)}.")


def require_own(board: Board, task: Task) -> None:
    if task.holder not in (None, board.who) and not read.has_lapsed(board.database, task.id):
        raise Refused(
            f"Cannot start {task.id}: {task.holder} holds it. `copair todo claim {task.id} --take-over` takes it."
        )


def require_startable(board: Board, task_id: str, or_held_by: str | None = None) -> Task:
    """Return the task, or refuse if the caller may not start it.

    A holder whose name begins with `or_held_by` is ignored.
    """
    task = board.get(task_id)
    require_in_areas(board, task)
    if or_held_by is None or not (task.holder or "").startswith(or_held_by):
        require_own(board, task)
    if not task.is_open or task.status == "integrated" or task.blocked or board.waits([task.id]):
        raise Refused(f"{task.id} cannot be started: {why_waiting(board, [task])[0].reason or f'it is {task.status}'}.")
    return task


def claim(board: Board, task_id: str, take_over: bool = False) -> Task:
    with board.writing():
        task = require_startable(board, task_id, or_held_by="" if take_over else None)
        action = "claim" if task.holder in (None, board.who) else "take_over"
        return board.update(
            task, action, holder=board.who, status=task.status if task.status in STARTED else "in_progress"
        )


def release(board: Board, task_id: str) -> Task:
    with board.writing():
        task = board.get(task_id)
        return board.update(
            task, "release", holder=None, status="backlog" if task.status == "in_progress" else task.status
        )


def why_waiting(board: Board, tasks: list[Task]) -> list[WaitingTask]:
    reasons: dict[str, list[str]] = {task.id: [] for task in tasks}
    for task in tasks:
        if task.blocked:
            reasons[task.id].append(f"blocked: {task.blocked}")
        if task.holder:
            reasons[task.id].append(f"held by {task.holder}")
        if task.status == "integrated":
            reasons[task.id].append(f"on {task.branch}, and not yet approved")
    for wait in board.waits(list(reasons)):
        state = {None: "no longer exists", "dropped": "was dropped"}.get(wait.status, "is not done")
        reasons[wait.task].append(f"waits on {wait.waits_on}, which {state}")
    return [WaitingTask(task.id, task.title, "; ".join(reasons[task.id])) for task in tasks]


def _area_limit(board: Board) -> str:
    return f"This session's loop is limited to {', '.join(board.areas)}"


def _reason_for_pick(task: Task) -> str:
    if task.status in STARTED:
        return "It is already started, and started work comes first."
    facts = []
    if task.phase:
        facts.append(f"phase {task.phase}")
    if task.severity:
        facts.append(task.severity)
    if task.points:
        facts.append(f"{task.points} points")
    details = f" ({', '.join(facts)})" if facts else ""
    return f"Of what can be started, it is first by phase, severity, fewest points and id{details}."
