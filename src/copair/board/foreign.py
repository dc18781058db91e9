"""Converts other tools' boards to copair's model. A value that has no field here is kept in `extra`."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board.model import BoardContents, BoardStream, Fields, Note, Phase, Task, prefix_setting
from copair.board.sql import read, schema
from copair.board.sql.foreign import OpenTables, Tables, all_tables, copy_of, open_tables, table_names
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
_PER_TASK = ("blocked_by", "blocked", "note", "roast")
_SETTLED_FINDINGS = ("closed", "done", "fixed", "resolved", "dismissed", "dropped")


class ForeignBoard(NamedTuple):
    kind: Literal["todo", "loop"]
    contents: BoardContents
    recorded: set[str]
    """The fields of a task that this board has at all."""
    tables: Tables


class _Converted(NamedTuple):
    kind: Literal["todo", "loop"]
    stream: BoardStream
    recorded: set[str]


def read_foreign(path: Path) -> ForeignBoard:
    tables = all_tables(path)
    kind, stream, recorded = _convert(path, tables)
    return ForeignBoard(kind, _in_memory(stream), recorded, tables)


def read_any(path: Path) -> BoardContents:
    """Read a SQLite board of any known kind, including copair's own."""
    with stream_any(path) as board:
        return _in_memory(board)


@contextmanager
def stream_any(path: Path) -> Iterator[BoardStream]:
    """Open a copy of a SQLite board of any known kind, to be read once."""
    if {"migration", "task"}.issubset(table_names(path)):
        with copy_of(path) as copy, closing(Sqlite(copy)) as database:
            schema.bring_up_to_date(database, lambda version: None)
            yield read.stream(database)
    else:
        with open_tables(path) as tables:
            yield _convert(path, tables).stream


def _in_memory(board: BoardStream) -> BoardContents:
    return BoardContents(board.settings, board.phases, list(board.tasks), list(board.changes))


def _convert(path: Path, tables: OpenTables) -> _Converted:
    # An empty file is an empty board.
    if not tables or _has_table(tables, "task", "id", "title", "status"):
        return _todo_board(tables)
    if _has_table(tables, "item", "id", "title", "status"):
        return _loop_board(tables)
    raise Refused(f"{path} is not a board that copair knows. Its tables are {listed(sorted(tables), 30)}.")


def _has_table(tables: OpenTables, name: str, *columns: str) -> bool:
    return name in tables and all(column in row for row in islice(tables[name], 1) for column in columns)


def _todo_board(tables: OpenTables) -> _Converted:
    rows = tables.get("task", [])
    ids = dict.fromkeys(str(row["id"]) for row in rows)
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
    rest = {
        name: [r for r in table if name not in _PER_TASK or str(r.get("task")) not in ids]
        for name, table in tables.items()
        if name not in ("task", "phase")
    }
    recorded = _recorded(rows, _TODO_TEXT | _TODO_TIMES) | {"dependencies"}
    recorded |= {field for table, field in (("blocked", "blocked"), ("note", "notes")) if table in tables}
    return _Converted("todo", BoardStream(_settings(ids, rest), phases, _todo_tasks(tables), []), recorded)


def _todo_tasks(tables: OpenTables) -> Iterator[Task]:
    waits, blocks, notes, roasts = (_group_by(tables, name, "task") for name in _PER_TASK)
    for row in tables.get("task", []):
        fields = _fields(row, _TODO_TEXT, _TODO_TIMES)
        own = fields["id"]
        for block in blocks.get(own, []):
            fields |= {
                "blocked": _text(block.get("reason")) or "no reason was recorded",
                "blocked_since": _time(block.get("since")),
            }
        if own in roasts:
            fields["extra"]["roasts"] = roasts[own]
        own_notes = [Note(_time(note.get("at")), None, _text(note.get("text")) or "") for note in notes.get(own, [])]
        dependencies = list(dict.fromkeys(str(wait["parent"]) for wait in waits.get(own, [])))
        yield Task(**fields, dependencies=dependencies, notes=own_notes)


def _loop_board(tables: OpenTables) -> _Converted:
    rest = {name: list(table) for name, table in tables.items() if name not in ("item", "dep", "finding")}
    settings = _settings((str(row["id"]) for row in tables["item"]), rest)
    recorded = _recorded(tables["item"], _LOOP_TEXT | _LOOP_TIMES | {"blocked": "parked"}) | {"dependencies"}
    if "finding" in tables:
        recorded.add("parent_task")
    return _Converted("loop", BoardStream(settings, [], _loop_tasks(tables), []), recorded)


def _loop_tasks(tables: OpenTables) -> Iterator[Task]:
    waits = _group_by(tables, "dep", "item")
    areas = {}
    for row in tables["item"]:
        fields = _fields(row, _LOOP_TEXT, _LOOP_TIMES)
        fields["status"] = _LOOP_STATUSES.get(fields["status"], fields["status"])
        if parked := row.get("parked"):
            fields["blocked"] = parked if isinstance(parked, str) else "parked"
        areas[fields["id"]] = fields["area"]
        dependencies = list(dict.fromkeys(str(wait["blocker"]) for wait in waits.get(fields["id"], [])))
        yield Task(**fields, dependencies=dependencies)
    for row in tables.get("finding", []):
        fields = _fields(row, {"title": "text", "severity": "severity", "parent_task": "item"}, {"created": "at"})
        status = "done" if row.get("status") in _SETTLED_FINDINGS else "backlog"
        fields |= {"id": f"finding-{row['id']}", "status": status, "area": areas.get(fields["parent_task"])}
        yield Task(**fields)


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


def _recorded(rows: Iterable[Fields], columns: dict[str, str]) -> set[str]:
    named = columns | {name: name for name in ("id", "points", "tested", "e2e_tested")}
    first = next(iter(rows), None)
    return {field for field, column in named.items() if first is None or column in first}


def _settings(ids: Iterable[str], rest: Tables) -> dict[str, str]:
    """Build the imported board's settings, which also keep the rows that belong to no task."""
    kept = {f"imported.{name}": json.dumps(rows) for name, rows in rest.items() if rows}
    return kept | prefix_setting(ids)


def _group_by(tables: OpenTables, name: str, column: str) -> defaultdict[str, list[Fields]]:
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
    return int(number) if number.is_integer() and abs(number) < 2**63 else number


def _time(value: Any) -> str | None:
    """Convert a time to UTC in ISO 8601. A value that is not a time is kept as text."""
    try:
        moment = datetime.fromtimestamp(value, UTC) if isinstance(value, int | float) else datetime.fromisoformat(value)
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):  # OSError is for a number far out of range
        return _text(value)
    return f"{moment.replace(tzinfo=None).isoformat(timespec='milliseconds')}Z"
