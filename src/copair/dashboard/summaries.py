"""Shortens tasks for lists. Long text is left for the full record, so that a page stays small."""

from collections import defaultdict
from collections.abc import Sequence

from copair.board.model import STARTED, Fields, Task
from copair.dashboard.sources import BoardView

_MAX_CHARACTERS = 300
_AS_STORED = ("id", "status", "severity", "points", "area", "phase", "holder", "tested", "e2e_tested", "closed")


def summaries(view: BoardView, tasks: Sequence[Task]) -> list[Fields]:
    waits = defaultdict(list)
    for wait in view.board.waits([task.id for task in tasks if task.is_open and task.dependencies]):
        waits[wait.task].append({"id": wait.waits_on, "status": wait.status})
    return [
        {
            **{name: getattr(task, name) for name in _AS_STORED},
            "title": clipped(task.title),
            "blocked": task.blocked and clipped(task.blocked),
            "started": task.status in STARTED,
            "parent_task": task.parent_task,
            "waits_on": waits[task.id],
        }
        for task in tasks
    ]


def clipped(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else text[: _MAX_CHARACTERS - 1] + "…"
