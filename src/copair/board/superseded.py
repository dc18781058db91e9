"""Deletes the backups that a newer one has made unnecessary."""

from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.board.sql import read
from copair.board.sql.connection import Database

# The newest ones stay, so that the latest imports can be undone.
KEPT = 2


class _Change(msgspec.Struct):
    seq: int
    at: str


def prune(database: Database, folder: Path) -> None:
    """Delete earlier backups whose last write is in the board's history. Call it once the board is backed up whole.

    The backup of a lost board, or of writes that a restore has undone, is the only one of its kind, and stays.
    """
    newest_first = sorted(folder.glob("until-*.jsonl"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    superseded = [path for path in newest_first if _is_superseded(database, path)]
    for path in superseded[KEPT:]:
        path.unlink()


def _is_superseded(database: Database, backup: Path) -> bool:
    with backup.open("rb") as file:
        last_line = deque(file, maxlen=1)
    with suppress(ValueError, msgspec.DecodeError):
        last = msgspec.json.decode(b"".join(last_line), type=_Change)
        return bool(read.changes_where(database, "seq = ? AND at = ?", last.seq, last.at))
    return False
