"""The answers about boards."""

import sqlite3
from contextlib import closing

import pytest

from tests.dashboard.helpers import dashboard, with_tasks


def test_search_takes_its_words_literally_and_looks_in_notes(world):
    noted = {"notes": [{"at": None, "who": None, "text": "seen in Safari"}]}
    with_tasks(world, {"title": "100% Éclair"}, {"title": "1000 a_b", "why": "speed"}, {"title": "axb!"} | noted)
    with dashboard(world) as served:
        found = {"100%": ["T-1"], "éclair": ["T-1"], "a_b": ["T-2"], "SPEED 1000": ["T-2"], "safari": ["T-3"]}
        for words, ids in (found | {"b!": ["T-3"], "t-2": ["T-2"], "'": []}).items():
            assert served.ids(q=words) == ids


def test_the_stored_rows_are_every_table_and_column(world):
    with_tasks(world, {}, {"dependencies": ["T-1"]})
    with dashboard(world) as served, closing(sqlite3.connect(world.path(".copair/board.db"))) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        assert sorted(served.ask("rows")["tables"]) == sorted(tables)
        for table in tables:
            stored, shown = database.execute(f"SELECT * FROM {table}"), served.ask("rows", table=table)
            assert shown["columns"] == [column[0] for column in stored.description]
            assert shown["items"] == [list(row) for row in stored]


def test_it_answers_while_another_process_holds_a_write_transaction(world):
    with_tasks(world, {})
    with closing(sqlite3.connect(world.path(".copair/board.db"))) as writer:
        writer.execute("UPDATE task SET title = 'Half written'")
        with dashboard(world) as served:
            assert served.ask("overview")["ready"][0]["title"] == "Task 1"


@pytest.mark.parametrize("fault", ["damaged", "newer copair"])
def test_a_board_that_cannot_be_read_is_an_error_and_is_left_alone(world, fault):
    with_tasks(world, {})
    file = world.path(".copair/board.db")
    if fault == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("INSERT INTO migration VALUES (99, '')")
    before = file.read_bytes()
    with dashboard(world) as served:
        assert fault in served.ask("tasks")["error"]["message"]
        assert fault in served.ask("export")["boards"][0]["error"]["message"]
    assert file.read_bytes() == before
