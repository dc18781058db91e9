"""What the board's SQL needs from a database."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import Any

from copair.base.errors import Failure
from copair.board.model import ConnectionLost

SECONDS_TO_WAIT_FOR_A_WRITER = 30
Row = tuple[Any, ...]


class WriteNotMade(ConnectionLost):
    """Raised when a connection breaks during a write, and the write is known to be absent."""


class Database(ABC):
    """A connection to a board's database. Statements mark their values with `?`."""

    name: str
    """For messages. It holds no password."""
    SKIP_LOCKED = ""
    """The clause with which a claim passes over rows that another transaction holds."""

    @abstractmethod
    def rows(self, statement: str, *values: object) -> list[Row]: ...

    @abstractmethod
    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None: ...

    @abstractmethod
    def has_table(self, name: str) -> bool: ...

    @abstractmethod
    def clock(self) -> datetime: ...

    @abstractmethod
    def transaction(self, write: bool) -> AbstractContextManager[None]:
        """Open a transaction.

        Writers take turns, and a reader sees one moment throughout. An inner transaction joins the outer one.
        """

    @abstractmethod
    def close(self) -> None: ...

    def value(self, statement: str, *values: object) -> Any:
        return next((row[0] for row in self.rows(statement, *values)), None)

    def now(self, plus_seconds: float = 0) -> str:
        moment = self.clock().astimezone(UTC) + timedelta(seconds=plus_seconds)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def damaged(name: str, detail: str) -> Failure:
    return Failure("storage", f"The board {name} is damaged ({detail}). `copair todo restore` restores its backup.")
