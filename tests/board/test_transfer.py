"""Exporting and importing boards."""

import pytest

from tests.board.helpers import exported, sql

OLD_BOARD = """
CREATE TABLE task (id, title, descr, why, severity, points, status, exit_cond);
CREATE TABLE blocked_by (task, parent);
INSERT INTO task VALUES ('SB-098', 'déjà', 'd', 'w', NULL, 2.0, 'backlog', 'e'),
    ('SB-099', 'b', '', '', 'urgent', NULL, 'done', '');
INSERT INTO blocked_by VALUES ('SB-098', 'SB-001');
"""


NEWER_PARTS = """
PRAGMA journal_mode = WAL;
ALTER TABLE task ADD tested; ALTER TABLE task ADD tested_how; ALTER TABLE task ADD created; ALTER TABLE task ADD novel;
UPDATE task SET tested = 1, tested_how = 'ran', created = '2026-09-11 08:00:00', novel = 'KEPT_COLUMN';
CREATE TABLE phase (name, goal, position, status, label);
INSERT INTO phase VALUES ('mvp', 'KEPT_GOAL', 1, 'open', NULL);
CREATE TABLE blocked (task, reason, since);
INSERT INTO blocked VALUES ('SB-098', 'KEPT_BLOCK', '2026-09-11T08:00:00.000Z');
CREATE TABLE note (task, at, text);
INSERT INTO note VALUES ('SB-099', NULL, 'KEPT_NOTE'), ('SB-001', NULL, 'KEPT_ORPHAN');
CREATE TABLE roast (task, round, file); INSERT INTO roast VALUES ('SB-099', 1, 'KEPT_ROAST');
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_export_and_import_lose_nothing(world, filled_board, encoding):
    original = exported(world)
    file = world.write("~/board.jsonl", original.replace("\n", "\r\n").encode(encoding))
    world.git("clean", "-qfdx")
    world.todo("init")
    assert [world.todo("import", file).json["imported"] for _ in range(2)] == [2, 0]
    assert exported(world) == original


def test_a_file_that_is_too_large_or_cannot_be_written_is_named(world, filled_board):
    with world.path("~/huge").open("wb") as file:
        file.truncate(10**9 + 1)
    assert all("over 1 GB" in world.todo(*words, file.name).err for words in (["import"], ["restore", "--replace"]))
    assert "Cannot write nowhere/board.jsonl: No such" in world.todo("export", "nowhere/board.jsonl").err


def test_a_bad_import_changes_nothing(world, filled_board):
    original = exported(world)
    for text, named in (
        ('{"id": "N-1", "title": "n"}\n{"id": 5}', "line 2"),
        ('{"id": "MY-001", "title": "x"}', "MY-001"),
        (f'{{"id": "N-1", "title": "n", "points": {2**63}}}', "points"),
        ("", "is empty"),
    ):
        run = world.todo("import", world.write("~/bad.jsonl", text))
        assert run.code == 2
        assert named in run.err
    sql(world.path("~/other.db"), "CREATE TABLE apples (x)")
    assert "apples" in world.todo("import", world.path("~/other.db")).err
    assert exported(world) == original


@pytest.mark.parametrize("newer", [False, True])
def test_an_existing_board_comes_in_whole_and_is_not_written(world, newer):
    source = world.write(".claude/todo.db", "")
    sql(source, OLD_BOARD + NEWER_PARTS * newer)
    before = {path: path.read_bytes() for path in source.parent.iterdir()}
    assert "todo import" in world.copair("todo", "init").err
    run = world.todo("import", source)
    assert run.json["imported"] == 2
    assert "2 problems" in run.err
    task = world.todo("show", "SB-098").json
    assert (task["title"], task["points"], task["dependencies"], task["tested"]) == ("déjà", 2, ["SB-001"], newer)
    assert "no longer exists" in world.todo("next").json["waiting"][0]["reason"]
    assert world.todo("add", "next").json["id"] == "SB-100"
    assert all(
        (f"KEPT_{part}" in exported(world)) == newer for part in ("COLUMN", "GOAL", "BLOCK", "NOTE", "ORPHAN", "ROAST")
    )
    assert {path: path.read_bytes() for path in source.parent.iterdir()} == before
