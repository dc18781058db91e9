"""Exporting and importing boards."""

import json
from io import BytesIO

import pytest

from copair.base import spooling
from copair.board import importing, transfer
from copair.board.sql import read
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


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(spooling, "BATCH_SIZE", 2)
    monkeypatch.setattr(read, "BATCH_SIZE", 2)
    monkeypatch.setattr(spooling, "_BYTES_IN_MEMORY", 10)


def lines(world, *objects, name="~/lines.jsonl"):
    return world.write(name, "\n".join(map(json.dumps, objects)))


def test_a_list_in_batches_is_the_same_text_as_one_in_memory(world, todo, small_batches):
    assert todo("list").out == "[]\n"
    extra = {"a": {}, "b": [[], 1e-7, 1e22, 2**70, "\x7f\x1b \U0001f600"]}
    tasks = [{"id": f"T-{n}", "title": "é\n]", "points": 8 - n, "extra": extra} for n in range(5)]
    todo("import", lines(world, *tasks))
    run = todo("list")
    assert [task["id"] for task in run.json] == [f"T-{n}" for n in (4, 3, 2, 1, 0)]
    assert run.out == json.dumps(run.json, indent=2) + "\n"


def test_a_list_by_status_takes_blocked_and_imported_statuses(world, todo):
    fields = [{"blocked": "x"}, {"blocked": ""}, {"status": "odd"}, {"status": "done"}]
    todo("import", lines(world, *({"id": f"T-{n}", "title": "t", **each} for n, each in enumerate(fields))))
    assert [task["id"] for task in todo("list", "--status", "blocked,odd").json] == ["T-0", "T-2"]
    assert todo("list", "--status", "blocked", "--area", "none").json == []
    assert "blocked, odd." in todo("list", "--status", "od").err


def test_a_fault_in_the_last_batch_imports_nothing(world, todo, small_batches):
    todo("add", "own", "--id", "T-9")
    before = todo("export").out
    good = [{"id": f"T-{n}", "title": "t"} for n in range(5)]
    for last in ({"id": "T-0", "title": "twice"}, {"id": "T-9", "title": "other"}, {"id": 1}):
        assert todo("import", lines(world, *good, last)).code == 2
    assert todo("export").out == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_encoding_is_decided_by_the_whole_file(encoding, monkeypatch):
    monkeypatch.setattr(transfer, "_CHUNK_BYTES", 3)
    text = '{"id": "1", "title": "a"}\n{"id": "2", "title": "é€"}'
    with transfer.read_stream(BytesIO(text.encode(encoding)), "it") as file:
        assert [task.title for task in file.contents.tasks] == ["a", "é€"]


@pytest.mark.parametrize("kind", ["write", "import"])
def test_a_backup_cut_inside_a_letter_keeps_the_rest_intact(kind):
    data = f'{{"id": "1", "title": "é"}}\n{{"type":"{kind}","who":"é'.encode()[:-1]
    with transfer.read_stream(BytesIO(data), "it", is_backup=True) as file:
        assert [task.title for task in file.contents.tasks] == ["é"]


@pytest.mark.parametrize("most", [1, 1000])
def test_the_backup_restores_imports_between_writes(world, todo, small_batches, monkeypatch, most):
    monkeypatch.setattr(importing, "MOST_APPENDED", most)
    todo("add", "removed", "--id", "T-1")
    todo("rm", "T-1")
    change = {"type": "change", "seq": 1, "at": "then", "who": "x", "action": "set", "before": None}
    source = lines(
        world,
        {"type": "phase", "name": "later", "position": 2},
        *({"id": f"T-{n}", "title": "t", "phase": "later"} for n in (1, 2, 3)),
        {**change, "kind": "setting", "subject": "prefix", "after": {"value": "NOT-REPLAYED-"}},
    )
    assert todo("import", source).json["imported"] == 3
    todo("edit", "T-1", "--note", "afterwards")
    original = todo("export").out
    assert bool(list(world.home.glob("state/**/until-*"))) == (most == 1)
    backup = next(world.home.glob("state/**/current.jsonl"))
    elsewhere = {"cwd": world.write("~/elsewhere/file", "").parent, "COPAIR_BOARD_URL": ""}
    assert todo("restore", backup, **elsewhere).code == 0
    assert todo("export", **elsewhere).out == original
