"""Where a shown board comes from."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from copair.board import opening
from copair.board.board import Board
from copair.board.foreign import Foreign
from copair.board.reader import BoardReader
from copair.errors import Failure
from copair.project import Project


class View(NamedTuple):
    """A board at one moment, in copair's own schema."""

    board: Board
    foreign: Foreign | None = None
    startable: list[str] | None = None
    """What a loop board's own tool would start, in its order."""


class Source(Protocol):
    id: str
    name: str

    def view(self) -> AbstractContextManager[View]: ...

    def version(self) -> str:
        """It differs whenever the board does."""


class ProjectBoard:
    """It is opened for each question, so that a board which was deleted or restored is seen for what it is."""

    id = "project"

    def __init__(self, project: Project) -> None:
        self.project, self.name = project, project.main_root.name
        self._server: BoardReader | None = None

    @contextmanager
    def view(self) -> Iterator[View]:
        with opening.open_board(self.project, "dashboard") as board, board.reading():
            yield View(board)

    def version(self) -> str:
        if url := opening.server_url(self.project):
            return self._version_on_server(url)
        with self.view() as view:
            return str(view.board.revision())

    def _version_on_server(self, url: str) -> str:
        """Over one connection, since this is asked several times a second."""
        server = self._server or opening.read_server(url)
        self._server = server
        try:
            return str(server.revision())
        except Failure:
            self._server = None
            server.close()
            raise
