"""Keeps a backup of the board in the user's state folder, safe from `git clean`.

It is an export, followed by every write since.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.homes import can_write, private_folder
from copair.base.process.locks import wait_for_lock
from copair.base.project import SHARED_FOLDER, Project
from copair.board import superseded, transfer
from copair.board.model import BoardContents
from copair.board.sql import read, write
from copair.board.sql.connection import Database
from copair.board.sql.sqlite import Sqlite

_MOST_APPENDED_AT_ONCE = 10_000


class _Checkpoint(msgspec.Struct):
    """The last write that the backup holds, and the file's size after it."""

    seq: int
    at: str
    size: int


def folder_of(project: Project) -> Path:
    return project.state / "board-backups"


def update(
    database: Database, project: Project, from_scratch: bool = False, imported: BoardContents | None = None
) -> None:
    """Append the latest writes to the backup.

    Inside a sandbox the state folder is out of reach, and the next call from outside catches up.
    """
    folder = folder_of(project)
    reminder = project.main_root / SHARED_FOLDER / "backup-due"
    with suppress(OSError):  # the reminder is for the hook, which otherwise does not open the board
        if can_write(folder):
            reminder.unlink(missing_ok=True)
        else:
            reminder.touch()
    if not can_write(folder):
        return
    project.register()
    current = private_folder(folder) / "current.jsonl"
    checkpoint_file = folder / "current.json"
    with wait_for_lock(folder / "lock", lambda: None), database.transaction(write=False):
        checkpoint = None
        with suppress(Failure):  # without a checkpoint, the backup starts again
            checkpoint = records.read_optional(checkpoint_file, _Checkpoint)
        if checkpoint and read.latest_seq(database) - checkpoint.seq > _MOST_APPENDED_AT_ONCE:
            checkpoint = None  # appending would hold them all in memory
        if checkpoint and imported and checkpoint.seq >= imported.changes[0].seq:
            checkpoint = None  # another process has appended the import's history as if it were writes
        changes = read.changes_from(database, checkpoint.seq if checkpoint else read.latest_seq(database))
        if not changes and not read.latest_seq(database):
            return  # a board that is new must not displace the backup of one that was lost
        is_intact = checkpoint and current.exists() and current.stat().st_size >= checkpoint.size
        if checkpoint and is_intact and changes and changes[0].at == checkpoint.at and not from_scratch:
            if len(changes) == 1:
                return
            with current.open("r+b") as file:
                file.truncate(checkpoint.size)  # what a killed run had begun to append
                file.seek(checkpoint.size)
                file.writelines(transfer.encode_appended(changes[1:], imported))
            records.sync(current)
        else:
            # It is another board, or an older copy of this one. What was backed up is kept.
            if current.exists():
                os.link(current, folder / f"until-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl")
            records.write_bytes(current, transfer.encode(read.stream(database)))
            superseded.prune(database, folder)
            changes = read.changes_from(database, read.latest_seq(database))
        records.write(checkpoint_file, _Checkpoint(changes[-1].seq, changes[-1].at, current.stat().st_size))


def before_migration(database: Database, project: Project, version: int) -> None:
    """Copy a SQLite board before its schema changes."""
    if isinstance(database, Sqlite):  # a server has backups of its own
        database.copy_to(private_folder(folder_of(project)) / f"version-{version}-{time.time_ns()}.db")


def available(project: Project) -> list[Path]:
    """List the backups: the latest, then those of earlier boards, then the copies made before a migration."""
    patterns = ("current.jsonl", "until-*.jsonl", "version-*.db")
    return [path for pattern in patterns for path in sorted(folder_of(project).glob(pattern), reverse=True)]


def restore_into(database: Database, backup: Path) -> None:
    try:
        with transfer.read_file(backup, is_backup=True) as (contents, appended), database.transaction(write=True):
            if not (contents.changes or appended):
                advice = " `copair todo import` imports its tasks." if contents.tasks else ""
                raise Refused(f"{backup} is not a board backup.{advice}")
            write.load(database, contents)
            for line in appended:
                if line.write:
                    write.apply(database, line.write)
                elif line.imported:
                    write.load(database, line.imported.contents)
    except (msgspec.ValidationError, KeyError) as error:
        raise Refused(f"{backup} is damaged: one of its writes does not fit the board ({error}).") from error
