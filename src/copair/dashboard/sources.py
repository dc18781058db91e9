"""Where a shown board comes from."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from copair.base.errors import Failure
from copair.base.project import Project
from copair.board import lifecycle, location
from copair.board.board import Board
from copair.board.foreign import ForeignBoard
from copair.board.reader import BoardReader


class BoardView(NamedTuple):
    """A board at one moment, in copair's own schema."""

    board: Board
    foreign: ForeignBoard | None = None
    startable: list[str] | None = None
    """What a loop board's own tool would start, in its order."""


class BoardSource(Protocol):
    id: str
    name: str

    def view(self) -> AbstractContextManager[BoardView]: ...

    def version(self) -> str:
        """Return a value that changes whenever the board does."""


class ProjectBoard:
    """The project's own board. It is reopened for each question, so that a deletion or a restore is noticed."""

    id = "project"

    def __init__(self, project: Project) -> None:
        self.project = project
        self.name = project.main_root.name
        self._server: BoardReader | None = None

    @contextmanager
    def view(self) -> Iterator[BoardView]:
        with lifecycle.open_board(self.project, "dashboard") as board, board.reading():
            yield BoardView(board)

    def version(self) -> str:
        if url := lifecycle.server_url(self.project):
            return self._version_on_server(url)
        with self.view() as view:
            return str(view.board.revision())

    def _version_on_server(self, url: str) -> str:
        """Read the version over one lasting connection, since this runs several times a second."""
        server = self._server or lifecycle.read_server(url)
        self._server = server
        try:
            location.require_live(self.project, server.name)
            return str(server.revision())
        except Failure:
            self._server = None
            server.close()
            raise
