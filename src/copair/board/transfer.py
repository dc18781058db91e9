"""Exports and imports boards. Exports and backups are JSON Lines, and SQLite files can be imported too."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from copair.base.errors import NewerFormat, Refused
from copair.base.text import decode, listed
from copair.board.board import Board, filled_fields
from copair.board.model import BoardChange, BoardContents, Fields, Phase, Task, prefix_setting
from copair.board.sql import write
from copair.board.sql.foreign import MAX_BYTES, refuse_if_too_large

FORMAT = 1
_SQLITE_HEADER = b"SQLite format 3\0"


def encode(contents: BoardContents) -> Iterator[bytes]:
    yield encode_line("board", {"format": FORMAT, "settings": contents.settings})
    for kind, items in (("phase", contents.phases), ("task", contents.tasks), ("change", contents.changes)):
        yield from (encode_line(kind, item) for item in items)


def encode_line(kind: str, item: object) -> bytes:
    return msgspec.json.encode({"type": kind, **msgspec.to_builtins(item)}) + b"\n"


def _could_begin_a_write(text: str) -> bool:
    opening = '{"type":"write"'
    return text.startswith(opening) or opening.startswith(text)


def _decode_lines(lines: Iterable[str], source: str) -> tuple[BoardContents, list[BoardChange]]:
    """Parse a board, and the writes that a backup has appended to it. A line with no `type` is a task."""
    contents = BoardContents()
    writes = []
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        place = f"{source}, line {number}"
        fields = _as_object(text, place)
        try:
            match fields.pop("type", "task"):
                case "board":
                    if msgspec.convert(fields.get("format"), int) > FORMAT:
                        raise NewerFormat(source, "refused")
                    contents.settings = msgspec.convert(fields.get("settings", {}), dict[str, str])
                case "phase":
                    contents.phases.append(msgspec.convert(fields, Phase))
                case "task":
                    contents.tasks.append(msgspec.convert(fields, Task))
                case "change":
                    contents.changes.append(msgspec.convert(fields, BoardChange))
                case "write":
                    writes.append(msgspec.convert(fields, BoardChange))
                case unknown:
                    raise Refused(f"{place}: there is no type {unknown!r}.")
        except msgspec.ValidationError as error:
            raise Refused(f"{place}: {error}.") from error
    return contents, writes


def _as_object(text: str, place: str) -> Fields:
    try:
        return msgspec.json.decode(text, type=Fields)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f"{place}: {error}. Each line must be one JSON object.") from error


def read_file(path: Path, is_backup: bool = False) -> tuple[BoardContents, list[BoardChange]]:
    """Read an export, a backup or a SQLite board. Return its contents and any writes appended to it."""
    from copair.board.foreign import read_any  # every `todo` command imports this module

    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        refuse_if_too_large(path.stat().st_size, str(path))
        if path.is_file() and file.peek().startswith(_SQLITE_HEADER):
            return read_any(path), []
        return read_stream(file, str(path), is_backup)


def read_stream(stream: BinaryIO, source: str, is_backup: bool = False) -> tuple[BoardContents, list[BoardChange]]:
    data = stream.read(MAX_BYTES + 1)
    refuse_if_too_large(len(data), source)
    if not data.strip():  # even an export of no tasks has a first line
        raise Refused(f"{source} is empty.")
    if data.startswith(_SQLITE_HEADER):
        raise Refused(f"{source} is a SQLite database, which cannot come through a pipe. Name its file.")
    *texts, last = decode(data).split("\n")
    try:
        return _decode_lines([*texts, last], source)
    except Refused:
        if not (is_backup and texts and _could_begin_a_write(last)):
            raise
        return _decode_lines(texts, source)  # a run was killed while it appended


def import_contents(board: Board, contents: BoardContents) -> int:
    """Import all of a board or none of it, and return the number of new tasks. Identical tasks are skipped."""
    for kind, names in (
        ("id", [task.id for task in contents.tasks]),
        ("phase", [phase.name for phase in contents.phases]),
    ):
        if duplicates := [name for name, times in Counter(names).items() if times > 1 or not name.strip()]:
            raise Refused(
                f"Nothing was imported: the {kind} {listed(list(map(repr, duplicates)))} is empty, or occurs twice."
            )
    with board.writing():
        ours = board.contents()
        known = {task.id: task for task in ours.tasks}
        if clashes := [task.id for task in contents.tasks if known.get(task.id, task) != task]:
            raise Refused(f"Nothing was imported: this board has other tasks under the ids {listed(clashes)}.")
        tasks = [task for task in contents.tasks if task.id not in known]
        for theirs in contents.phases:  # a phase that was only named here gains what the other board says of it
            if own := next((phase for phase in ours.phases if phase.name == theirs.name), None):
                if own.goal and theirs.goal and own.goal != theirs.goal:
                    raise Refused(f"Nothing was imported: this board's phase {own.name!r} has another goal.")
                board.put_phase(own, own if own.goal else theirs)
        phases = [phase for phase in contents.phases if all(phase.name != other.name for other in ours.phases)]
        recorded = {(change.at, change.subject, change.action) for change in ours.changes}
        changes = [change for change in contents.changes if (change.at, change.subject, change.action) not in recorded]
        with_history = {change.subject for change in changes}
        now = board.database.now()
        changes += [
            BoardChange(
                seq=0,
                at=now,
                who=board.who,
                action="import",
                kind="task",
                subject=task.id,
                before=None,
                after=filled_fields(task),
            )
            for task in tasks
            if task.id not in with_history
        ]
        settings = prefix_setting(tasks) | contents.settings
        write.load(board.database, BoardContents(settings | ours.settings, phases, tasks, changes))
        board.was_loaded = True
        return len(tasks)
