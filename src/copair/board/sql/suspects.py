"""Narrows a board down to the tasks that may have a problem. `validation` decides, so these may select too many."""

from collections.abc import Iterator

from copair.board.model import POINTS, SEVERITIES, STORED_STATUSES, Task
from copair.board.sql import read
from copair.board.sql.connection import Database
from copair.board.sql.read import IS_DROPPED, IS_OPEN, ORDER, placeholders

_LAST_WHITESPACE = 0x3000
_WAITS_IN_VAIN = f"""
    SELECT task FROM dependency WHERE waits_on IN (SELECT id FROM task WHERE {IS_DROPPED})
    UNION ALL SELECT task FROM dependency WHERE waits_on IN (
        SELECT waits_on FROM dependency WHERE NOT EXISTS (SELECT 1 FROM task WHERE id = waits_on)
    )"""
_LACKS_ITS_PARENT = """
    SELECT id FROM task AS child WHERE parent_task IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM task AS parent WHERE parent.id = child.parent_task AND parent.parent_task IS NULL
    )"""


def tasks(database: Database) -> Iterator[Task]:
    """Yield the tasks that may have a problem other than a cycle, in the order of `todo next`."""
    blank = ["", *filter(str.isspace, map(chr, range(_LAST_WHITESPACE + 1)))]
    has_odd_fields = f"""
        SELECT id FROM task
        WHERE SUBSTR(title, 1, 1) IN ({placeholders(blank)})
            OR status NOT IN ({placeholders(STORED_STATUSES)})
            OR severity NOT IN ({placeholders(SEVERITIES)})
            OR points NOT IN ({placeholders(POINTS)})
            OR tested = 1 AND COALESCE(tested_how, '') = ''
            OR e2e_tested = 1 AND (tested = 0 OR COALESCE(e2e_how, '') = '')"""
    suspects = f"""{has_odd_fields} UNION ALL {_LACKS_ITS_PARENT}
        UNION ALL SELECT id FROM task WHERE id IN ({_WAITS_IN_VAIN}) AND +{IS_OPEN}"""
    return read.stream_where(database, f"id IN ({suspects})", *blank, *STORED_STATUSES, *SEVERITIES, *POINTS)


def dependencies_that_may_loop(database: Database) -> list[tuple[str, str]]:
    """Return dependencies that hold every cycle, if there is one. Each is a task and what it waits on."""
    # Most tasks wait only on earlier ones, and a cycle needs one that does not.
    on_a_later_task = "SELECT 1 FROM dependency WHERE (LENGTH(waits_on), waits_on) >= (LENGTH(task), task) LIMIT 1"
    if not database.value(on_a_later_task):
        return []
    return database.rows(
        """SELECT task, waits_on FROM dependency AS link
           WHERE EXISTS (SELECT 1 FROM dependency WHERE waits_on = link.task)
           AND EXISTS (SELECT 1 FROM dependency WHERE task = link.waits_on)"""
    )


def all_dependencies(database: Database) -> dict[str, list[str]]:
    """Return what each task waits on, in the order of `todo next`."""
    graph: dict[str, list[str]] = {row[0]: [] for row in database.rows(f"SELECT id FROM task ORDER BY {ORDER}")}
    for task_id, other in database.rows("SELECT task, waits_on FROM dependency ORDER BY position"):
        graph[task_id].append(other)
    return graph
