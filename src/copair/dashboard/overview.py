"""A board at a glance: what is under way, what follows, and how far it has come."""

from bisect import bisect_right
from collections import Counter
from datetime import UTC, date, datetime
from itertools import accumulate

from copair.board import picker
from copair.board.model import STARTED, Fields, Task, TaskSearch
from copair.board.verification import pass_due
from copair.dashboard.sources import BoardView
from copair.dashboard.summaries import clipped, summaries

STARTED_SHOWN = 12
OTHERS_SHOWN = 5
POINTS_IN_TIME = 60
BLOCKED = TaskSearch(facets=[("status", "blocked")])


def overview(view: BoardView) -> Fields:
    return {
        **wall(view),
        "stuck": view.board.count_matches(TaskSearch(group="stuck")),
        "blocked": summaries(view, view.board.search(BLOCKED, OTHERS_SHOWN)),
        "blocked_total": view.board.count_matches(BLOCKED),
        "integrated": view.board.count_matches(TaskSearch(facets=[("status", "integrated")])),
        "done": summaries(view, view.board.last_done(OTHERS_SHOWN)),
        "areas": [counts._asdict() | {"pass": pass_due(counts)} for counts in view.board.area_counts()],
        "timeline": _timeline(view.board.created_by_day(), view.board.done_by_day()),
    }


def wall(view: BoardView) -> Fields:
    picked = pick(view)
    return {
        "started": summaries(view, view.board.search(TaskSearch(group="started"), STARTED_SHOWN)),
        "started_total": view.board.count_matches(TaskSearch(group="started")),
        "ready": summaries(view, _ready(view)),
        "next": picked.task and picked.task.id,
        "why": picked.why,
        "waiting": [
            {"id": one.task, "title": clipped(one.title), "reason": clipped(one.reason)} for one in picked.waiting
        ],
    }


def pick(view: BoardView) -> picker.Pick:
    """Pick what `todo next` would give a caller who holds nothing, unless the board's own tool decides."""
    if view.startable is None:
        return picker.pick(view.board, (), None)
    if first := view.board.find_all(view.startable[:1]):
        return picker.Pick(first[0], "The board's own tool puts it first.")
    return picker.Pick(None, "The board's own tool finds nothing to start.")


def _ready(view: BoardView) -> list[Task]:
    if view.startable is None:
        return view.board.search(TaskSearch(group="ready"), OTHERS_SHOWN)
    enough = OTHERS_SHOWN + view.board.count_matches(TaskSearch(group="started"))
    tasks = view.board.find_all(view.startable[:enough])
    return [task for task in tasks if task.status not in STARTED][:OTHERS_SHOWN]


def _timeline(created: dict[str | None, int], done: dict[str | None, int]) -> list[Fields]:
    """Return running totals on evenly spaced days, up to today. A task with no date counts from the start."""
    series = {"total": _by_ordinal(created), "done": _by_ordinal(done)}
    if not (dated := [day for counts in series.values() for day in counts if day]):
        return []
    first, last = max(min(dated) - 1, 1), max(*dated, datetime.now(UTC).toordinal())
    days = sorted({first + round((last - first) * step / POINTS_IN_TIME) for step in range(POINTS_IN_TIME + 1)})
    points: list[Fields] = [{"day": date.fromordinal(day).isoformat()} for day in days]
    for name, counts in series.items():
        known = sorted(counts)
        totals = [0, *accumulate(counts[day] for day in known)]
        for point, day in zip(points, days, strict=True):
            point[name] = totals[bisect_right(known, day)]
    return points


def _by_ordinal(counts: dict[str | None, int]) -> Counter[int]:
    by_ordinal: Counter[int] = Counter()
    for day, number in counts.items():
        try:
            by_ordinal[date.fromisoformat(day or "").toordinal()] += number
        except ValueError:
            by_ordinal[0] += number
    return by_ordinal
