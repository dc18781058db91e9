"""Backups, and restoring a board that is lost or damaged."""

import pytest

from copair.board import importing
from tests.board.helpers import exported, sql


def test_restore_takes_a_last_line_without_its_end_and_refuses_other_files(world, filled_board):
    original = exported(world)
    assert world.todo("restore", world.write("~/notes.txt", "not a board"), "--replace").code == 2
    assert world.todo("restore", world.write("~/board.jsonl", original.rstrip()), "--replace").code == 0
    assert exported(world) == original


def test_restore_brings_back_every_write_after_git_clean(world, filled_board):
    original = exported(world)
    world.git("clean", "-qfdx")
    assert "todo restore" in world.todo("next").err
    world.todo("init")
    assert world.todo("restore").code == 0
    assert exported(world) == original
    assert world.todo("restore").code == 2


def test_a_new_board_does_not_destroy_the_backup_of_the_lost_one(world, filled_board):
    original = exported(world)
    world.git("clean", "-qfdx")
    world.todo("init")
    world.todo("add", "anew")
    earlier = world.todo("restore").err.splitlines()[-1].strip()
    assert world.todo("restore", earlier, "--replace").code == 0
    assert exported(world) == original


def test_it_works_inside_codexs_sandbox_and_is_backed_up_afterwards(world, filled_board):
    sandboxed = ["codex", "sandbox", "-P", ":workspace", "--", "copair", "todo", "add", "from inside", "--json"]
    assert world.run(*sandboxed).code == 0
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    assert world.run(*sandboxed, cwd=world.home / "side").error["kind"] == "sandboxed"
    world.todo("list")
    world.git("clean", "-qfdx")
    assert world.todo("restore").json["restored"] == 3


@pytest.mark.parametrize("fault", ["garbage", "truncated", "empty", "newer"])
def test_a_damaged_or_newer_board_is_an_error_and_is_left_alone(world, filled_board, fault):
    file = world.path(".copair/board.db")
    if fault == "newer":
        sql(file, "INSERT INTO migration VALUES (99, '')")
    else:
        file.write_bytes({"garbage": b"x" * 9000, "truncated": file.read_bytes()[:9000], "empty": b""}[fault])
    before = file.read_bytes()
    for command in (["next"], ["add", "x"], ["init"]):
        run = world.todo(*command)
        assert run.code == 1
        assert ("newer" if fault == "newer" else "damaged") in run.err
    assert file.read_bytes() == before
    assert world.todo("restore").code == (1 if fault == "newer" else 0)


def test_the_copy_made_before_a_migration_can_be_restored(world, filled_board):
    original = exported(world)
    patch = "from copair.board.sql import schema\nschema.MIGRATIONS += ('ALTER TABLE task ADD COLUMN later TEXT',)"
    assert len(world.todo("list", PYTHONPATH=str(world.write("~/site/sitecustomize.py", patch).parent)).json) == 2
    world.path(".copair/board.db").unlink()
    assert world.todo("restore", next(world.home.glob("state/**/version-*.db"))).code == 0
    assert exported(world) == original


def test_a_board_that_git_tracks_is_refused(world, filled_board):
    world.git("add", "--force", ".copair/board.db")
    assert "git rm" in world.todo("next").err


def test_superseded_backups_are_pruned_and_that_of_a_lost_board_is_not(world, todo, monkeypatch):
    monkeypatch.setattr(importing, "MOST_APPENDED", 0)  # every import makes a full backup
    todo("add", "on the lost board")
    folder = next(world.path("~/state").glob("projects/*/board-backups"))
    lost = (folder / "current.jsonl").read_text().replace('"at":"2', '"at":"1')
    (folder / "until-lost.jsonl").write_text(lost)
    for number in range(6):
        todo("import", world.write("~/one.jsonl", f'{{"id": "X-{number}", "title": "Imported"}}'))
    kept = [path.read_text() for path in folder.glob("until-*")]
    assert lost in kept
    assert sorted(text.count('"type":"task"') for text in kept if text != lost) == [5, 6]


def test_an_export_keeps_the_files_mode_and_a_link_to_it(world, todo):
    file = world.write("~/private.jsonl", "")
    file.chmod(0o600)
    world.path("link").symlink_to(file)
    todo("export", "link")
    assert '"board"' in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
