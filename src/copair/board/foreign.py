"""Converts other tools' boards to copair's model. A value that has no field here is kept in `extra`."""

import json
import math
from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board.model import BoardContents, Fields, Note, Phase, Task, prefix_setting
from copair.board.sql import read, schema
from copair.board.sql.foreign import Tables, all_tables, copy_of, table_names
from copair.board.sql.sqlite import Sqlite

_SHARED = ("title", "why", "severity", "status", "area", "tested_how", "e2e_how")
# Our field, and its column there.
_TODO_TEXT = {
    **{name: name for name in (*_SHARED, "parent_task", "phase", "evidence", "reason")},
    "description": "descr",
    "exit_condition": "exit_cond",
}
_TODO_TIMES = {name: name for name in ("created", "updated", "closed", "tested_at", "e2e_at")}
_LOOP_TEXT = {
    **{name: name for name in _SHARED},
    "description": "story",
    "exit_condition": "exit_cmd",
    "evidence": "close_did",
}
_LOOP_TIMES = {"created": "created_at", "closed": "closed_at"}
_LOOP_STATUSES = {"open": "backlog", "doing": "in_progress", "closed": "done"}
_SETTLED_FINDINGS = ("closed", "done", "fixed", "resolved", "dismissed", "dropped")


class ForeignBoard(NamedTuple):
    kind: Literal["todo", "loop"]
    contents: BoardContents
    recorded: set[str]
    """The fields of a task that this board has at all."""
    tables: Tables


def read_foreign(path: Path) -> ForeignBoard:
    tables = all_tables(path)
    # An empty file is an empty board.
    if not tables or _has_table(tables, "task", "id", "title", "status"):
        return _todo_board(tables)
    if _has_table(tables, "item", "id", "title", "status"):
        return _loop_board(tables)
    raise Refused(f"{path} is not a board that copair knows. Its tables are {listed(sorted(tables), 30)}.")


def read_any(path: Path) -> BoardContents:
    """Read a SQLite board of any known kind, including copair's own."""
    if not {"migration", "task"}.issubset(table_names(path)):
        return read_foreign(path).contents
    with copy_of(path) as copy, closing(Sqlite(copy)) as database:
        schema.bring_up_to_date(database, lambda version: None)
        return read.contents(database)


def _has_table(tables: Tables, name: str, *columns: str) -> bool:
    return name in tables and all(column in row for row in tables[name][:1] for column in columns)


def _todo_board(tables: Tables) -> ForeignBoard:
    rows = tables.get("task", [])
    ids = {str(row["id"]) for row in rows}
    waits, blocks, notes, roasts = (
        _group_by(tables, name, "task") for name in ("blocked_by", "blocked", "note", "roast")
    )
    tasks = []
    for row in rows:
        fields = _fields(row, _TODO_TEXT, _TODO_TIMES)
        own = fields["id"]
        for block in blocks[own]:
            fields |= {
                "blocked": _text(block.get("reason")) or "no reason was recorded",
                "blocked_since": _time(block.get("since")),
            }
        if roasts[own]:
            fields["extra"]["roasts"] = roasts[own]
        own_notes = [Note(_time(note.get("at")), None, _text(note.get("text")) or "") for note in notes[own]]
        tasks.append(
            Task(**fields, dependencies=list(dict.fromkeys(str(w["parent"]) for w in waits[own])), notes=own_notes)
        )
    phases = [
        Phase(
            str(row["name"]),
            int(_number(row.get("position")) or 0),
            _text(row.get("goal")),
            _text(row.get("status")) or "open",
            _text(row.get("label")),
        )
        for row in tables.get("phase", [])
    ]
    per_task = ("blocked_by", "blocked", "note", "roast")
    rest = {
        name: [r for r in table if name not in per_task or str(r.get("task")) not in ids]
        for name, table in tables.items()
        if name not in ("task", "phase")
    }
    recorded = _recorded(rows, _TODO_TEXT | _TODO_TIMES) | {"dependencies"}
    recorded |= {field for table, field in (("blocked", "blocked"), ("note", "notes")) if table in tables}
    return ForeignBoard("todo", BoardContents(_settings(tasks, rest), phases, tasks), recorded, tables)


def _loop_board(tables: Tables) -> ForeignBoard:
    waits = _group_by(tables, "dep", "item")
    tasks = []
    for row in tables["item"]:
        fields = _fields(row, _LOOP_TEXT, _LOOP_TIMES)
        fields["status"] = _LOOP_STATUSES.get(fields["status"], fields["status"])
        if parked := row.get("parked"):
            fields["blocked"] = parked if isinstance(parked, str) else "parked"
        tasks.append(Task(**fields, dependencies=list(dict.fromkeys(str(w["blocker"]) for w in waits[fields["id"]]))))
    rest = {name: table for name, table in tables.items() if name not in ("item", "dep", "finding")}
    settings = _settings(tasks, rest)
    areas = {task.id: task.area for task in tasks}
    for row in tables.get("finding", []):
        fields = _fields(row, {"title": "text", "severity": "severity", "parent_task": "item"}, {"created": "at"})
        status = "done" if row.get("status") in _SETTLED_FINDINGS else "backlog"
        fields |= {"id": f"finding-{row['id']}", "status": status, "area": areas.get(fields["parent_task"])}
        tasks.append(Task(**fields))
    recorded = _recorded(tables["item"], _LOOP_TEXT | _LOOP_TIMES | {"blocked": "parked"}) | {"dependencies"}
    if "finding" in tables:
        recorded.add("parent_task")
    return ForeignBoard("loop", BoardContents(settings, [], tasks), recorded, tables)


def _fields(row: Fields, texts: dict[str, str], times: dict[str, str]) -> Fields:
    points = _number(row.get("points"))
    known = {"id", "tested", "e2e_tested", *texts.values(), *times.values()}
    if points is not None:
        known.add("points")
    fields = {name: _text(row.get(column)) for name, column in texts.items()}
    return {
        **fields,
        **{name: _time(row.get(column)) for name, column in times.items()},
        **{name: row.get(name) not in (None, 0, "", "0") for name in ("tested", "e2e_tested")},
        "id": str(row["id"]),
        "title": fields["title"] or "",
        "status": fields.get("status") or "backlog",
        "points": points,
        "extra": {column: value for column, value in row.items() if column not in known and value is not None},
    }


def _recorded(rows: list[Fields], columns: dict[str, str]) -> set[str]:
    named = columns | {name: name for name in ("id", "points", "tested", "e2e_tested")}
    return {field for field, column in named.items() if not rows or column in rows[0]}


def _settings(tasks: list[Task], rest: Tables) -> dict[str, str]:
    """Build the imported board's settings, which also keep the rows that belong to no task."""
    kept = {f"imported.{name}": json.dumps(rows) for name, rows in rest.items() if rows}
    return kept | prefix_setting(tasks)


def _group_by(tables: Tables, name: str, column: str) -> defaultdict[str, list[Fields]]:
    groups = defaultdict(list)
    for row in tables.get(name, []):
        groups[str(row.get(column))].append(row)
    return groups


def _text(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def _number(value: Any) -> int | float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def _time(value: Any) -> str | None:
    """Convert a time to UTC in ISO 8601. A value that is not a time is kept as text."""
    try:
        moment = datetime.fromtimestamp(value, UTC) if isinstance(value, int | float) else datetime.fromisoformat(value)
    except (TypeError, ValueError, OverflowError):
        return _text(value)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return f"{moment.replace(tzinfo=None).isoformat(timespec='milliseconds')}Z"
