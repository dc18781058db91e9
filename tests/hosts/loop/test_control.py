"""Starting, pausing, resuming and stopping a loop."""

from tests.hosts.loop.helpers import OWNER, law, start, status


def test_a_session_is_needed_and_can_own_one_law(looping):
    law(looping, text="OTHER_LAW", name=".claude/other-loop.local.md")
    assert looping.copair("loop", "start", "other").code == 2
    assert start(looping, "other").code == 2
    assert start(looping, "other", "--session", "second").code == 0
    for _ in range(2):
        assert "OTHER_LAW" in looping.hook(session_id="second", host="codex")["reason"]
    assert "THE_LAW" in looping.hook()["reason"]
    assert (status(looping)["iteration"], status(looping, "other")["iteration"]) == (1, 2)
    start(looping, "work", "--session", "third")
    assert looping.hook() == {}


def test_a_capped_loop_resumes_only_with_more_rounds(world):
    law(world, "max_iterations: 9 # for now")
    start(world, "--max-iterations", "2")
    assert ["decision" in world.hook() for _ in range(4)] == [True, True, False, False]
    assert status(world)["state"] == "capped"
    assert world.copair("loop", "resume").code == 2
    world.copair("loop", "resume", "--max-iterations", "3")
    assert "round 3 of 3" in world.hook()["reason"]


def test_another_terminal_can_pause_resume_and_stop_a_loop(looping):
    looping.copair("loop", "pause", "--reason", "deploying")
    assert "paused" in looping.hook()["systemMessage"]
    assert "deploying" in status(looping)["paused_by"]
    looping.copair("loop", "resume")
    assert "decision" in looping.hook()
    looping.copair("loop", "stop")
    assert looping.hook() == {}
    assert status(looping)["state"] == "stopped"


def test_a_start_that_is_refused_lifts_no_pause_and_an_ended_loop_cannot_be_paused(looping):
    looping.copair("loop", "pause")
    assert "limit" in start(looping, "--promise", "x" * 501).err
    assert status(looping)["state"] == "paused"
    looping.copair("loop", "stop")
    assert looping.copair("loop", "pause").code == 2


def test_a_stop_file_that_pauses_other_loops_needs_the_all_option(looping):
    law(looping, name=".claude/other-loop.local.md")
    looping.write(".stop", "MY_NOTE")
    assert status(looping)["state"] == "paused"
    assert looping.copair("loop", "resume").code == 2
    assert looping.copair("loop", "resume", "--all").code == 0
    assert "decision" in looping.hook()
    assert next(looping.repo.glob(".copair/loops/stop-*")).read_text() == "MY_NOTE"


def test_a_loop_resumes_once_a_typo_in_its_law_is_fixed(looping):
    looping.hook()
    law(looping, "max_iterations: 1O")
    assert "loop resume" in looping.hook()["systemMessage"]
    assert "whole number" in looping.copair("loop", "resume").err
    law(looping, "max_iterations: 10")
    assert looping.copair("loop", "resume").code == 0
    assert "round 2 of 10" in looping.hook()["reason"]
    looping.copair("loop", "stop")
    assert looping.copair("loop", "resume").code == 2


def test_a_takeover_names_the_tasks_that_the_old_owner_holds(looping):
    looping.todo("init")
    looping.todo("add", "task")
    looping.todo("next", "--claim", **OWNER)
    assert "owner still holds MY-001" in start(looping, "--session", "second").err
