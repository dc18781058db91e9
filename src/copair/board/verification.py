"""Records whether a task was tested, separately from whether it is done."""

from typing import Literal

from copair.base.errors import Refused
from copair.board.board import Board
from copair.board.model import AreaCounts, Task

_NO_E2E = {"e2e_tested": False, "e2e_how": None, "e2e_at": None}


def mark(board: Board, task_id: str, evidence: str | None, end_to_end: bool) -> Task:
    if not (evidence and evidence.strip()):
        raise Refused("Cannot record a test without evidence. Pass what was run and what it showed as --evidence TEXT.")
    with board.writing():
        task = board.get(task_id)
        now = board.database.now()
        if not end_to_end:
            return board.update(task, "tested", tested=True, tested_how=evidence, tested_at=now)
        if not task.tested:
            raise Refused(f"Cannot record an e2e test: {task.id} is not tested yet. Run `copair todo tested` first.")
        return board.update(task, "e2e", e2e_tested=True, e2e_how=evidence, e2e_at=now)


def clear_tests(board: Board, task: Task, because: str, only_e2e: bool = False) -> None:
    if task.e2e_tested or (task.tested and not only_e2e):
        untested = {} if only_e2e else {"tested": False, "tested_how": None, "tested_at": None}
        board.update(task, "untest", **untested, **_NO_E2E)
        level = "e2e tested" if only_e2e else "tested"
        board.add_note(task.id, f"No longer counts as {level}: {because}.")


def pass_due(counts: AreaCounts) -> Literal["build", "test", "e2e", "done"]:
    """Return the pass that an area is in."""
    if counts.open:
        return "build"
    if counts.tested < counts.done:
        return "test"
    if counts.e2e_tested < counts.done:
        return "e2e"
    return "done"
