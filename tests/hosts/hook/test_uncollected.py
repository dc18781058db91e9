"""A session is told once of a job that it left behind."""

from threading import Event

from copair.hosts.hook import uncollected
from copair.jobs.folder import JobFolder
from tests.world import eventually, review

OWNER = {"CLAUDE_CODE_SESSION_ID": "owner"}


def test_only_the_session_that_left_a_job_is_told_and_only_once(world):
    may_answer = Event()
    world.script(lambda _: may_answer.wait(60) and review())
    job = world.review("--background", "--no-run", "--by", "codex", **OWNER).job
    assert world.hook() == {}
    may_answer.set()
    eventually(lambda: not JobFolder(world.job_folder(job)).has_worker())
    assert world.hook(session_id="other") == {}
    assert f"jobs show {job}" in world.hook()["reason"]
    assert world.hook() == {}

    assert world.review("--no-run", "--by", "codex", **OWNER).code == 0
    assert not list(world.path(".git/copair/uncollected").iterdir())


def test_a_reminder_comes_after_the_loops_prompt_and_its_law(monkeypatch):
    monkeypatch.setattr(uncollected, "_take", lambda *_: ["A job ended."])
    reminders = {"file": "project"}
    at_stop = uncollected.with_reminder({"decision": "block", "reason": "Go on."}, "Stop", reminders)
    assert at_stop["reason"].startswith("Go on.\n\nA job ended.")
    law = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "The law."}}
    at_start = uncollected.with_reminder(law, "SessionStart", reminders)
    assert at_start["hookSpecificOutput"]["additionalContext"].startswith("The law.\n\nA job ended.")
    assert uncollected.with_reminder({}, "PreToolUse", reminders) == {}
