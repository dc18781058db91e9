"""An open board. Every write is a recorded change, inside a transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.board.model import BoardChange, BoardContents, Fields, Phase, Task
from copair.board.reader import BoardReader
from copair.board.sql import write
from copair.board.sql.connection import Database


class Board(BoardReader):
    def __init__(self, database: Database, who: str, project_name: str) -> None:
        super().__init__(database)
        self.who = who
        self.project_name = project_name
        self.areas: list[str] = []
        """If there are any, the caller can be offered, claim or start nothing else."""
        self.was_loaded = False
        """Whether an import has added what cannot be appended to the backup."""
        self.imported: BoardContents | None = None
        """What a small import has added, for the backup."""
        self.require_live: Callable[[], None] = lambda: None
        """Refuses if the board has moved. A run keeps its board open for hours, so each write asks again."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.database.transaction(write=True):
            self.require_live()
            yield

    def get(self, task_id: str) -> Task:
        """Return a task by its id, as typed or in capitals. Refuse if there is none."""
        if task := self.find(task_id) or self.find(task_id.strip().upper()):
            return task
        raise Refused(f"There is no task {task_id!r}. `copair todo list` shows them.")

    def insert(self, task: Task, action: str) -> Task:
        now = self.database.now()
        task = replace(task, created=now, updated=now)
        self._record(action, "task", task.id, None, filled_fields(task))
        return task

    def update(self, task: Task, action: str, **fields: object) -> Task:
        if changed := {name: value for name, value in fields.items() if getattr(task, name) != value}:
            changed["updated"] = self.database.now()
            self._record(action, "task", task.id, {name: getattr(task, name) for name in changed}, changed)
        return self.get(task.id)

    def delete(self, task: Task) -> None:
        self._record("remove", "task", task.id, filled_fields(task), None)

    def add_note(self, task_id: str, text: str) -> None:
        self._record("note", "note", task_id, None, {"text": text})

    def put_phase(self, before: Phase | None, after: Phase | None) -> None:
        if before != after and (named := after or before):
            self._record("phase", "phase", named.name, msgspec.to_builtins(before), msgspec.to_builtins(after))

    def put_setting(self, name: str, value: str) -> None:
        known = self.settings().get(name)
        self._record("set", "setting", name, None if known is None else {"value": known}, {"value": value})

    def _record(
        self,
        action: str,
        kind: Literal["task", "note", "phase", "setting"],
        subject: str,
        before: Fields | None,
        after: Fields | None,
    ) -> None:
        with self.writing():
            seq = self.revision() + 1
            change = BoardChange(
                seq=seq,
                at=self.database.now(),
                who=self.who,
                action=action,
                kind=kind,
                subject=subject,
                before=before,
                after=after,
            )
            write.apply(self.database, change)


def filled_fields(task: Task) -> Fields:
    """Return the title, and each field that differs from its default."""
    empty = Task("", "", status="")
    return {
        name: value
        for name, value in msgspec.to_builtins(task).items()
        if name == "title" or getattr(task, name) != getattr(empty, name)
    }
