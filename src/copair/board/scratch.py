"""Throwaway boards in files of their own, such as private copies and demos. They are never backed up."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from copair.base.errors import Failure
from copair.board.board import Board
from copair.board.model import BoardContents
from copair.board.sql import browse, schema, write
from copair.board.sql.foreign import private_copy
from copair.board.sql.sqlite import Sqlite


def create(path: Path, contents: BoardContents) -> None:
    with closing(Sqlite(path, create=True)) as database:
        schema.create(database)
        with database.transaction(write=True):
            write.load(database, contents)


def open_file(path: Path, who: str, project_name: str) -> Board:
    """Open a board that `create` made. The caller closes it."""
    return Board(Sqlite(path), who, project_name)


def copy(original: Path, target: Path) -> None:
    """Copy a SQLite file over `target`, without locking or writing to the original."""
    delete(target)
    with private_copy(original) as source, closing(sqlite3.connect(target)) as destination:
        source.backup(destination)


def is_copair_board(path: Path) -> bool:
    with closing(Sqlite(path)) as database:
        return database.has_table("migration") and database.has_table("task")


def open_copy(path: Path, name: str, order: Sequence[str] | None = None) -> Board:
    """Migrate and open a private copy, which messages call `name`. The tasks in `order` are put first."""
    database = Sqlite(path)
    database.name = name
    try:
        schema.bring_up_to_date(database, back_up=lambda version: None)
        if order is not None:
            browse.impose_order(database, order)
    except Failure:
        database.close()
        raise
    return Board(database, "dashboard", "")


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
