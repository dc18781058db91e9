"""Finding, creating and restoring a project's board. A board that is missing is never taken for an empty one."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from copair.base.errors import Failure, NewerFormat, Refused
from copair.base.project import BOARD_FILE, Project, config_home, refuse_if_shared_folder_is_tracked, shared_folder
from copair.board import backup
from copair.board.board import Board
from copair.board.reader import BoardReader
from copair.board.sql import read, schema
from copair.board.sql.connection import Database
from copair.board.sql.sqlite import Sqlite

OTHER_TOOLS_FILE = ".claude/todo.db"


def board_file(project: Project) -> Path:
    return project.main_root / BOARD_FILE


def exists(project: Project) -> bool:
    """Return whether the project has a board.

    One on a server always counts, so that an outage never looks like having no board.
    """
    return bool(server_url(project)) or board_file(project).exists()


def server_url(project: Project) -> str | None:
    if (url := os.environ.get("COPAIR_BOARD_URL")) or not (config_home() / "config.toml").exists():
        return url or None
    from copair.config.layers import board_url

    return board_url(project)


def board_name(project: Project) -> str:
    """Return the path of the board, or its URL without the password."""
    if not (url := server_url(project)):
        return str(board_file(project))
    from copair.board.sql.postgres import name_of

    return name_of(url)


@contextmanager
def open_board(project: Project, who: str) -> Iterator[Board]:
    """Open the project's board, migrating it if needed.

    When the block ends, the backup has every write so far, other processes' too.
    """
    if not exists(project):
        raise Refused(f"There is no board in {project.main_root}. {_how_to_get_one(project)}")
    refuse_if_shared_folder_is_tracked(project)
    url = server_url(project)
    with closing(_connect(url) if url else Sqlite(board_file(project))) as database:
        if url and not database.has_table("migration"):
            raise Refused(f"There is no board in {database.name}. {_how_to_get_one(project)}")
        schema.bring_up_to_date(database, partial(backup.before_migration, database, project))
        board = Board(database, who, project.main_root.name)
        try:
            yield board
        except Refused:
            backup.update(database, project)
            raise
        backup.update(database, project, from_scratch=board.was_loaded)


def create(project: Project) -> bool:
    """Create the board. Return False if it already exists."""
    refuse_if_shared_folder_is_tracked(project)
    if url := server_url(project):
        with closing(_connect(url)) as database, database.transaction(write=True):
            if is_new := not database.has_table("migration"):
                schema.create(database)
            return is_new
    if exists(project):
        return False
    with _new_database(project) as path, suppress(FileExistsError):
        os.link(path, board_file(project))  # of two at once, one wins
    return True


def restore(project: Project, chosen: Path | None, replace: bool) -> tuple[Path, Path | None]:
    """Restore a backup. Return its path, and the new path of the file that it replaced."""
    refuse_if_shared_folder_is_tracked(project)
    backups = backup.available(project)
    target = board_file(project)
    source = chosen or next(iter(backups), None)
    if not source or not source.is_file():
        raise Refused(f"There is no backup {chosen or f'in {backup.folder_of(project)}'}.")
    if url := server_url(project):
        _restore_to_server(url, source)
        return source, None
    # The latest backup of an intact board equals that board, so there the user has to name one.
    if not (replace and chosen) and _holds_tasks(project):
        choices = "".join(f"\n  {path}" for path in backups)
        raise Refused(f"Nothing was restored: the board is intact. To replace it, pass --replace and one of:{choices}")
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    aside = target.with_name(f"board-replaced-{stamp}.db") if target.exists() else None
    with _new_database(project, source) as path:
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                old = Path(f"{target}{suffix}")
                if aside:
                    old.replace(f"{aside}{suffix}")
                else:
                    old.unlink()
        path.replace(target)
    return source, aside


def notices_for_a_new_board(project: Project) -> list[str]:
    notices = []
    if backup.available(project):
        notices.append("An earlier board has a backup. `copair todo restore` restores it.")
    if (project.main_root / OTHER_TOOLS_FILE).exists():
        notices.append(f"`copair todo import {OTHER_TOOLS_FILE}` imports the tasks from that file.")
    return notices


def read_server(url: str) -> BoardReader:
    """Connect to a board on a server, with no migration and no backup. The caller closes it."""
    return BoardReader(_connect(url))


def _connect(url: str) -> Database:
    from copair.board.sql.postgres import Postgres  # its driver is slow to load

    return Postgres(url)


def _restore_to_server(url: str, source: Path) -> None:
    with closing(_connect(url)) as database, database.transaction(write=True):
        schema.create(database)
        if read.latest_seq(database):
            raise Refused(f"Nothing was restored: {database.name} is in use. Restore into an empty database.")
        backup.restore_into(database, source)


@contextmanager
def _new_database(project: Project, source: Path | None = None) -> Iterator[Path]:
    """Build a board under a temporary name, so that nobody opens it half made."""
    path = shared_folder(project.main_root) / f".new-{os.getpid()}.db"
    try:
        with closing(Sqlite(path, create=True)) as database:
            schema.create(database)
            if source:
                backup.restore_into(database, source)
        yield path
    finally:
        with suppress(OSError):
            path.unlink()


def _holds_tasks(project: Project) -> bool:
    try:
        with open_board(project, "restore") as board:
            return bool(read.contents(board.database).tasks)
    except Failure as failure:
        if failure.kind == "sandboxed" or isinstance(failure, NewerFormat):
            raise
        return False


def _how_to_get_one(project: Project) -> str:
    return " ".join(["`copair todo init` creates one.", *notices_for_a_new_board(project)])
