"""Reading a board that was saved: an export, a backup, or a SQLite file of ours or of another tool."""

from pathlib import Path
from typing import BinaryIO

from copair.board import lines
from copair.board.foreign import read_any
from copair.board.model import Change, Contents
from copair.board.sql.foreign import MAX_BYTES, refuse_if_too_large
from copair.errors import Refused
from copair.text import decode

_SQLITE_HEADER = b"SQLite format 3\0"


def read_file(path: Path, is_backup: bool = False) -> tuple[Contents, list[Change]]:
    """The board, and the writes that a backup has appended to it."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        refuse_if_too_large(path.stat().st_size, str(path))
        if path.is_file() and file.peek().startswith(_SQLITE_HEADER):
            return read_any(path), []
        return read_stream(file, str(path), is_backup)


def read_stream(stream: BinaryIO, source: str, is_backup: bool = False) -> tuple[Contents, list[Change]]:
    data = stream.read(MAX_BYTES + 1)
    refuse_if_too_large(len(data), source)
    if not data.strip():  # even an export of no tasks has a first line
        raise Refused(f"{source} is empty.")
    if data.startswith(_SQLITE_HEADER):
        raise Refused(f"{source} is a SQLite database, which cannot come through a pipe. Name its file.")
    *texts, last = decode(data).split("\n")
    try:
        return lines.decode([*texts, last], source)
    except Refused:
        if not (is_backup and texts and lines.could_begin_a_write(last)):
            raise
        return lines.decode(texts, source)  # a run was killed while it appended
