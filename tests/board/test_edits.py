"""Adding, changing and removing tasks."""

from markdown_it import MarkdownIt

from tests.board.helpers import added


def test_ids_follow_the_highest_in_the_boards_prefix(todo):
    assert [added(todo, "a"), added(todo, "b", "--id", "MY-099"), added(todo, "c", "--id", "X-500")] == [
        "MY-001",
        "MY-099",
        "X-500",
    ]
    assert added(todo, "d") == "MY-100"
    assert todo("add", "e", "--id", "MY-100").code == 2


def test_the_id_of_a_removed_task_is_not_used_again(todo):
    todo("rm", first := added(todo, "a"))
    assert added(todo, "b") != first


def test_a_cycle_is_refused_and_shown(todo):
    first = added(todo, "a")
    third = added(todo, "c", "--parent", added(todo, "b", "--parent", first))
    run = todo("edit", first, "--parent", third, "--title", "changed")
    assert run.code == 2
    assert "MY-001 -> MY-003 -> MY-002 -> MY-001" in run.err
    assert todo("show", first).json["title"] == "a"


def test_findings_hang_one_level_deep(todo):
    child = added(todo, "b", "--parent-task", added(todo, "a"))
    assert todo("add", "c", "--parent-task", child).json["parent_task"] == "MY-001"
    assert todo("rm", "MY-001").code == 2
    assert todo("rm", "MY-001", "--force").code == 0


def test_blocking_and_unblocking_keep_what_they_are_given(todo):
    task = added(todo, "a")
    blocked = todo("move", task, "blocked", "--reason", "No key.", "--evidence", "curl gives 401").json
    assert blocked["blocked"] == "No key."
    assert blocked["evidence"] == "curl gives 401"
    unblocked = todo("move", task, "unblocked", "--reason", "The key came.", "--evidence", "curl gives 200").json
    assert unblocked["reason"] == "The key came."
    assert unblocked["evidence"] == "curl gives 200"


def test_odd_text_stays_intact(world, todo):
    title = "<b>x</b> | a\nb שלום [l](u) \x1b[2J"
    task = added(todo, title, "--phase", "beta \x1b[2J")
    assert todo("show", task).json["title"] == title
    for command in (["list"], ["show", task], ["next"]):
        shown = world.copair("todo", *command).out
        assert "<b>x</b> | a" in shown
        assert "b שלום" in shown
        assert "\x1b" not in shown
    assert "&lt;b&gt;x&lt;/b&gt; | a<br>b שלום [l](u)" in MarkdownIt().render(world.copair("todo", "render").out)
