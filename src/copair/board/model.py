"""The records that a board holds, and the filters that select them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from copair.base.errors import Failure

STATUSES = ("backlog", "in_progress", "wait_for_roast", "done", "dropped")
STORED_STATUSES = (*STATUSES, "integrated")
"""Those, and the one that only a run sets."""
STARTED = ("in_progress", "wait_for_roast")
CLOSED = ("done", "dropped")
LEASED = "work:"
"""How the name of a holder begins whose claim lasts only as long as its lease."""
SEVERITIES = ("critical", "high", "medium", "low")
POINTS = (1, 2, 3, 5, 8, 13)
NO_AREA = "unset"
"""Where areas are chosen, this one stands for the tasks that have none."""
FACETS = ("status", "severity", "area", "phase")
"""The fields by which a search can be narrowed."""

Fields = dict[str, Any]
_Storable = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class Note(Struct, frozen=True, forbid_unknown_fields=True):
    at: str | None
    who: str | None
    text: str


class Task(Struct, frozen=True, forbid_unknown_fields=True):
    """One task on the board.

    Times are UTC, in ISO 8601. An imported task may have a status or severity that copair would not accept.
    """

    id: str
    title: str
    description: str | None = None
    why: str | None = None
    severity: str | None = None
    points: _Storable | float | None = None
    exit_condition: str | None = None
    area: str | None = None
    phase: str | None = None
    status: str = "backlog"
    dependencies: list[str] = []
    parent_task: str | None = None
    """The task whose review found this one. It blocks nothing."""
    blocked: str | None = None
    """The reason. A block sits beside the status."""
    blocked_since: str | None = None
    holder: str | None = None
    evidence: str | None = None
    reason: str | None = None
    tested: bool = False
    tested_how: str | None = None
    tested_at: str | None = None
    e2e_tested: bool = False
    e2e_how: str | None = None
    e2e_at: str | None = None
    source: str | None = None
    """The job and finding that it was filed from."""
    branch: str | None = None
    """The integration branch for which `copair work` took it. There its status is `integrated`."""
    commit_id: str | None = None
    job: str | None = None
    """The job that made that commit."""
    created: str | None = None
    updated: str | None = None
    closed: str | None = None
    extra: Fields = {}
    """What another tool recorded, and copair has no field for."""
    notes: list[Note] = []

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED


class Phase(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    position: _Storable
    goal: str | None = None
    status: str = "open"
    label: str | None = None


class BoardChange(Struct, frozen=True, forbid_unknown_fields=True):
    """One write, with only the fields that differ. What is new has no `before`, and what is gone no `after`."""

    seq: _Storable
    at: str
    who: str
    action: str
    kind: Literal["task", "note", "phase", "setting"]
    subject: str
    before: Fields | None
    after: Fields | None


class BoardContents(Struct):
    """A whole board, apart from where it is stored."""

    settings: dict[str, str] = {}
    phases: list[Phase] = []
    tasks: list[Task] = []
    changes: list[BoardChange] = []


class BoardStream(NamedTuple):
    """A whole board whose tasks and changes are read as they are needed."""

    settings: dict[str, str]
    phases: list[Phase]
    tasks: Iterable[Task]
    changes: Iterable[BoardChange]


class Filter(NamedTuple):
    areas: Sequence[str] = ()
    statuses: Sequence[str] = ()
    phase: str | None = None
    only_open: bool = False
    ids: Sequence[str] = ()
    other_than: Sequence[str] = ()
    or_blocked: bool = False
    """Whether a blocked task counts as having one of `statuses`."""
    severities: Sequence[str] = ()


class OpenDependency(NamedTuple):
    task: str
    waits_on: str
    status: str | None
    """None if there is no such task."""


class AreaCounts(NamedTuple):
    area: str | None
    open: int
    done: int
    tested: int
    e2e_tested: int


class TaskSearch(NamedTuple):
    text: str = ""
    group: str = ""
    facets: Sequence[tuple[str, str]] = ()
    """Each is one of FACETS, and the value that it must have."""


class ConnectionLost(Failure):
    """Raised when the connection to a board's server breaks. A transaction is then either whole or absent."""


class BoardUnreachable(Failure):
    """Raised when no connection to the board's server can be made."""


def prefix_of(task_id: str) -> str:
    """Return an id without its number: `SB-` for `SB-099`."""
    return task_id.rstrip("0123456789")


def prefix_setting(ids: Iterable[str]) -> dict[str, str]:
    """Return the `prefix` setting that most of these ids use."""
    usual = Counter(prefix_of(task_id) for task_id in ids if task_id[-1:].isdigit()).most_common(1)
    return {"prefix": usual[0][0]} if usual else {}


def number_of(task_id: str) -> int:
    return int(re.sub(r"[^0-9]", "", task_id)[:18] or 0)
