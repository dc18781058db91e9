"""A board in PostgreSQL, which several machines share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from copair.base.errors import Failure, Refused
from copair.base.text import one_line
from copair.board.model import BoardUnreachable, ConnectionLost
from copair.board.sql.connection import SECONDS_TO_WAIT_FOR_A_WRITER, Database, Row, WriteNotMade

_WRITERS_LOCK = int.from_bytes(b"copair")
_SECONDS_BETWEEN_TRIES = 0.5
# A server that has gone away must end a command, and not hang it.
_TIMEOUTS = {"connect_timeout": 8, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
# A machine that vanishes while it writes must not lock the others out.
_BEGIN_WRITING = f"""BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{SECONDS_TO_WAIT_FOR_A_WRITER}s';
    SET LOCAL idle_in_transaction_session_timeout = '{SECONDS_TO_WAIT_FOR_A_WRITER - 5}s';
    SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"""


class Postgres(Database):
    SKIP_LOCKED = "FOR UPDATE SKIP LOCKED"

    def __init__(self, url: str) -> None:
        self.name = name_of(url)
        self._url = url
        self._connection = self._connect()

    def rows(self, statement: str, *values: object) -> list[Row]:
        with self._errors():
            cursor = self._connection.execute(_with_psycopg_placeholders(statement), _without_nul(values))
            return cursor.fetchall() if cursor.description else []

    def many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._errors():
            self._connection.cursor().executemany(_with_psycopg_placeholders(statement), map(_without_nul, rows))

    def has_table(self, name: str) -> bool:
        return self.value("SELECT to_regclass(?)", name) is not None

    def clock(self) -> datetime:
        moment: datetime = self.value("SELECT clock_timestamp()")
        return moment

    @contextmanager
    def transaction(self, write: bool) -> Iterator[None]:
        if self._connection.info.transaction_status != TransactionStatus.IDLE:
            yield
            return
        try:
            with self._write() if write else self._read():
                yield
        finally:
            with suppress(psycopg.Error):
                self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> psycopg.Connection[Row]:
        given = _parse_url(self._url)
        options: dict[str, object] = {name: value for name, value in _TIMEOUTS.items() if name not in given}
        options |= {"client_encoding": "UTF8"}  # else a database in SQL_ASCII would answer in bytes
        try:
            return psycopg.connect(self._url, autocommit=True, prepare_threshold=None, **options)  # type: ignore[arg-type]
        except psycopg.Error as error:
            raise BoardUnreachable("storage", self._message(error)) from None

    @contextmanager
    def _read(self) -> Iterator[None]:
        self.rows("BEGIN ISOLATION LEVEL REPEATABLE READ")
        yield
        self.rows("COMMIT")

    @contextmanager
    def _write(self) -> Iterator[None]:
        try:
            with self._errors():
                self._connection.execute(_BEGIN_WRITING)
            yield
            transaction_id = self.value("SELECT txid_current()")
        except ConnectionLost as lost:
            raise WriteNotMade("storage", lost.message) from None
        self._commit(transaction_id)

    def _commit(self, transaction_id: int) -> None:
        """Commit. If only the server's answer is lost, the write counts as made, so that nobody repeats it."""
        try:
            self.rows("COMMIT")
        except ConnectionLost as lost:
            status = self._final_status(transaction_id)
            if status is None:
                raise ConnectionLost(
                    "storage", f"{lost.message} The last write may or may not have been made."
                ) from None
            if status != "committed":
                raise WriteNotMade("storage", lost.message) from None

    def _final_status(self, transaction_id: int) -> str | None:
        """Reconnect, and return how a transaction ended, or None if the server does not say in time."""
        give_up_at = time.monotonic() + SECONDS_TO_WAIT_FOR_A_WRITER
        while time.monotonic() < give_up_at:
            with suppress(Failure):
                if self._connection.closed:
                    self._connection = self._connect()
                status: str | None = self.value("SELECT txid_status(?)", transaction_id)
                if status != "in progress":
                    return status
            time.sleep(_SECONDS_BETWEEN_TRIES)
        return None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if self._connection.broken:
                raise ConnectionLost("storage", self._message(error)) from None
            raise Failure("storage", self._message(error)) from None

    def _message(self, error: psycopg.Error) -> str:
        return f"The board {self.name} cannot be used: {one_line(str(error), 400)}"


def name_of(url: str) -> str:
    given = _parse_url(url)
    return f"postgresql://{given.get('host', '')}:{given.get('port', 5432)}/{given.get('dbname', '')}"


def _parse_url(url: str) -> dict[str, object]:
    """Parse the URL. An error never quotes it, since part of its password could be anywhere in it."""
    with suppress(psycopg.Error):
        parts: dict[str, object] = dict(conninfo_to_dict(url))
        address = "".join(str(parts.get(name, "")) for name in ("host", "port", "dbname"))
        if url.startswith(("postgresql://", "postgres://")) and "@" not in address:
            return parts
    raise Refused("The board's URL must be postgresql://USER:PASSWORD@HOST/DATABASE, with @, / and % percent-encoded.")


def _without_nul(values: Sequence[object]) -> list[object]:
    """Replace NUL characters, which PostgreSQL's text cannot hold and a finding may quote."""
    return [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]


def _with_psycopg_placeholders(statement: str) -> str:
    return statement.replace("%", "%%").replace("?", "%s")
