"""Writes and reads boards as JSON Lines, the format of exports and backups. SQLite files can be read too."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from copair.base.errors import NewerFormat, Refused
from copair.base.spooling import spooled_file
from copair.board.model import BoardChange, BoardContents, BoardStream, Fields, Phase, Task
from copair.board.spool import Spool
from copair.board.sql.foreign import refuse_if_too_large

FORMAT = 1
_SQLITE_HEADER = b"SQLite format 3\0"
_CHUNK_BYTES = 2**20


class Import(msgspec.Struct, forbid_unknown_fields=True):
    """What a small import added to a board, with the number and time of its last change."""

    seq: int
    at: str
    contents: BoardContents


class Appended(msgspec.Struct):
    """A line that a backup has after its export: a write or an import."""

    write: BoardChange | None = None
    imported: Import | None = None


class BoardFile(NamedTuple):
    """A file that has been read and checked to its end. Its records can be read again and again."""

    contents: BoardStream
    appended: Iterable[Appended] = ()


def encode(contents: BoardStream) -> Iterator[bytes]:
    yield _encode_line("board", {"format": FORMAT, "settings": contents.settings})
    for kind, items in (("phase", contents.phases), ("task", contents.tasks), ("change", contents.changes)):
        yield from (_encode_line(kind, item) for item in items)


def encode_appended(changes: Sequence[BoardChange], imported: BoardContents | None) -> Iterator[bytes]:
    """Encode changes for the end of a backup. Those that came with an import are history, and are not replayed."""
    history = {change.seq for change in imported.changes} if imported else set()
    for change in changes:
        if change.seq not in history:
            yield _encode_line("write", change)
        elif imported and change.seq == imported.changes[-1].seq:
            yield _encode_line("import", Import(change.seq, change.at, imported))


def _encode_line(kind: str, item: object) -> bytes:
    return msgspec.json.encode({"type": kind, **msgspec.to_builtins(item)}) + b"\n"


@contextmanager
def read_file(path: Path, is_backup: bool = False) -> Iterator[BoardFile]:
    """Read an export, a backup or a SQLite board."""
    from copair.board.foreign import stream_any  # every `todo` command imports this module

    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    with file, ExitStack() as stack:
        refuse_if_too_large(path.stat().st_size, str(path))
        if path.is_file() and file.peek().startswith(_SQLITE_HEADER):
            with stream_any(path) as board:
                contents = board._replace(
                    tasks=Spool(Task, stack, board.tasks), changes=Spool(BoardChange, stack, board.changes)
                )
            yield BoardFile(contents)
        else:
            yield stack.enter_context(read_stream(file, str(path), is_backup))


@contextmanager
def read_stream(stream: IO[bytes], source: str, is_backup: bool = False) -> Iterator[BoardFile]:
    """Read JSON Lines to their end, so that neither a slow pipe nor a bad line is met while the board is locked."""
    with ExitStack() as stack:
        with spooled_file() as copy:
            for chunk in _chunks(stream):
                copy.write(chunk)
                refuse_if_too_large(copy.tell(), source)
            copy.seek(0)
            if copy.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise Refused(f"{source} is a SQLite database, which cannot come through a pipe. Name its file.")
            encoding = _encoding_of(copy, may_be_cut=is_backup)
            copy.seek(0)
            lines = TextIOWrapper(copy, encoding, errors="replace", newline="\n")
            parsed = _parse(_objects(lines, source, is_backup), source, stack)
        yield parsed


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _CHUNK_BYTES), b"")


def _encoding_of(file: IO[bytes], may_be_cut: bool) -> str:
    """Return the first encoding that fits the whole file. The UTF-16 decoder demands a byte-order mark."""
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        decoder = codecs.getincrementaldecoder(encoding)()
        file.seek(0)
        with suppress(UnicodeError):
            for chunk in _chunks(file):
                decoder.decode(chunk)
            decoder.decode(b"", final=not may_be_cut)
            return encoding
    return "latin-1"


def _objects(lines: Iterable[str], source: str, is_backup: bool) -> Iterator[tuple[str, Fields]]:
    """Yield each line's place, for messages, and its JSON object."""
    is_empty = True
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        place = f"{source}, line {number}"
        try:
            fields = msgspec.json.decode(text.removesuffix("\n"), type=Fields)
        except (msgspec.DecodeError, RecursionError) as error:
            if is_backup and not is_empty and _is_half_appended(text):
                return  # a run was killed while it appended
            raise Refused(f"{place}: {error}. Each line must be one JSON object.") from error
        is_empty = False
        yield place, fields
    if is_empty:  # even an export of no tasks has a first line
        raise Refused(f"{source} is empty.")


def _is_half_appended(text: str) -> bool:
    openings = ('{"type":"write"', '{"type":"import"')
    return not text.endswith("\n") and any(text.startswith(each) or each.startswith(text) for each in openings)


def _parse(objects: Iterable[tuple[str, Fields]], source: str, stack: ExitStack) -> BoardFile:
    """Check each object and sort it by its `type`. One with no `type` is a task."""
    settings: dict[str, str] = {}
    phases = []
    tasks, changes, appended = Spool(Task, stack), Spool(BoardChange, stack), Spool(Appended, stack)
    for place, fields in objects:
        try:
            match fields.pop("type", "task"):
                case "board":
                    if msgspec.convert(fields.get("format"), int) > FORMAT:
                        raise NewerFormat(source, "refused")
                    settings = msgspec.convert(fields.get("settings", {}), dict[str, str])
                case "phase":
                    phases.append(msgspec.convert(fields, Phase))
                case "task":
                    tasks.append(msgspec.convert(fields, Task))
                case "change":
                    changes.append(msgspec.convert(fields, BoardChange))
                case "write":
                    appended.append(Appended(write=msgspec.convert(fields, BoardChange)))
                case "import":
                    appended.append(Appended(imported=msgspec.convert(fields, Import)))
                case unknown:
                    raise Refused(f"{place}: there is no type {unknown!r}.")
        except msgspec.ValidationError as error:
            raise Refused(f"{place}: {error}.") from error
    return BoardFile(BoardStream(settings, phases, tasks, changes), appended)
