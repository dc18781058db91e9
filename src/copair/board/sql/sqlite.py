"""A board in a SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from copair.base.errors import SANDBOX_ADVICE, Failure
from copair.board.sql.connection import SECONDS_TO_WAIT_FOR_A_WRITER, Database, Row, damaged


class Sqlite(Database):
    def __init__(self, path: Path, create: bool = False) -> None:
        self.name = str(path)
        with self._errors():
            address = f"{path.as_uri()}?mode={'rwc' if create else 'rw'}"
            self._connection = sqlite3.connect(
                address, uri=True, timeout=SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None, check_same_thread=False
            )
            if create:
                self._connection.execute("PRAGMA journal_mode = WAL")  # so that a writer never holds a reader up

    def rows(self, statement: str, *values: object) -> list[Row]:
        with self._errors():
            return self._connection.execute(statement, values).fetchall()

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._errors():
            self._connection.executemany(statement, rows)

    def has_table(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name))

    def clock(self) -> datetime:
        return datetime.now(UTC)

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.rows("COMMIT")
        finally:
            self._connection.rollback()

    def copy_to(self, path: Path) -> None:
        self.rows("VACUUM INTO ?", str(path))

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise _as_failure(self.name, error) from error


def _as_failure(name: str, error: sqlite3.Error) -> Failure:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
        return Failure("sandboxed", f"The board {name} cannot be opened for writing here. {SANDBOX_ADVICE}")
    if code.startswith("SQLITE_BUSY"):
        return Failure("storage", f"Another program has kept the board {name} locked. Close it, and try again.")
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return Failure("storage", f"The board {name} cannot be written: {error}.")
    return damaged(name, str(error))
