"""What is printed when an answer leaves a build at its last gate."""

from pathlib import Path

import pytest

from tests.pair import GUARDED, build, pair, work

LINE_OF_THE_DIFF = "+    total = sum(values)"


@pytest.fixture
def waiting(world, committed):
    """A build at its last gate, whose implementer edits nothing after its first round."""
    world.script(pair([work({"app.py": GUARDED}), work(summary="NOTHING_TO_CHANGE")]))
    return build(world)


def first_line(run):
    return run.out.partition("\n")[0]


def test_a_failed_approval_says_so_first_and_does_not_repeat_the_diff(world, waiting):
    world.write(".git/hooks/pre-commit", "#!/bin/sh\necho HOOK_SAYS_NO\nexit 1\n").chmod(0o755)
    run = world.copair("approve", waiting.job)
    assert run.code == 4
    assert first_line(run).startswith("The approval did not go through. Nothing ")
    assert "HOOK_SAYS_NO" in run.out
    assert f"copair approve {waiting.job} --gate" in run.out
    assert LINE_OF_THE_DIFF not in run.out
    assert LINE_OF_THE_DIFF in world.copair("jobs", "show").out


def test_a_refused_approval_prints_only_the_refusal(world, waiting):
    run = world.copair("approve", waiting.job, "--gate", "other")
    assert run.code == 2
    assert run.out == ""
    assert "stale" in run.err


def test_an_approval_of_edited_work_shows_the_new_diff(world, waiting):
    (Path(waiting.result["worktree"]) / "app.py").write_text(f"{GUARDED}EDITED = 1\n")
    run = world.copair("approve", waiting.job)
    assert first_line(run).startswith("The approval did not go through")
    assert "+EDITED = 1" in run.out


def test_a_reply_that_changes_no_file_says_so_and_does_not_repeat_the_diff(world, waiting):
    run = world.copair("reply", waiting.job, "Look again.")
    assert first_line(run).startswith("Your answer changed no file.")
    assert "NOTHING_TO_CHANGE" in run.out
    assert LINE_OF_THE_DIFF not in run.out


def test_a_reply_that_changes_a_file_shows_the_new_diff(world, waiting):
    world.script(pair([work({"app.py": f"{GUARDED}ADDED = 1\n"})]))
    assert "+ADDED = 1" in world.copair("reply", waiting.job, "Add a constant.").out


def test_an_approval_that_works_prints_the_report(world, waiting):
    run = world.copair("approve", waiting.job)
    assert run.code == 0
    assert first_line(run).startswith("APPROVED")
