"""A board's backup in the user's state folder, safe from `git clean`: an export, followed by every write since."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from copair import records
from copair.board import lines
from copair.board.sql import read, write
from copair.board.sql.connection import Database
from copair.board.sql.sqlite import Sqlite
from copair.errors import Failure, Refused
from copair.process.locks import wait_for_lock
from copair.project import SHARED_FOLDER, Project, can_write, private_folder


class _Mark(msgspec.Struct):
    """The last write that the backup holds, and where it ends."""

    seq: int
    at: str
    size: int


def folder_of(project: Project) -> Path:
    return project.state / "board-backups"


def update(database: Database, project: Project, anew: bool = False) -> None:
    """Inside a sandbox the state folder is out of reach, and the next call from outside catches up."""
    folder, reminder = folder_of(project), project.main_root / SHARED_FOLDER / "backup-due"
    with suppress(OSError):  # the reminder is for the hook, which otherwise does not open the board
        reminder.unlink(missing_ok=True) if can_write(folder) else reminder.touch()
    if not can_write(folder):
        return
    current, mark_file = private_folder(folder) / "current.jsonl", folder / "current.json"
    with wait_for_lock(folder / "lock", lambda: None), database.transaction(write=False):
        mark = None
        with suppress(Failure):  # without a mark, the backup is begun anew
            mark = records.read_optional(mark_file, _Mark)
        changes = read.changes_from(database, mark.seq if mark else read.latest_seq(database))
        if not changes and not read.latest_seq(database):
            return  # a board that is new must not displace the backup of one that was lost
        whole = mark and current.exists() and current.stat().st_size >= mark.size
        if mark and whole and changes and changes[0].at == mark.at and not anew:
            if len(changes) == 1:
                return
            with current.open("r+b") as file:
                file.truncate(mark.size)  # what a killed run had begun to append
                file.seek(mark.size)
                file.writelines(lines.line("write", change) for change in changes[1:])
        else:
            # It is another board, or an older copy of this one. What was backed up is kept.
            if current.exists():
                os.link(current, folder / f"until-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl")
            records.write_bytes(current, b"".join(lines.encode(read.contents(database))))
            changes = read.changes_from(database, read.latest_seq(database))
        records.write(mark_file, _Mark(changes[-1].seq, changes[-1].at, current.stat().st_size))


def before_migration(database: Database, project: Project, version: int) -> None:
    if isinstance(database, Sqlite):  # a server has backups of its own
        database.copy_to(private_folder(folder_of(project)) / f"version-{version}-{time.time_ns()}.db")


def available(project: Project) -> list[Path]:
    """The latest first, then those of earlier boards, then the copies made before a migration."""
    patterns = ("current.jsonl", "until-*.jsonl", "version-*.db")
    return [path for pattern in patterns for path in sorted(folder_of(project).glob(pattern), reverse=True)]


def restore_into(database: Database, backup: Path) -> None:
    from copair.board import saved

    contents, writes = saved.read_file(backup, is_backup=True)
    if not (contents.changes or writes):
        advice = " `copair todo import` takes in its tasks." if contents.tasks else ""
        raise Refused(f"{backup} is no backup of a board.{advice}")
    try:
        with database.transaction(write=True):
            write.load(database, contents)
            for change in writes:
                write.apply(database, change)
    except (msgspec.ValidationError, KeyError) as error:
        raise Refused(f"{backup} is damaged: one of its writes does not fit the board ({error}).") from error
