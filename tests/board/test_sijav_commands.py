"""The commands that users of the Sijav plugins' board type, on each database."""

from tests.board.helpers import added, sql


def ids(run):
    return [task["id"] for task in run.json]


def test_tasks_are_listed_and_picked_by_severity_and_area(todo):
    api = added(todo, "a", "--severity", "critical", "--area", "api")
    web = added(todo, "b", "--severity", "high", "--area", "web")
    bare = added(todo, "c", "--severity", "high")
    minor = added(todo, "d", "--severity", "low", "--area", "api")
    assert ids(todo()) == [api, web, bare, minor]
    assert ids(todo("list", "--severity", "critical,high", "--area", "api,web")) == [api, web]
    assert ids(todo("list", "--area", "unset,web")) == [web, bare]
    assert "There is no severity 'hihg'" in todo("list", "--severity", "low,hihg").err
    assert [row["area"] for row in todo("tests", "--area", "unset").json] == [None]
    assert todo("next", "--area", "unset", "--claim").json["task"]["id"] == bare
    assert todo("set", minor, "--area", "unset").json["area"] is None


def test_a_loop_for_tasks_with_no_area_takes_only_those(world, todo):
    api = added(todo, "a", "--severity", "critical", "--area", "api")
    world.write(".claude/rest-loop.local.md", "---\nsession: owner\nareas: unset\n---\nWork.\n")
    session = {"CLAUDE_CODE_SESSION_ID": "owner", "CLAUDECODE": "1"}
    bare = todo("add", "b", **session).json
    assert bare["area"] is None
    assert todo("next", "--claim", **session).json["task"]["id"] == bare["id"]
    assert todo("claim", api, **session).code == 2


def test_objectives_are_phases(todo):
    todo("okr", "add", "--name", "Pages", "--description", "It can be read")
    todo("okr", "add", "--name", "Speed", "--id", "OKR-3")
    todo("okr", "add", "--name", "Polish")
    todo("okr", "edit", "OKR-3", "--name", "Faster")
    phases = [(phase["name"], phase["label"], phase["goal"]) for phase in todo("phase").json]
    assert phases == [("OKR-1", "Pages", "It can be read"), ("OKR-3", "Faster", None), ("OKR-4", "Polish", None)]
    assert todo("okr", "add", "--name", "Again", "--id", "OKR-1").code == 2
    assert todo("okr", "add").code == 2

    later = added(todo, "a", "--okr", "OKR-3", "--severity", "critical")
    sooner = added(todo, "b", "--okr", "OKR-1")
    assert todo("next").json["task"]["id"] == sooner
    assert ids(todo("list", "--okr", "OKR-3")) == [later]
    todo("okr", "done", "OKR-1")
    assert todo("next").json["task"]["id"] == later
    assert todo("set", later, "--okr", "none").json["phase"] is None


def test_a_check_of_the_rendered_board_writes_nothing(world, todo):
    task = added(todo, "a")
    check = ("render", "--out", "BOARD.md", "--check")
    assert todo(*check).code == 3
    assert not world.path("BOARD.md").exists()
    todo("render", "--out", "BOARD.md")
    assert todo(*check).code == 0
    todo("set", task, "--title", "Renamed")
    assert todo(*check).code == 3
    assert "Renamed" not in world.path("BOARD.md").read_text()
    assert todo("render", "--check").code == 2


def test_untest_e2e_keeps_tested_and_rm_keeps_its_reason(todo):
    task = added(todo, "a")
    waiting = added(todo, "b", "--depends-on", task)
    todo("tested", task, "--evidence", "Ran.")
    todo("e2e", task, "--evidence", "Used.")
    untested = todo("untest", task, "e2e", "--reason", "Wrong page.").json
    assert untested["tested"]
    assert not untested["e2e_tested"]

    assert todo("rm", task, "--reason", "A duplicate.").code == 2
    assert todo("show", task).json["reason"] is None
    assert todo("rm", task, "--reason", "A duplicate.", "--force").code == 0
    assert todo("show", task, "--history").json[-1]["before"]["reason"] == "A duplicate."
    assert todo("show", waiting).json["dependencies"] == []


def test_roasts_continue_imported_rounds_and_the_same_file_is_the_same_round(world, todo):
    sql(
        world.path("old.db"),
        """CREATE TABLE task (id, title, status); INSERT INTO task VALUES ('SB-001', 'a', 'done');
           CREATE TABLE roast (task, round, file, filed); INSERT INTO roast VALUES ('SB-001', 1, 'gone.md', NULL)""",
    )
    todo("import", "old.db")
    reviews = world.write("reviews/second.md", "Two faults.").parent
    found = added(todo, "b", "--parent-task", "SB-001")
    todo("roast", "SB-001", "--file", "reviews/second.md", "--score", "8")
    assert "second.md; score 8.0; not yet judged" in todo("render").json["markdown"]

    todo("roast", "SB-001", "--file", "gone.md", "--filed", "none")
    todo("roast", "SB-001", "--file", "second.md", "--filed", found.lower(), cwd=reviews)
    todo("roast", "SB-001", "--file", reviews / "second.md", "--dismissed", "F2 cannot happen.")
    assert todo("roast", "SB-001", "--file", "reviews/second.md", "--filed", "SB-404").code == 2
    assert todo("roast", "SB-001", "--file", "missing.md").code == 2
    rounds = todo("show", "SB-001").json["extra"]["roasts"]
    assert [(one["round"], one["file"], one["filed"], one.get("dismissed")) for one in rounds] == [
        (1, "gone.md", "", None),
        (2, "reviews/second.md", found, "F2 cannot happen."),
    ]
