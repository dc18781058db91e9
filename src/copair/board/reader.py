"""The questions that code outside this package can ask of a board."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from copair.board.model import (
    AreaCounts,
    BoardChange,
    BoardContents,
    BoardStream,
    Filter,
    OpenDependency,
    Phase,
    Task,
    TaskSearch,
)
from copair.board.sql import browse, read
from copair.board.sql.connection import Database, Row

SEARCH_GROUPS = tuple(browse.GROUPS)


class BoardReader:
    """The read-only half of an open board."""

    def __init__(self, database: Database) -> None:
        self.database = database
        """Only code in this package uses it."""

    @property
    def name(self) -> str:
        """The board's path, or its URL without the password."""
        return self.database.name

    def reading(self) -> AbstractContextManager[None]:
        """Open a transaction in which every question sees the same state."""
        return self.database.transaction(write=False)

    def close(self) -> None:
        self.database.close()

    def find(self, task_id: str) -> Task | None:
        """Return the task with exactly this id, if there is one."""
        return read.task(self.database, task_id)

    def find_all(self, ids: Sequence[str]) -> list[Task]:
        """Return the tasks with these ids that exist, in the order given."""
        return browse.named(self.database, ids)

    def tasks(self, wanted: Filter, limit: int | None = None) -> list[Task]:
        """Return the matching tasks, in the order of `todo next`."""
        return read.tasks(self.database, wanted, limit)

    def stream_tasks(self, wanted: Filter) -> Iterator[Task]:
        """Yield the matching tasks in that order, a few at a time. Use it inside `reading`."""
        return read.stream_tasks(self.database, wanted)

    def count(self, wanted: Filter) -> int:
        return read.count(self.database, wanted)

    def first_startable(self, wanted: Filter, holder: str | None, branch: str | None = None) -> Task | None:
        """Return the first task that `holder` could start, or that a run could build on `branch`."""
        return read.first_startable(self.database, wanted, holder, branch)

    def being_built(self, branch: str) -> list[Task]:
        """Return the tasks for this branch that a worker holds under a live lease."""
        return read.being_built(self.database, branch)

    def held_by(self, holder: str) -> list[Task]:
        return read.held_by(self.database, holder)

    def filed_from(self, source: str) -> Task | None:
        """Return the task that was filed from a finding, which is named as JOB/FINDING."""
        return read.filed_from(self.database, source)

    def children(self, task_id: str) -> list[Task]:
        """Return the findings that were filed under a task."""
        return read.children(self.database, task_id)

    def dependents(self, task_id: str) -> list[Task]:
        return read.dependents(self.database, task_id)

    def waits(self, task_ids: Sequence[str]) -> list[OpenDependency]:
        """Return the dependencies of these tasks that are not done."""
        return read.waits(self.database, task_ids)

    def area_counts(self) -> list[AreaCounts]:
        return read.area_counts(self.database)

    def phases(self) -> list[Phase]:
        return read.phases(self.database)

    def settings(self) -> dict[str, str]:
        return read.settings(self.database)

    def history(self, subject: str) -> list[BoardChange]:
        return read.history(self.database, subject)

    def contents(self) -> BoardContents:
        return read.contents(self.database)

    def stream(self) -> BoardStream:
        """Return the whole board, to be read once. Use it inside `reading`."""
        return read.stream(self.database)

    def revision(self) -> int:
        """Return a number that grows with every write. It is 0 for a new board."""
        return read.latest_seq(self.database)

    def search(self, wanted: TaskSearch, limit: int, offset: int = 0) -> list[Task]:
        return browse.search(self.database, wanted, limit, offset)

    def count_matches(self, wanted: TaskSearch) -> int:
        return browse.count(self.database, wanted)

    def facet_counts(self, facet: str) -> dict[str, int]:
        """Count the tasks that have each value of one of FACETS."""
        return browse.facet_counts(self.database, facet)

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        return browse.titles(self.database, ids)

    def last_done(self, limit: int) -> list[Task]:
        return browse.last_done(self.database, limit)

    def created_by_day(self) -> dict[str | None, int]:
        return browse.created_by_day(self.database)

    def done_by_day(self) -> dict[str | None, int]:
        return browse.done_by_day(self.database)

    def changes(self, subject: str, limit: int, offset: int) -> tuple[list[BoardChange], int]:
        """Return a page of changes, newest first, and their total. An empty subject selects all of them."""
        return browse.changes(self.database, subject, limit, offset)

    def table_sizes(self) -> dict[str, int]:
        return browse.table_sizes(self.database)

    def stored_rows(self, table: str, limit: int, offset: int) -> tuple[Sequence[str], list[Row]]:
        """Return the column names of a table, and a page of its rows."""
        return browse.stored_rows(self.database, table, limit, offset)
