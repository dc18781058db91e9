"""Reads another tool's SQLite file through a copy, so that not even a lock file is written beside it."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from copair.base.errors import Refused
from copair.board.model import Fields

MAX_BYTES = 1_000_000_000
Tables = dict[str, list[Fields]]
OpenTables = Mapping[str, Iterable[Fields]]


def refuse_if_too_large(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise Refused(f"{source} is over {MAX_BYTES // 10**9} GB, the limit for a board.")


@contextmanager
def copy_of(path: Path) -> Iterator[Path]:
    import shutil  # both are slow to import, and every `todo` command imports this module
    import tempfile

    if not path.is_file():
        raise Refused(f"There is no file {path}.")
    refuse_if_too_large(path.stat().st_size, str(path))
    with tempfile.TemporaryDirectory(prefix="copair-") as folder:
        for suffix in ("", "-wal", "-journal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path.resolve()}{suffix}", f"{folder}/board{suffix}")
        yield Path(folder, "board")


@contextmanager
def private_copy(path: Path) -> Iterator[sqlite3.Connection]:
    with copy_of(path) as copy, closing(sqlite3.connect(copy)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.row_factory = sqlite3.Row
        try:
            yield connection
        except sqlite3.Error as error:
            raise Refused(f"{path} cannot be read as a SQLite database: {error}.") from error


@contextmanager
def open_tables(path: Path) -> Iterator[OpenTables]:
    """Open every table, to be read a row at a time, with binary values in hex."""
    with private_copy(path) as connection:
        yield {name: _Rows(connection, name) for name in _names(connection)}


def all_tables(path: Path) -> Tables:
    with open_tables(path) as tables:
        return {name: list(rows) for name, rows in tables.items()}


def table_names(path: Path) -> list[str]:
    with private_copy(path) as connection:
        return _names(connection)


def _names(connection: sqlite3.Connection) -> list[str]:
    return [
        row[0]
        for row in connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        )
    ]


class _Rows:
    """A table's rows, which are read anew on each pass."""

    def __init__(self, connection: sqlite3.Connection, table: str) -> None:
        self._connection, self._table = connection, table

    def __iter__(self) -> Iterator[Fields]:
        for row in self._connection.execute('SELECT * FROM "{}"'.format(self._table.replace('"', '""'))):
            yield {name: value.hex() if isinstance(value, bytes) else value for name, value in dict(row).items()}
