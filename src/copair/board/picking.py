"""Which task is next and why, and who holds it."""

from collections.abc import Sequence

from msgspec import Struct

from copair.board.board import Board
from copair.board.model import STARTED, Filter, Task
from copair.board.sql import read
from copair.errors import Refused
from copair.text import count

WAITING_SHOWN = 20


class Waiting(Struct, frozen=True):
    task: str
    title: str
    reason: str


class Pick(Struct, frozen=True):
    task: Task | None
    why: str
    waiting: list[Waiting] = []


def pick(board: Board, areas: Sequence[str], holder: str | None, claiming: bool = False) -> Pick:
    """A task that `holder` has already can be picked. One that anybody else holds cannot."""
    if board.areas and (outside := [area for area in areas if area not in board.areas]):
        return Pick(None, f"{_confined(board)}, so nothing in {', '.join(outside)} is offered.")
    areas = areas or board.areas
    with board.database.transaction(write=False):
        if task := read.first_startable(board.database, Filter(areas), holder, claiming=claiming):
            return Pick(task, _why(task))
        still_open = Filter(areas, only_open=True)
        where = f" in {', '.join(areas)}" if areas else ""
        if total := read.count(board.database, still_open):
            why = f"Nothing can be started{where}, though {count(total, 'task')} {'is' if total == 1 else 'are'} open."
            return Pick(None, why, why_waiting(board, read.tasks(board.database, still_open, WAITING_SHOWN)))
        if areas and not read.count(board.database, Filter(areas)):
            return Pick(None, f"No task has ever been{where}. Check the name with `copair todo tests`.")
        return Pick(None, f"Nothing is left{where}.")


def claim_next(board: Board, areas: Sequence[str], own_first: bool) -> Pick:
    """`own_first` is for a caller whose name is its own, so that a task held under that name is its work."""
    with board.writing():
        picked = pick(board, areas, board.who if own_first else None, claiming=True)
        return Pick(claim(board, picked.task.id), picked.why) if picked.task else picked


def require_in_areas(board: Board, task: Task) -> None:
    if board.areas and task.area not in board.areas:
        raise Refused(f"{_confined(board)}, and {task.id} is in {task.area or 'no area'}.")


def require_own(board: Board, task: Task) -> None:
    if task.holder not in (None, board.who) and not read.has_lapsed(board.database, task.id):
        raise Refused(f"{task.holder} holds {task.id}. `copair todo claim {task.id} --take-over` takes it.")


def startable(board: Board, task_id: str, or_held_by: str | None = None) -> Task:
    """The task, if the caller may start it. `or_held_by` is the beginning of other holders' names that do not count."""
    task = board.get(task_id)
    require_in_areas(board, task)
    if or_held_by is None or not (task.holder or "").startswith(or_held_by):
        require_own(board, task)
    if not task.is_open or task.status == "integrated" or task.blocked or read.waits(board.database, [task.id]):
        raise Refused(f"{task.id} cannot be started: {why_waiting(board, [task])[0].reason or f'it is {task.status}'}.")
    return task


def claim(board: Board, task_id: str, take_over: bool = False) -> Task:
    with board.writing():
        task = startable(board, task_id, or_held_by="" if take_over else None)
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


def why_waiting(board: Board, tasks: list[Task]) -> list[Waiting]:
    reasons: dict[str, list[str]] = {task.id: [] for task in tasks}
    for task in tasks:
        reasons[task.id] += [f"blocked: {task.blocked}"] if task.blocked else []
        reasons[task.id] += [f"held by {task.holder}"] if task.holder else []
        reasons[task.id] += [f"on {task.branch}, and not yet approved"] if task.status == "integrated" else []
    for wait in read.waits(board.database, list(reasons)):
        state = {None: "no longer exists", "dropped": "was dropped"}.get(wait.status, "is not done")
        reasons[wait.task].append(f"waits on {wait.waits_on}, which {state}")
    return [Waiting(task.id, task.title, "; ".join(reasons[task.id])) for task in tasks]


def _confined(board: Board) -> str:
    return f"This session's loop keeps it to {', '.join(board.areas)}"


def _why(task: Task) -> str:
    if task.status in STARTED:
        return "It is already started, and started work comes first."
    facts = [
        f"phase {task.phase}" if task.phase else "",
        task.severity or "",
        f"{task.points} points" if task.points else "",
    ]
    details = f" ({', '.join(filter(None, facts))})" if any(facts) else ""
    return f"Of what can be started, it is first by phase, severity, fewest points and id{details}."
