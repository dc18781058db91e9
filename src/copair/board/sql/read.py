"""The queries that read a board."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from copair.base.spooling import BATCH_SIZE, batches
from copair.board.model import (
    LEASED,
    NO_AREA,
    AreaCounts,
    BoardChange,
    BoardContents,
    BoardStream,
    Filter,
    Note,
    OpenDependency,
    Phase,
    Task,
)
from copair.board.sql.connection import Database, Row

COLUMNS = tuple(name for name in Task.__struct_fields__ if name not in ("dependencies", "notes"))
# The order of `next`. These columns are derived as a task is written, so that one index holds the order.
ORDER = "status_rank, phase_rank, severity_rank, points_rank, number, id"
IS_OPEN = "status_rank < 2"
IS_DROPPED = "status_rank = 3"
IS_TO_DO = f"{IS_OPEN} AND status <> 'integrated'"
_WAITS_UNLESS = """EXISTS (
    SELECT 1 FROM dependency LEFT JOIN task AS other ON other.id = waits_on
    WHERE dependency.task = task.id AND (other.status IS NULL OR NOT ({}))
)"""
WAITS = _WAITS_UNLESS.format("other.status = 'done'")
_WAITS_ON_BRANCH = _WAITS_UNLESS.format(
    "other.status = 'done' OR other.status = 'integrated' AND COALESCE(other.branch, '') = ?"
)
# Found in the work of a run, which nobody has approved yet.
_IS_EARLY_FINDING = """source IS NOT NULL AND EXISTS (
    SELECT 1 FROM task AS parent
    WHERE parent.id = task.parent_task AND parent.branch IS NOT NULL AND parent.status <> 'done'
)"""
_A_RUN_MAY_BUILD = f"status <> 'wait_for_roast' AND NOT {_WAITS_ON_BRANCH} AND NOT ({_IS_EARLY_FINDING})"
_HAS_LEASE = "holder IN (SELECT lease.holder FROM lease WHERE expires > ?)"
_HAS_LAPSED = f"holder LIKE '{LEASED}%' AND NOT {_HAS_LEASE}"


def task(database: Database, task_id: str) -> Task | None:
    return next(iter(tasks_where(database, "id = ?", task_id)), None)


def tasks(database: Database, wanted: Filter, limit: int | None = None) -> list[Task]:
    condition, values = condition_for(wanted)
    return tasks_where(database, condition, *values, limit=limit)


def stream_tasks(database: Database, wanted: Filter) -> Iterator[Task]:
    condition, values = condition_for(wanted)
    return stream_where(database, condition, *values)


def stream_where(database: Database, condition: str, *values: object) -> Iterator[Task]:
    """Yield the matching tasks in order, with only their ids in memory. The caller holds a transaction."""
    # With the plus, SQLite sorts the matches. It would otherwise look up every task in the order of the index.
    ids = database.rows(f"SELECT id FROM task WHERE {condition} ORDER BY +{ORDER}", *values)
    for batch in batches(row[0] for row in ids):
        yield from tasks(database, Filter(ids=batch))


def first_startable(
    database: Database, wanted: Filter, holder: str | None, branch: str | None = None, claiming: bool = False
) -> Task | None:
    """Return the first startable task that nobody holds, or that `holder` does.

    `branch` is the one on which a run would build it.
    """
    condition, values = condition_for(wanted)
    condition += f" AND {IS_TO_DO} AND blocked IS NULL AND (holder IS NULL OR holder = ? OR {_HAS_LAPSED})"
    values += [holder, database.now()]
    if branch:
        condition += f" AND {_A_RUN_MAY_BUILD}"
        values.append(branch)
    else:
        condition += f" AND NOT {WAITS}"
    locking = database.SKIP_LOCKED if claiming else ""
    first = database.value(f"SELECT id FROM task WHERE {condition} ORDER BY {ORDER} LIMIT 1 {locking}", *values)
    return task(database, first) if first else None


def has_lapsed(database: Database, task_id: str) -> bool:
    return bool(database.value(f"SELECT 1 FROM task WHERE id = ? AND {_HAS_LAPSED}", task_id, database.now()))


def being_built(database: Database, branch: str) -> list[Task]:
    """Return the tasks for this branch that a worker holds under a live lease."""
    return tasks_where(database, f"{IS_OPEN} AND branch = ? AND {_HAS_LEASE}", branch, database.now())


def children(database: Database, task_id: str) -> list[Task]:
    return tasks_where(database, "parent_task = ?", task_id)


def dependents(database: Database, task_id: str) -> list[Task]:
    return tasks_where(database, "id IN (SELECT task FROM dependency WHERE waits_on = ?)", task_id)


def held_by(database: Database, holder: str) -> list[Task]:
    return tasks_where(database, f"{IS_OPEN} AND holder = ?", holder)


def filed_from(database: Database, source: str) -> Task | None:
    return next(iter(tasks_where(database, "source = ?", source)), None)


def dependencies_of(database: Database, task_id: str) -> list[str]:
    return [row[0] for row in database.rows("SELECT waits_on FROM dependency WHERE task = ?", task_id)]


def waits(database: Database, task_ids: Sequence[str]) -> list[OpenDependency]:
    """Return the dependencies of these tasks that are not done."""
    statement = """SELECT task, waits_on, status FROM dependency LEFT JOIN task ON id = waits_on
                   WHERE (status IS NULL OR status <> 'done') AND task IN ({}) ORDER BY task, position"""
    return [OpenDependency(*row) for row in _for_ids(database, statement, task_ids)]


def count(database: Database, wanted: Filter) -> int:
    condition, values = condition_for(wanted)
    return int(database.value(f"SELECT COUNT(*) FROM task WHERE {condition}", *values))


def area_counts(database: Database) -> list[AreaCounts]:
    conditions = (IS_OPEN, "status = 'done'", "status = 'done' AND tested = 1", "status = 'done' AND e2e_tested = 1")
    sums = ", ".join(f"SUM(CASE WHEN {condition} THEN 1 ELSE 0 END)" for condition in conditions)
    rows = database.rows(f"SELECT area, {sums} FROM task WHERE status <> 'dropped' GROUP BY area")
    return sorted((AreaCounts(*row) for row in rows), key=lambda counts: (counts.area is None, counts.area))


def highest_number(database: Database, prefix: str) -> int:
    return int(database.value("SELECT MAX(number) FROM task WHERE prefix = ?", prefix) or 0)


def phases(database: Database) -> list[Phase]:
    rows = database.rows("SELECT name, position, goal, status, label FROM phase")
    return sorted((Phase(*row) for row in rows), key=lambda phase: (phase.position, phase.name))


def settings(database: Database) -> dict[str, str]:
    return dict(database.rows("SELECT name, value FROM setting ORDER BY name"))


def latest_seq(database: Database) -> int:
    """Return the number of the last write, which also tells whether the board has changed."""
    return int(database.value("SELECT MAX(seq) FROM change") or 0)


def changes_from(database: Database, seq: int) -> list[BoardChange]:
    return changes_where(database, "seq >= ? ORDER BY seq", seq)


def stream_changes(database: Database) -> Iterator[BoardChange]:
    batch = changes_where(database, "1 = 1 ORDER BY seq LIMIT ?", BATCH_SIZE)
    while batch:
        yield from batch
        batch = changes_where(database, "seq > ? ORDER BY seq LIMIT ?", batch[-1].seq, BATCH_SIZE)


def recorded_changes(database: Database, subjects: Sequence[str], last_seq: int) -> set[Row]:
    """Return the time, subject and action of each change to these subjects, up to `last_seq`."""
    statement = f"SELECT at, subject, action FROM change WHERE seq <= {last_seq:d} AND subject IN ({{}})"
    return set(_for_ids(database, statement, subjects))


def history(database: Database, subject: str) -> list[BoardChange]:
    return changes_where(database, "subject = ? ORDER BY seq", subject)


def contents(database: Database) -> BoardContents:
    with database.transaction(write=False):
        return BoardContents(settings(database), phases(database), tasks(database, Filter()), changes_from(database, 0))


def stream(database: Database) -> BoardStream:
    """Return the whole board, to be read once. The caller holds a transaction until then."""
    return BoardStream(settings(database), phases(database), stream_tasks(database, Filter()), stream_changes(database))


def condition_for(wanted: Filter) -> tuple[str, list[object]]:
    has_status = "(status IN ({}) OR blocked <> '')" if wanted.or_blocked else "status IN ({})"
    has_area = "(area IN ({}) OR area IS NULL)" if NO_AREA in wanted.areas else "area IN ({})"
    choices = {
        has_area: wanted.areas,
        "severity IN ({})": wanted.severities,
        has_status: wanted.statuses,
        "phase IN ({})": [wanted.phase] if wanted.phase else (),
        "id IN ({})": wanted.ids,
        "id NOT IN ({})": wanted.other_than,
    }
    conditions = [test.format(placeholders(values)) for test, values in choices.items() if values]
    if wanted.only_open:
        conditions.append(IS_OPEN)
    return " AND ".join(conditions) or "1 = 1", [value for values in choices.values() for value in values]


def tasks_where(
    database: Database, condition: str, *values: object, limit: int | None = None, offset: int = 0
) -> list[Task]:
    page = "" if limit is None else f"LIMIT {limit:d} OFFSET {offset:d}"
    with database.transaction(write=False):
        rows = database.rows(
            f"SELECT {', '.join(COLUMNS)} FROM task WHERE {condition} ORDER BY {ORDER} {page}", *values
        )
        ids = [row[0] for row in rows]
        waits_on, notes = defaultdict(list), defaultdict(list)
        for owner, other in _for_ids(
            database, "SELECT task, waits_on FROM dependency WHERE task IN ({}) ORDER BY position", ids
        ):
            waits_on[owner].append(other)
        for owner, *note in _for_ids(
            database, "SELECT task, at, who, text FROM note WHERE task IN ({}) ORDER BY position", ids
        ):
            notes[owner].append(Note(*note))
    return [_as_task(row, waits_on[row[0]], notes[row[0]]) for row in rows]


def changes_where(database: Database, clauses: str, *values: object) -> list[BoardChange]:
    rows = database.rows(
        f"SELECT seq, at, who, action, kind, subject, fields_before, fields_after FROM change WHERE {clauses}", *values
    )
    return [BoardChange(*row[:6], *(text and msgspec.json.decode(text) for text in row[6:])) for row in rows]


def placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _for_ids(database: Database, statement: str, ids: Sequence[str]) -> list[Row]:
    return [row for batch in batches(ids) for row in database.rows(statement.format(placeholders(batch)), *batch)]


def _as_task(row: Row, dependencies: list[str], notes: list[Note]) -> Task:
    fields = dict(zip(COLUMNS, row, strict=True))
    points = fields["points"]
    fields |= {"tested": bool(fields["tested"]), "e2e_tested": bool(fields["e2e_tested"])}
    fields |= {
        "extra": msgspec.json.decode(fields["extra"]),
        "points": int(points) if points is not None and points % 1 == 0 else points,
    }
    return Task(**fields, dependencies=dependencies, notes=notes)
