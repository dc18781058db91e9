"""Records whether a project's board has moved to a server or back, so that nobody uses the one left behind.

The record is in `.copair/`, with a copy in git's own folder, which `git clean` does not touch.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import SHARED_FOLDER, Project, shared_folder

_FILE = "board-location.json"


class Location(msgspec.Struct, frozen=True):
    server: str
    """The URL, with no user name and no password."""
    moved_back: bool = False
    format: int = 1


class BoardMoved(Refused):
    """Raised when the settings lead to a board that the project has left."""


def read(project: Project) -> Location | None:
    """Return the board's last move, if it has ever been on a server."""
    return next(filter(None, (records.read_optional(path, Location) for path in _files(project))), None)


def record(project: Project, location: Location) -> None:
    """Record a move that the user asked for."""
    shared_folder(project.main_root)
    _write(project, location)


def record_use_of(project: Project, server: str) -> None:
    """Record that the board is on `server`, if that is possible here. Someone else, or 0.1.0, may have moved it."""
    with suppress(OSError):
        _write(project, Location(server))


def require_live(project: Project, server: str | None) -> None:
    """Refuse the board on `server`, or with None the one in the project's file, if the project has left it."""
    location = read(project)
    if location is None:
        return
    if server is None and not location.moved_back:
        raise BoardMoved(
            f"This project's board has moved to {location.server}. Set COPAIR_BOARD_URL to that address with your "
            "user name and password, or set `url` under [board] in your own config. To move the board back, run "
            "`copair todo export board.jsonl` with that setting, and then without it `copair todo init --move-back` "
            "and `copair todo import board.jsonl`."
        )
    if server == location.server and location.moved_back:
        raise BoardMoved(
            f"This project's board has moved back from {server}. Unset COPAIR_BOARD_URL, and remove `url` under "
            "[board] from your own config. To use the server's board again, run `copair todo init` with that setting."
        )


def _write(project: Project, location: Location) -> None:
    for path in _files(project):
        if path.parent.name != SHARED_FOLDER:
            path.parent.mkdir(exist_ok=True)
        # Outside git, a new `.copair/` would turn whatever folder the command ran in into a project.
        if path.parent.is_dir() and records.read_optional(path, Location) != location:
            records.write(path, location)


def _files(project: Project) -> list[Path]:
    paths = [project.main_root / SHARED_FOLDER / _FILE]
    if project.common_dir:
        paths.append(project.common_dir / "copair" / _FILE)
    return paths
