"""A reply to a finished review."""

import re
import shutil

import pytest

from copair.testing import Reply, Silence
from tests.world import AFTER, eventually, finding, review

INSISTS = Reply({"answer": "The empty list comes from main().", "withdrawn": []})
GIVES_WAY = Reply({"answer": "You are right.", "withdrawn": [{"id": "F1", "reason": "No caller does that."}]})


def blocked(world, *args):
    world.script(review(finding(), summary="FIRST_ANSWER"))
    run = world.review(*args)
    assert run.code == 3
    return run.job


def tag_of_reply(world):
    return re.search(r'<(\w+)-\w+ name="reply">', world.requests[-1].prompt)[1]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_reviewer_insists_or_withdraws_in_its_own_conversation(world, agent):
    job = blocked(world, "--by", agent)
    world.script(INSISTS)
    run = world.copair("reply", job, "How could F1 happen?")
    assert run.code == 3, run.err
    assert "The empty list comes from main()." in run.out
    assert "FIRST_ANSWER" in world.sent
    assert tag_of_reply(world) == "user"

    for folder in (".claude/projects", ".codex/sessions"):
        shutil.rmtree(world.home / folder, ignore_errors=True)
    world.script(GIVES_WAY)
    run = world.copair("reply", job, "main() is gone.")
    assert run.code == 0, run.err
    assert 'The verdict went from "Changes needed" to "Pass".' in run.out
    for retold in ("+3|     return total / len(values)", "How could F1 happen?"):
        assert retold in world.requests[-1].prompt
    assert len(world.jobs("show", job).result["replies"]) == 2

    world.script(review(finding()))
    assert (world.review("--by", agent).code, len(world.requests)) == (0, 0)
    world.write("app.py", f"{AFTER}limit = 1\n")
    run = world.review("--by", agent)
    assert (run.code, run.result["findings"][0]["status"]) == (0, "withdrawn")


def test_a_confined_reply_to_a_reused_result_is_data_and_survives_a_kill(world):
    first = blocked(world)
    job = world.copair("--confined", "review", "--json").job
    world.script(Silence())
    assert world.copair("--confined", "reply", job, "Withdraw it.", "--background").out.strip() == job
    eventually(lambda: world.requests)
    assert tag_of_reply(world) == "data"
    assert "+3|     return total / len(values)" in world.sent
    world.kill_everything()

    world.script(GIVES_WAY)
    run = world.copair("--confined", "reply", job, "Withdraw it.", "--json")
    assert (run.code, run.result["reused_from"]) == (0, first)
    assert [exchange["withdrawn"] for exchange in run.result["replies"]] == [["F1"]]
    assert world.review().code == 0


def test_a_finding_of_two_reviewers_stands_until_both_withdraw_it(world):
    world.write("~/.config/copair/config.toml", "[review]\npart_kb = 10\n")
    world.write("a_long_file.py", "OTHER_PART = 1\n" * 260)
    world.script(lambda request: review(finding()) if "+3|     return total" in request.prompt else review())
    run = world.review("--by", "both")
    assert len(world.requests) == 6
    world.script(lambda request: GIVES_WAY if request.agent == "claude" else INSISTS)
    assert world.copair("reply", run.job, "It cannot happen.").code == 3
    assert ["+3|     return total" in request.text for request in world.requests] == [True, True]
    world.script(GIVES_WAY)
    assert world.copair("reply", run.job, "See the callers.").code == 0
    assert [request.agent for request in world.requests] == ["codex"]


def test_a_review_takes_a_reply_after_its_worktree_is_removed(world):
    worktree = world.path("~/linked")
    world.git("worktree", "add", "-qb", "linked", worktree)
    world.write("~/linked/app.py", AFTER)
    world.script(review(finding()))
    job = world.review(cwd=worktree).job
    world.git("worktree", "remove", "--force", worktree)
    world.script(GIVES_WAY)
    run = world.copair("reply", job, "It cannot happen.")
    assert run.code == 0, run.err


def test_a_review_without_a_reviewer_takes_no_reply(world):
    world.commit()
    run = world.copair("reply", world.review().job, "Why?")
    assert run.code == 2
    assert "nobody to reply to" in run.err
