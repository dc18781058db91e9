"""Shows the boards named with --db. The file is never opened as a database: questions go to a private copy."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.text import storable
from copair.board import mirror, scratch
from copair.board.foreign import read_foreign
from copair.dashboard import loop_order
from copair.dashboard.sources import BoardView
from copair.dashboard.watcher import file_stamp

_MAX_COPY_ATTEMPTS = 5


class FileBoard:
    def __init__(self, path: Path, tool: Path | None, folder_for_copies: Path) -> None:
        self.path, self.tool = path, tool
        self.id = records.digest(storable(str(path)))[:12]
        folder = path.parent.parent if path.parent.name.startswith(".") else path.parent
        self.name = storable(str(path.relative_to(folder.parent)))
        self._copy = folder_for_copies / f"{self.id}.db"
        self._lock = threading.Lock()
        self._loaded_version = ""
        self._loaded: BoardView | Failure | None = None

    @contextmanager
    def view(self) -> Iterator[BoardView]:
        with self._lock:
            if self._loaded is None or self._loaded_version != self.version():
                self._reload()
            if not isinstance(self._loaded, BoardView):
                raise (self._loaded or self._busy()).with_traceback(None)
            yield self._loaded

    def version(self) -> str:
        return records.digest([self._stamp(), self.tool and file_stamp(self.tool)])[:16]

    def close(self) -> None:
        if isinstance(self._loaded, BoardView):
            self._loaded.board.close()
        self._loaded = None

    def _stamp(self) -> list[object]:
        return [file_stamp(Path(f"{self.path}{suffix}")) for suffix in ("", "-wal", "-journal")]

    def _reload(self) -> None:
        self.close()
        for _ in range(_MAX_COPY_ATTEMPTS):
            self._loaded_version = self.version()
            try:
                self._loaded = self._load()
            except Failure as failure:
                self._loaded = failure if self._loaded_version == self.version() else None
            if self._loaded:
                return

    def _load(self) -> BoardView | None:
        """Copy and open the board.

        Return None if it was written meanwhile, since a torn copy must not enter the history.
        """
        stamp = self._stamp()
        scratch.copy(self.path, self._copy)
        foreign = None if scratch.is_copair_board(self._copy) else read_foreign(self.path)
        if stamp != self._stamp():
            return None
        if self.tool and not (foreign and foreign.kind == "loop"):
            raise Refused(f"Cannot use --tool: {self.path} is not a loop board.")
        order = loop_order.ask_tool(self.tool, self._copy) if self.tool else None
        if foreign:
            scratch.delete(self._copy)
            mirror.update(self.id, foreign.contents, copy_to=self._copy)
        if order is None:
            return BoardView(scratch.open_copy(self._copy, str(self.path)), foreign)
        startable = [task_id for task_id, can_start in order.items() if can_start]
        return BoardView(scratch.open_copy(self._copy, str(self.path), list(order)), foreign, startable)

    def _busy(self) -> Failure:
        return Failure("storage", f"Cannot copy {self.path} while it keeps changing. It is shown when writes stop.")


def pair_with_tools(files: Sequence[Path], tools: Sequence[Path]) -> dict[Path, Path | None]:
    """Match each board to its tool.

    A tool belongs to the board of the same name beside it or, if there is just one of each, to that one.
    """
    paired: dict[Path, Path | None] = dict.fromkeys(file.resolve() for file in files)
    for tool in tools:
        beside = [file for file in files if file.absolute().with_suffix(".py").resolve() == tool.resolve()]
        if not beside and (len(paired), len(tools)) != (1, 1):
            raise Refused(
                f"--tool {tool} belongs to no board. Pass --db with the board that has the same name and folder."
            )
        paired |= {file.resolve(): tool.resolve() for file in beside or files}
    return paired
