"""Replies to a running writer."""

from copair.jobs import inbox
from copair.jobs.inbox import Inbox
from copair.jobs.job import Job
from copair.testing import Say
from tests.jobs.helpers import new_folder
from tests.pair import BUGGY, GUARDED, blocks_in, build, delegate, draft, pair, role_of, turns_of, work
from tests.world import eventually


def reply_to_newest(world, text):
    return world.copair("reply", world.jobs("list").json[0]["job"], text)


def test_a_replay_takes_the_same_replies_at_the_same_steps(tmp_path):
    folder = new_folder(tmp_path)
    first = Inbox(Job(folder, project=None), takes_replies=True)
    assert first.take("one") == ""
    inbox.send(folder, "red")
    inbox.send(folder, "green")
    assert first.take("two") == "red\n\ngreen"
    inbox.send(folder, "blue")
    assert folder.unread_replies() == ["blue"]

    replay = Inbox(Job(folder, project=None), takes_replies=True)
    assert [replay.take(step) for step in ("one", "two", "three")] == ["", "red\n\ngreen", "blue"]
    assert folder.unread_replies() == []


def test_a_job_of_an_earlier_release_gains_no_step(tmp_path):
    folder = new_folder(tmp_path)
    assert Inbox(Job(folder, project=None), takes_replies=False).take("one") == ""
    assert not (folder.steps / "one").exists()


def test_a_build_is_steered_between_turns_and_after_its_last_one(world, committed):
    usual = pair([work({"app.py": BUGGY}, question="Which?"), work(), work({"app.py": GUARDED})])
    to_send = {"implementer": "FIRST", "reviewer": "SECOND"}

    def script(request):
        if text := to_send.pop(role_of(request), None):
            reply_to_newest(world, text)
        return usual(request)

    world.script(script)
    run = build(world, "--rounds", "1")
    assert [blocks_in(turn.prompt).get("reply") for turn in turns_of(world, "implementer")] == [None, "FIRST", "SECOND"]
    assert "FIRST" in turns_of(world, "reviewer")[0].prompt
    assert "SECOND" in turns_of(world, "reviewer")[1].prompt
    assert "unread_replies" not in run.json

    turns = len(world.requests)
    assert world.copair("approve", run.job).code == 0  # a replay
    assert len(world.requests) == turns
    assert world.path("app.py").read_text() == GUARDED


def test_a_reply_while_the_lead_plans_has_the_plan_revised(world, committed):
    usual = pair([work({"app.py": GUARDED})], lead=[draft(), draft(approach="Keep an alias.")])
    to_send = {"lead": "ALIAS"}

    def script(request):
        if text := to_send.pop(role_of(request), None):
            reply_to_newest(world, text)
        return usual(request)

    world.script(script)
    run = world.copair("build", "Simplify average", "--json")
    assert [blocks_in(turn.prompt).get("reply") for turn in turns_of(world, "lead")] == [None, "ALIAS"]
    assert run.result["plan"]["approach"] == "Keep an alias."
    for role in ("plan_reviewer", "implementer", "reviewer"):
        assert "ALIAS" in turns_of(world, role)[-1].prompt, role
    assert "reply" not in blocks_in(turns_of(world, "implementer")[0].prompt)

    turns = len(world.requests)
    assert world.copair("approve", run.job).code == 0  # a replay
    assert len(world.requests) == turns


def test_a_writer_gets_another_turn_and_a_reply_during_the_checks_is_reported(world, committed):
    def script(request):
        if "IN TIME" in request.prompt:
            return Say("Changed course.")
        reply_to_newest(world, "IN TIME")
        return Say("Done.")

    world.script(script)
    check = "touch ~/checking; until test -e ~/replied; do sleep 0.1; done".replace("~", f"'{world.home}'")
    job = delegate(world, "--check", check, "--checks-outside-sandbox", "--background").job
    eventually(world.path("~/checking").exists)
    assert world.copair("reply", job, "TOO LATE").code == 0
    world.write("~/replied", "")
    run = world.jobs("wait", job)
    assert run.result["answer"] == "Changed course."
    assert run.json["unread_replies"] == ["TOO LATE"]
    assert 'has not reached the writer: "TOO LATE"' in run.err
