"""Other boards, named with --db."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.helpers import browser_page, dashboard, todo, with_tasks

OLD_BOARD = """
    CREATE TABLE task (id, title, descr, why, severity, points, status, exit_cond);
    CREATE TABLE blocked_by (task, parent);
    INSERT INTO task VALUES ('SB-001', 'Old one', '', '', NULL, 2.0, 'backlog', ''),
                            ('SB-002', 'Old two', '', '', 'high', 3, 'backlog', '');
"""
LOOP_BOARD = """
    CREATE TABLE item (id, title, severity, priority, status);
    CREATE TABLE dep (item, blocker);
    INSERT INTO item VALUES (1, 'One', 'high', 3, 'doing'), (2, 'Two', 'low', 1, 'open'),
                            (3, 'Three', 'high', 2, 'open');
"""
TOOL = """
import pathlib
pathlib.Path.home().joinpath("ran").touch()

def board_order(conn):
    rows = conn.execute("SELECT id, priority FROM item ORDER BY priority").fetchall()
    conn.execute("DELETE FROM item")
    conn.commit()
    print("noise")
    return [(row, row["priority"] > 1) for row in rows]

if __name__ == "__main__":
    raise SystemExit("not as a script")
"""


def run_sql(world, name, script):
    world.path(name).parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(world.path(name))) as database:
        database.executescript(script)
    return world.path(name)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_an_old_board_is_on_the_same_page_with_what_it_lacks_not_recorded(world, need):
    with_tasks(world, {})
    file = run_sql(world, ".claude/todo.db", OLD_BOARD)
    with browser_page(world, need("chromium")) as page, dashboard(world, "--db", file) as served:
        page.goto(served.url)
        page.get_by_label("Shown board").select_option(label="my project/.claude/todo.db")
        expect(page.locator(".figure", has_text="Tested end to end")).to_contain_text("not recorded")
        expect(page.locator(".row .title")).to_have_text(["Old two", "Old one"])
        page.get_by_text("Old one").click()
        expect(page.locator("[data-key=area] dd")).to_have_text("not recorded")
        expect(page.locator("[data-key=severity] dd")).to_have_text("none")
        run_sql(world, file, "UPDATE task SET points = 5 WHERE id = 'SB-001'")
        expect(page.locator("del, ins")).to_have_text(["2", "5"])
        page.get_by_role("link", name="Stored rows").click()
        expect(page.locator("th").nth(2)).to_have_text("descr")
        file.write_text("not a database" * 100)
        expect(page.get_by_role("alert")).to_contain_text("cannot be read")


def test_its_history_outlasts_the_dashboard_and_the_file_is_only_read(world):
    file = run_sql(world, ".claude/todo.db", f"PRAGMA journal_mode = WAL; {OLD_BOARD}")
    with dashboard(world, "--db", file) as served:
        assert served.ask("changes")["items"] == []
        run_sql(world, file, "UPDATE task SET status = 'done' WHERE id = 'SB-001'")
        assert served.ids(status="done") == ["SB-001"]
    run_sql(world, file, "UPDATE task SET id = 'SB-003' WHERE id = 'SB-002'")
    before = files_in(file.parent)
    with dashboard(world, "--db", file) as served:
        history = [(change["action"], change["subject"]) for change in served.ask("changes")["items"]]
        assert len(served.ask("export")["boards"][0]["tables"]["task"]) == 2
    assert history == [("remove", "SB-002"), ("add", "SB-003"), ("move", "SB-001")]
    assert files_in(file.parent) == before


def test_a_loop_boards_tool_runs_only_when_named_and_on_a_copy(world):
    file, tool = run_sql(world, "loop/work.db", LOOP_BOARD), world.write("loop/work.py", TOOL)
    before = files_in(file.parent)
    with dashboard(world, "--db", file) as served:
        assert served.ids() == ["1", "3", "2"]
    assert not world.path("~/ran").exists()
    with dashboard(world, "--db", file, "--tool", tool) as served:
        assert served.ids() == ["2", "3", "1"]
        assert served.ask("overview")["next"] == "3"
    assert files_in(file.parent) == before
    tool.write_text("def board_order(conn): raise ValueError('no order')")
    failed = world.copair("dashboard", "--db", file, "--tool", tool)
    assert failed.code == 2
    assert "ValueError: no order" in failed.err


def test_another_copair_board_is_only_read(world):
    with_tasks(world, {})
    other = shutil.copytree(world.path(".copair"), world.path("~/other/.copair"))
    todo(world, "add", "Only here")
    before = files_in(other)
    with dashboard(world, "--db", other / "board.db", "--db", ".copair/board.db") as served:
        assert [board["name"] for board in served.ask("boards")["boards"]] == ["my project", "other/.copair/board.db"]
        assert (len(served.ids()), served.ids(board=served.last_board)) == (2, ["T-1"])
        assert served.ask("changes", board=served.last_board)["items"][0]["action"] == "import"
    assert files_in(other) == before


def test_an_empty_file_is_an_empty_board(world):
    with dashboard(world, "--db", world.write("todo.db", "")) as served:
        assert served.ids() == served.ask("rows")["items"] == served.ask("overview")["timeline"] == []


@pytest.mark.parametrize(
    ("script", "options", "said"),
    [
        ("CREATE TABLE invoice (id); CREATE TABLE customer (id)", (), "customer, invoice"),
        (f"{OLD_BOARD} UPDATE task SET id = 'SB-001'", (), "twice: task SB-001"),
        (OLD_BOARD, ("--tool", "app.py"), "is not a loop board"),
        (LOOP_BOARD, ("--db", "app.py"), "cannot be read as a SQLite database"),
        (LOOP_BOARD, ("--db", "absent.db"), "does not exist"),
    ],
)
def test_what_is_no_board_is_refused(world, script, options, said):
    refused = world.copair("dashboard", "--db", run_sql(world, "some.db", script), *options)
    assert refused.code == 2
    assert said in refused.err
