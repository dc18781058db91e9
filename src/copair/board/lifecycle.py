"""Finding, creating and restoring a project's board. A board that is missing is never taken for an empty one."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from copair.base.errors import Failure, NewerFormat, Refused
from copair.base.homes import config_home
from copair.base.project import BOARD_FILE, Project, refuse_if_shared_folder_is_tracked, shared_folder
from copair.board import backup, location
from copair.board.board import Board
from copair.board.location import BoardMoved, Location
from copair.board.model import ConnectionLost, Filter
from copair.board.reader import BoardReader
from copair.board.sql import read, schema
from copair.board.sql.connection import Database
from copair.board.sql.sqlite import Sqlite

OTHER_TOOLS_FILE = ".claude/todo.db"


def board_file(project: Project) -> Path:
    return project.main_root / BOARD_FILE


def exists(project: Project) -> bool:
    """Return whether the project has a board.

    One on a server always counts, so that neither an outage nor a missing setting looks like having no board.
    """
    return bool(server_url(project)) or board_file(project).exists() or _has_left_its_file(project)


def server_url(project: Project) -> str | None:
    if (url := os.environ.get("COPAIR_BOARD_URL")) or not (config_home() / "config.toml").exists():
        return url or None
    from copair.config.layers import board_url

    return board_url(project)


def board_name(project: Project) -> str:
    """Return the path of the board, or its URL without the password."""
    return _server_name(project) or str(board_file(project))


def is_same_board(project: Project, name: str) -> bool:
    """Tell whether the settings lead to the live board that `board_name` once called `name`. It may have moved."""
    current = board_name(project)
    moved = location.read(project)
    if name != current and not (moved and {name, current} == {moved.server, str(board_file(project))}):
        return False
    location.require_live(project, _server_name(project))
    return True


@contextmanager
def open_board(project: Project, who: str) -> Iterator[Board]:
    """Open the project's board, migrating it if needed.

    When the block ends, the backup has every write so far, other processes' too.
    """
    if not exists(project):
        raise Refused(f"There is no board in {project.main_root}. {_how_to_get_one(project)}")
    refuse_if_shared_folder_is_tracked(project)
    server = _server_name(project)
    location.require_live(project, server)
    with _open_database(project) as database:
        if server:
            location.record_use_of(project, server)
        board = Board(database, who, project.main_root.name)
        board.require_live = partial(location.require_live, project, server)
        try:
            yield board
        except Refused:
            _back_up(board, project)
            raise
        _back_up(board, project)


@contextmanager
def open_left_behind(project: Project) -> Iterator[BoardReader]:
    """Open a board that the project has left, so that its tasks can still be exported. It is not backed up."""
    if not (server_url(project) or board_file(project).exists()):
        location.require_live(project, None)
    with _open_database(project) as database:
        yield BoardReader(database)


def create(project: Project) -> bool:
    """Create the board. Return False if it already exists. One on a server becomes the live board either way."""
    refuse_if_shared_folder_is_tracked(project)
    if url := server_url(project):
        with closing(_connect(url)) as database, database.transaction(write=True):
            if is_new := not database.has_table("migration"):
                schema.create(database)
        location.record(project, Location(database.name))
        return is_new
    location.require_live(project, None)
    if exists(project):
        return False
    with _new_database(project) as path, suppress(FileExistsError):
        os.link(path, board_file(project))  # of two at once, one wins
    return True


def move_back(project: Project) -> Path | None:
    """Leave the server for a new, empty board in the project. Return the new path of the file from before the move."""
    refuse_if_shared_folder_is_tracked(project)
    if server := _server_name(project):
        raise Refused(f"The settings still name {server}. Unset COPAIR_BOARD_URL, and remove `url` under [board].")
    moved = location.read(project)
    if not moved or moved.moved_back:
        raise Refused("The board is not on a server, so it cannot move back. Leave --move-back out.")
    aside = _replace_file(project, source=None)
    location.record(project, Location(moved.server, moved_back=True))
    return aside


def restore(project: Project, chosen: Path | None, replace: bool) -> tuple[Path, Path | None]:
    """Restore a backup. Return its path, and the new path of the file that it replaced."""
    refuse_if_shared_folder_is_tracked(project)
    location.require_live(project, _server_name(project))
    backups = backup.available(project)
    source = chosen or next(iter(backups), None)
    if not source or not source.is_file():
        raise Refused(f"There is no backup {chosen or f'in {backup.folder_of(project)}'}.")
    if url := server_url(project):
        _restore_to_server(url, source)
        location.record(project, Location(board_name(project)))
        return source, None
    # The latest backup of an intact board equals that board, so there the user has to name one.
    if not (replace and chosen) and _holds_tasks(project):
        choices = "".join(f"\n  {path}" for path in backups)
        raise Refused(f"Nothing was restored: the board is intact. To replace it, pass --replace and one of:{choices}")
    return source, _replace_file(project, source)


def notices_for_a_new_board(project: Project) -> list[str]:
    notices = []
    if backup.available(project):
        notices.append("An earlier board has a backup. `copair todo restore` restores it.")
    if server_url(project) and board_file(project).exists():
        notices.append(f"`copair todo import {BOARD_FILE}` imports the board that this project had before.")
    if (project.main_root / OTHER_TOOLS_FILE).exists():
        notices.append(f"`copair todo import {OTHER_TOOLS_FILE}` imports the tasks from that file.")
    return notices


def read_server(url: str) -> BoardReader:
    """Connect to a board on a server, with no migration and no backup. The caller closes it."""
    return BoardReader(_connect(url))


def _server_name(project: Project) -> str | None:
    if not (url := server_url(project)):
        return None
    from copair.board.sql.postgres import name_of

    return name_of(url)


def _has_left_its_file(project: Project) -> bool:
    moved = location.read(project)
    return moved is not None and not moved.moved_back


@contextmanager
def _open_database(project: Project) -> Iterator[Database]:
    url = server_url(project)
    with closing(_connect(url) if url else Sqlite(board_file(project))) as database:
        if url and not database.has_table("migration"):
            raise Refused(f"There is no board in {database.name}. {_how_to_get_one(project)}")
        schema.bring_up_to_date(database, partial(backup.before_migration, database, project))
        yield database


def _back_up(board: Board, project: Project) -> None:
    # A board that was left while it was open must not displace the live one's backup.
    # A write that was made must not look failed, or it would be repeated. The next backup catches up.
    with suppress(BoardMoved, ConnectionLost):
        board.require_live()
        backup.update(board.database, project, from_scratch=board.was_loaded, imported=board.imported)


def _connect(url: str) -> Database:
    from copair.board.sql.postgres import Postgres  # its driver is slow to load

    return Postgres(url)


def _restore_to_server(url: str, source: Path) -> None:
    with closing(_connect(url)) as database, database.transaction(write=True):
        schema.create(database)
        if read.latest_seq(database):
            raise Refused(f"Nothing was restored: {database.name} is in use. Restore into an empty database.")
        backup.restore_into(database, source)


def _replace_file(project: Project, source: Path | None) -> Path | None:
    """Put a new board, restored from `source` if there is one, in the project's file. Return where the old one went."""
    target = board_file(project)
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
    return aside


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
        with open_board(project, "restore") as board, board.reading():
            contents = board.stream()
            deque(chain(contents.tasks, contents.changes), maxlen=0)  # damage shows only when a row is read
            return bool(board.count(Filter()))
    except Failure as failure:
        if failure.kind == "sandboxed" or isinstance(failure, NewerFormat):
            raise
        return False


def _how_to_get_one(project: Project) -> str:
    return " ".join(["`copair todo init` creates one.", *notices_for_a_new_board(project)])
