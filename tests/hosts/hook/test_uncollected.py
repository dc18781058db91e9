"""A session is told once of a job that it left behind."""

from pathlib import Path
from threading import Event

from copair.hosts.hook import uncollected
from copair.jobs.folder import JobFolder
from tests.world import COPAIR, eventually, review

AS_USER = Path(__file__).parents[3] / ".ci/as-user"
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


def test_a_job_that_was_collected_where_git_is_read_only_is_not_mentioned(world):
    job = world.review("--background", "--no-run", "--by", "codex", **OWNER).job
    reminders = world.path(".git/copair/uncollected")
    reminders.chmod(0o555)
    assert world.run(AS_USER, COPAIR, "jobs", "wait", job).code == 0
    reminders.chmod(0o755)
    assert list(reminders.iterdir())
    assert world.git("status", "--short") == "M app.py"
    assert world.hook() == {}
    assert not list(reminders.iterdir())
    assert not list(world.path(".copair").glob("collected-*"))


def test_a_reminder_comes_after_the_loops_prompt_and_its_law(monkeypatch):
    monkeypatch.setattr(uncollected, "_take", lambda *_: ["A job ended."])
    reminders = {"file": "project"}
    at_stop = uncollected.with_reminder({"decision": "block", "reason": "Go on."}, "Stop", reminders)
    assert at_stop["reason"].startswith("Go on.\n\nA job ended.")
    law = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "The law."}}
    at_start = uncollected.with_reminder(law, "SessionStart", reminders)
    assert at_start["hookSpecificOutput"]["additionalContext"].startswith("The law.\n\nA job ended.")
    assert uncollected.with_reminder({}, "PreToolUse", reminders) == {}
