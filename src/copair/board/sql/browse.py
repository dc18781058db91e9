"""Questions that the dashboard asks: searching, paging, totals, and the rows as they are stored."""

import re
from collections.abc import Sequence

from copair.board.model import STARTED, BoardChange, Task, TaskSearch
from copair.board.sql import read
from copair.board.sql.connection import Database, Row
from copair.board.sql.read import COLUMNS, IS_OPEN, IS_TO_DO, ORDER, WAITS, placeholders

_IS_STARTED = f"status IN ({', '.join(map(repr, STARTED))})"
_IS_READY = f"{IS_TO_DO} AND NOT {_IS_STARTED} AND blocked IS NULL AND holder IS NULL AND NOT {WAITS}"
_LAST_DONE_FIRST = "COALESCE(closed, '') DESC, number DESC"
_FILTERS = {("status", "blocked"): "(status = ? OR blocked <> '')"}
# Ways to choose tasks that no single column gives.
GROUPS = {
    "open": IS_OPEN,
    "started": _IS_STARTED,
    "ready": _IS_READY,
    "stuck": f"{IS_OPEN} AND (blocked IS NOT NULL OR {WAITS})",
    "recent": "status = 'done'",
    "untested": "status = 'done' AND tested = 0",
    "tested": "tested = 1",
    "e2e": "e2e_tested = 1",
}
_SEARCHED = ("id", "title", "description", "why", "exit_condition", "area", "holder", "blocked", "evidence", "reason")
_TEXT = " || ' ' || ".join(f"COALESCE({column}, '')" for column in _SEARCHED)
# Each table's columns, and what its rows are ordered by.
TABLES = {
    "task": ((*COLUMNS, "prefix", "number", *ORDER.split(", ")[:4]), "number, id"),
    "dependency": (("task", "waits_on", "position"), "task, position"),
    "note": (("task", "position", "at", "who", "text"), "task, position"),
    "phase": (("name", "position", "goal", "status", "label"), "position, name"),
    "setting": (("name", "value"), "name"),
    "change": (("seq", "at", "who", "action", "kind", "subject", "fields_before", "fields_after"), "seq"),
    "lease": (("holder", "expires"), "holder"),
    "migration": (("number", "at"), "number"),
}


def search(database: Database, wanted: TaskSearch, limit: int, offset: int = 0) -> list[Task]:
    """Return a page of matching tasks, in the order of `todo next`. The group `recent` has its own."""
    condition, values = _condition(wanted)
    if wanted.group == "recent":
        statement = f"SELECT id FROM task WHERE {condition} ORDER BY {_LAST_DONE_FIRST} LIMIT ? OFFSET ?"
        return named(database, [row[0] for row in database.rows(statement, *values, limit, offset)])
    return read.tasks_where(database, condition, *values, limit=limit, offset=offset)


def count(database: Database, wanted: TaskSearch) -> int:
    condition, values = _condition(wanted)
    return int(database.value(f"SELECT COUNT(*) FROM task WHERE {condition}", *values))


def facet_counts(database: Database, facet: str) -> dict[str, int]:
    statement = f"SELECT {facet}, COUNT(*) FROM task WHERE {facet} IS NOT NULL GROUP BY {facet}"
    return dict(sorted(database.rows(statement)))


def named(database: Database, ids: Sequence[str]) -> list[Task]:
    """Return the tasks with these ids that exist, in the order given."""
    return [task for task_id in ids if (task := read.task(database, task_id))]


def titles(database: Database, ids: Sequence[str]) -> dict[str, str]:
    return dict(database.rows(f"SELECT id, title FROM task WHERE id IN ({placeholders(ids)})", *ids)) if ids else {}


def last_done(database: Database, limit: int) -> list[Task]:
    return search(database, TaskSearch(group="recent"), limit)


def created_by_day(database: Database) -> dict[str | None, int]:
    return _by_day(database, "created", "status <> 'dropped'")


def done_by_day(database: Database) -> dict[str | None, int]:
    return _by_day(database, "closed", "status = 'done'")


def changes(database: Database, subject: str, limit: int, offset: int) -> tuple[list[BoardChange], int]:
    """Return a page of changes, newest first, and their total. An empty subject selects all of them."""
    condition, values = ("subject = ?", [subject]) if subject else ("1 = 1", [])
    page = read.changes_where(database, f"{condition} ORDER BY seq DESC LIMIT ? OFFSET ?", *values, limit, offset)
    return page, int(database.value(f"SELECT COUNT(*) FROM change WHERE {condition}", *values))


def table_sizes(database: Database) -> dict[str, int]:
    return {table: int(database.value(f"SELECT COUNT(*) FROM {table}")) for table in TABLES}


def stored_rows(database: Database, table: str, limit: int, offset: int) -> tuple[Sequence[str], list[Row]]:
    columns, order = TABLES[table]
    return columns, database.rows(
        f"SELECT {', '.join(columns)} FROM {table} ORDER BY {order} LIMIT ? OFFSET ?", limit, offset
    )


def impose_order(copy: Database, ids: Sequence[str]) -> None:
    """Put these open tasks first, in this order. It overwrites the ranks, so it is only for a throwaway copy."""
    with copy.transaction(write=True):
        copy.rows(f"UPDATE task SET status_rank = 1, phase_rank = ? WHERE {IS_OPEN}", len(ids))
        for position, task_id in enumerate(ids):
            copy.rows("UPDATE task SET phase_rank = ? WHERE id = ?", position, task_id)


def _by_day(database: Database, column: str, condition: str) -> dict[str | None, int]:
    return dict(database.rows(f"SELECT SUBSTR({column}, 1, 10), COUNT(*) FROM task WHERE {condition} GROUP BY 1"))


def _condition(wanted: TaskSearch) -> tuple[str, list[str]]:
    conditions = [GROUPS[wanted.group]] if wanted.group else []
    conditions += [_FILTERS.get((facet, value), f"{facet} = ?") for facet, value in wanted.facets]
    values = [value for _, value in wanted.facets]
    for word in wanted.text.split():
        # SQLite lowers only ASCII, so other letters are tried in their usual cases.
        forms = [word] if word.isascii() else sorted({word, word.lower(), word.upper(), word.capitalize()})
        patterns = ["%{}%".format(re.sub(r"[!%_]", r"!\g<0>", form)) for form in forms]
        in_task, in_note = (
            " OR ".join([f"LOWER({text}) LIKE LOWER(?) ESCAPE '!'"] * len(patterns)) for text in (_TEXT, "text")
        )
        conditions.append(f"({in_task} OR id IN (SELECT note.task FROM note WHERE {in_note}))")
        values += patterns * 2
    return " AND ".join(conditions) or "1 = 1", values
