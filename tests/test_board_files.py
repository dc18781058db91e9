"""A board is not lost: export, import, backup, damage and sandboxes."""

import sqlite3
from contextlib import closing

import pytest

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


@pytest.fixture
def todo(world):
    world.todo("init")
    world.todo("add", "a \u2028 é", "--phase", "alpha", "--note", "n", "--points", "3")
    world.todo("add", "b", "--parent", "MY-001")
    world.todo("add", "gone")
    world.todo("rm", "MY-003")
    world.todo("next", "--claim", "--as", "me")
    return world.todo


def exported(world):
    return world.copair("todo", "export").out


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_export_and_import_lose_nothing(world, todo, encoding):
    original = exported(world)
    file = world.write("~/board.jsonl", original.replace("\n", "\r\n").encode(encoding))
    world.git("clean", "-qfdx")
    todo("init")
    assert [todo("import", file).json["imported"] for _ in range(2)] == [2, 0]
    assert exported(world) == original


def test_restore_takes_a_last_line_without_its_end_and_refuses_other_files(world, todo):
    original = exported(world)
    assert todo("restore", world.write("~/notes.txt", "not a board"), "--replace").code == 2
    assert todo("restore", world.write("~/board.jsonl", original.rstrip()), "--replace").code == 0
    assert exported(world) == original


def test_a_file_that_is_too_large_or_cannot_be_written_is_named(world, todo):
    with world.path("~/huge").open("wb") as file:
        file.truncate(10**9 + 1)
    assert all("over 1 GB" in todo(*words, file.name).err for words in (["import"], ["restore", "--replace"]))
    assert "Cannot write nowhere/board.jsonl: No such" in todo("export", "nowhere/board.jsonl").err


def test_a_bad_import_changes_nothing(world, todo):
    original = exported(world)
    for text, named in (
        ('{"id": "N-1", "title": "n"}\n{"id": 5}', "line 2"),
        ('{"id": "MY-001", "title": "x"}', "MY-001"),
        (f'{{"id": "N-1", "title": "n", "points": {2**63}}}', "points"),
        ("", "is empty"),
    ):
        run = todo("import", world.write("~/bad.jsonl", text))
        assert run.code == 2 and named in run.err
    sql(world.path("~/other.db"), "CREATE TABLE apples (x)")
    assert "apples" in todo("import", world.path("~/other.db")).err and exported(world) == original


@pytest.mark.parametrize("newer", [False, True])
def test_an_existing_board_comes_in_whole_and_is_not_written(world, newer):
    source = world.write(".claude/todo.db", "")
    sql(source, OLD_BOARD + NEWER_PARTS * newer)
    before = {path: path.read_bytes() for path in source.parent.iterdir()}
    assert "todo import" in world.copair("todo", "init").err
    run = world.todo("import", source)
    assert run.json["imported"] == 2 and "2 problems" in run.err
    task = world.todo("show", "SB-098").json
    assert (task["title"], task["points"], task["dependencies"], task["tested"]) == ("déjà", 2, ["SB-001"], newer)
    assert "no longer exists" in world.todo("next").json["waiting"][0]["reason"]
    assert world.todo("add", "next").json["id"] == "SB-100"
    assert all(
        (f"KEPT_{part}" in exported(world)) == newer for part in ("COLUMN", "GOAL", "BLOCK", "NOTE", "ORPHAN", "ROAST")
    )
    assert {path: path.read_bytes() for path in source.parent.iterdir()} == before


def test_restore_brings_back_every_write_after_git_clean(world, todo):
    original = exported(world)
    world.git("clean", "-qfdx")
    assert "todo restore" in todo("next").err
    todo("init")
    assert todo("restore").code == 0 and exported(world) == original
    assert todo("restore").code == 2


def test_a_new_board_does_not_destroy_the_backup_of_the_lost_one(world, todo):
    original = exported(world)
    world.git("clean", "-qfdx")
    todo("init")
    todo("add", "anew")
    earlier = todo("restore").err.splitlines()[-1].strip()
    assert todo("restore", earlier, "--replace").code == 0 and exported(world) == original


def test_it_works_inside_codexs_sandbox_and_is_backed_up_afterwards(world, todo):
    sandboxed = ["codex", "sandbox", "-P", ":workspace", "--", "copair", "todo", "add", "from inside", "--json"]
    assert world.run(*sandboxed).code == 0
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    assert world.run(*sandboxed, cwd=world.home / "side").error["kind"] == "sandboxed"
    todo("list")
    world.git("clean", "-qfdx")
    assert todo("restore").json["restored"] == 3


@pytest.mark.parametrize("fault", ["garbage", "truncated", "empty", "newer"])
def test_a_damaged_or_newer_board_is_an_error_and_is_left_alone(world, todo, fault):
    file = world.path(".copair/board.db")
    if fault == "newer":
        sql(file, "INSERT INTO migration VALUES (99, '')")
    else:
        file.write_bytes({"garbage": b"x" * 9000, "truncated": file.read_bytes()[:9000], "empty": b""}[fault])
    before = file.read_bytes()
    for command in (["next"], ["add", "x"], ["init"]):
        run = todo(*command)
        assert run.code == 1 and ("newer" if fault == "newer" else "damaged") in run.err
    assert file.read_bytes() == before
    assert todo("restore").code == (1 if fault == "newer" else 0)


def test_the_copy_made_before_a_migration_can_be_restored(world, todo):
    original = exported(world)
    patch = "from copair.board.sql import schema\nschema.MIGRATIONS += ('ALTER TABLE task ADD COLUMN later TEXT',)"
    assert len(todo("list", PYTHONPATH=str(world.write("~/site/sitecustomize.py", patch).parent)).json) == 2
    world.path(".copair/board.db").unlink()
    assert todo("restore", next(world.home.glob("state/**/version-*.db"))).code == 0 and exported(world) == original


def test_a_board_that_git_tracks_is_refused(world, todo):
    world.git("add", "--force", ".copair/board.db")
    assert "git rm" in todo("next").err
