"""The statements that write to a board.

Every write is a `BoardChange`, so replaying the changes gives the same board.
"""

from collections.abc import Sequence

import msgspec
from msgspec.structs import astuple, replace

from copair.base.spooling import batches
from copair.board.model import (
    CLOSED,
    SEVERITIES,
    STARTED,
    BoardChange,
    BoardContents,
    BoardStream,
    Fields,
    Phase,
    Task,
    number_of,
    prefix_of,
)
from copair.board.sql import read
from copair.board.sql.connection import Database
from copair.board.sql.read import COLUMNS, placeholders

_DERIVED = ("prefix", "number", "status_rank", "phase_rank", "severity_rank", "points_rank")
_UNESTIMATED = 1e9


def apply(database: Database, change: BoardChange) -> None:
    """Make the change and record it. The caller holds a write transaction."""
    subject, after = change.subject, change.after
    if change.kind == "task":
        _apply_to_task(database, subject, after)
    elif change.kind == "note" and after:
        position = database.value("SELECT COUNT(*) FROM note WHERE task = ?", subject)
        database.rows(
            "INSERT INTO note VALUES (?, ?, ?, ?, ?)", subject, position, change.at, change.who, after["text"]
        )
    elif change.kind == "phase":
        known: Fields = next(
            (msgspec.to_builtins(phase) for phase in read.phases(database) if phase.name == subject), {}
        )
        _put_phases(database, [msgspec.convert(known | after, Phase)] if after else [], in_place_of=subject)
    elif after:
        _put_settings(database, {subject: after["value"]})
    _log(database, [change])


def load(database: Database, contents: BoardContents | BoardStream) -> None:
    """Add what another board held, with its history after this one's own."""
    _put_settings(database, contents.settings)
    _put_phases(database, contents.phases)
    for tasks in batches(contents.tasks):
        _insert_tasks(database, tasks)
    first = read.latest_seq(database) + 1
    for changes in batches(replace(change, seq=seq) for seq, change in enumerate(contents.changes, first)):
        _log(database, changes)


def put_lease(database: Database, holder: str, seconds: float) -> None:
    """Start or renew a lease.

    This is the only write that is not recorded: a heartbeat is not history, and a restored board has no live leases.
    """
    database.rows("DELETE FROM lease WHERE holder = ? OR expires < ?", holder, database.now())
    database.rows("INSERT INTO lease VALUES (?, ?)", holder, database.now(seconds))


def _apply_to_task(database: Database, task_id: str, after: Fields | None) -> None:
    known = read.task(database, task_id)
    if known:
        for table, column in (("note", "task"), ("dependency", "task"), ("task", "id")):
            database.rows(f"DELETE FROM {table} WHERE {column} = ?", task_id)
    if after is not None:
        _insert_tasks(database, [msgspec.convert((msgspec.to_builtins(known) or {}) | after, Task)])


def _insert_tasks(database: Database, tasks: Sequence[Task]) -> None:
    ranks = _phase_ranks(database)
    columns = (*COLUMNS, *_DERIVED)
    database.many(
        f"INSERT INTO task ({', '.join(columns)}) VALUES ({placeholders(columns)})",
        (_row(task, ranks) for task in tasks),
    )
    edges = ((task.id, other, index) for task in tasks for index, other in enumerate(dict.fromkeys(task.dependencies)))
    database.many("INSERT INTO dependency VALUES (?, ?, ?)", edges)
    notes = ((task.id, index, *astuple(note)) for task in tasks for index, note in enumerate(task.notes))
    database.many("INSERT INTO note VALUES (?, ?, ?, ?, ?)", notes)


def _row(task: Task, phase_ranks: dict[str, int]) -> list[object]:
    stored = {"tested": int(task.tested), "e2e_tested": int(task.e2e_tested), "extra": _json(task.extra)}
    return [
        *(stored[name] if name in stored else getattr(task, name) for name in COLUMNS),
        prefix_of(task.id),
        number_of(task.id),
        _status_rank(task.status),
        phase_ranks.get(task.phase or "", 0),
        SEVERITIES.index(task.severity) if task.severity in SEVERITIES else len(SEVERITIES),
        _UNESTIMATED if task.points is None else task.points,
    ]


def _status_rank(status: str) -> int:
    """Rank started tasks first, then other open ones, then closed ones."""
    if status in STARTED:
        return 0
    if status in CLOSED:
        return 2 + CLOSED.index(status)
    return 1


def _phase_ranks(database: Database) -> dict[str, int]:
    """Rank the open phases from 0. Tasks in a closed phase, or in none, also have rank 0."""
    return {phase.name: rank for rank, phase in enumerate(p for p in read.phases(database) if p.status == "open")}


def _put_phases(database: Database, phases: Sequence[Phase], in_place_of: str | None = None) -> None:
    """Insert phases, and update the tasks of each phase whose rank that changes."""
    before = _phase_ranks(database)
    database.rows("DELETE FROM phase WHERE name = ?", in_place_of)
    database.many("INSERT INTO phase VALUES (?, ?, ?, ?, ?)", map(astuple, phases))
    after = _phase_ranks(database)
    changed = [(after.get(name, 0), name) for name in before | after if before.get(name, 0) != after.get(name, 0)]
    database.many("UPDATE task SET phase_rank = ? WHERE phase = ?", changed)


def _put_settings(database: Database, settings: dict[str, str]) -> None:
    database.many(
        "INSERT INTO setting VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value", settings.items()
    )


def _log(database: Database, changes: Sequence[BoardChange]) -> None:
    rows = ((*astuple(change)[:6], _json(change.before), _json(change.after)) for change in changes)
    database.many("INSERT INTO change VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _json(fields: Fields | None) -> str | None:
    return None if fields is None else msgspec.json.encode(fields).decode()
