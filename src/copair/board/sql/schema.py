"""The schema. It changes only by a migration added to the end of the list."""

from collections.abc import Callable

from copair.base.errors import NewerFormat
from copair.board.sql.connection import Database, damaged

MIGRATIONS = (
    """
    CREATE TABLE setting (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE phase (
        name TEXT PRIMARY KEY, position BIGINT NOT NULL, goal TEXT, status TEXT NOT NULL, label TEXT
    );
    CREATE TABLE task (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, why TEXT, severity TEXT, points DOUBLE PRECISION,
        exit_condition TEXT, area TEXT, phase TEXT, status TEXT NOT NULL, parent_task TEXT,
        blocked TEXT, blocked_since TEXT, holder TEXT, evidence TEXT, reason TEXT,
        tested INTEGER NOT NULL, tested_how TEXT, tested_at TEXT,
        e2e_tested INTEGER NOT NULL, e2e_how TEXT, e2e_at TEXT,
        source TEXT, branch TEXT, commit_id TEXT, job TEXT,
        created TEXT, updated TEXT, closed TEXT, extra TEXT NOT NULL,
        prefix TEXT NOT NULL, number BIGINT NOT NULL, status_rank INTEGER NOT NULL, phase_rank INTEGER NOT NULL,
        severity_rank INTEGER NOT NULL, points_rank DOUBLE PRECISION NOT NULL
    );
    CREATE INDEX task_order ON task (status_rank, phase_rank, severity_rank, points_rank, number, id);
    CREATE INDEX task_number ON task (prefix, number);
    CREATE INDEX task_parent ON task (parent_task) WHERE parent_task IS NOT NULL;
    CREATE INDEX task_source ON task (source) WHERE source IS NOT NULL;
    CREATE TABLE dependency (
        task TEXT NOT NULL, waits_on TEXT NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (task, waits_on)
    );
    CREATE INDEX dependency_target ON dependency (waits_on);
    CREATE TABLE note (
        task TEXT NOT NULL, position INTEGER NOT NULL, at TEXT, who TEXT, text TEXT NOT NULL,
        PRIMARY KEY (task, position)
    );
    CREATE TABLE change (
        seq BIGINT PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, kind TEXT NOT NULL,
        subject TEXT NOT NULL, fields_before TEXT, fields_after TEXT
    );
    CREATE TABLE lease (holder TEXT PRIMARY KEY, expires TEXT NOT NULL);
    CREATE INDEX change_subject ON change (subject, seq)
    """,
)


def create(database: Database) -> None:
    with database.transaction(write=True):
        database.rows("CREATE TABLE IF NOT EXISTS migration (number INTEGER PRIMARY KEY, at TEXT NOT NULL)")
        _migrate(database)


def bring_up_to_date(database: Database, back_up: Callable[[int], None]) -> None:
    """Apply any pending migrations. `back_up` is called with the current version first."""
    if not database.has_table("migration"):
        raise damaged(database.name, "it has none of a board's tables")
    if (found := _version(database)) > len(MIGRATIONS):
        raise NewerFormat(f"The board {database.name}")
    if found < len(MIGRATIONS):
        back_up(found)
        with database.transaction(write=True):
            _migrate(database)


def _version(database: Database) -> int:
    return int(database.value("SELECT COALESCE(MAX(number), 0) FROM migration"))


def _migrate(database: Database) -> None:
    for number in range(_version(database) + 1, len(MIGRATIONS) + 1):
        for statement in MIGRATIONS[number - 1].split(";"):
            database.rows(statement)
        database.rows("INSERT INTO migration VALUES (?, ?)", number, database.now())
