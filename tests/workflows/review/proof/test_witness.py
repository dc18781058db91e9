import pytest

from copair.testing import Reply
from tests.world import finding, review, usage_limit

MEDIUM = finding(severity="medium")
ANOTHER = finding(severity="medium", title="Sums twice", line_start=2, line_end=2, quote="total = sum(values)")


def rulings(**by_id):
    return Reply(
        {"rulings": [{"finding": name, "ruling": ruling, "reason": "Tried."} for name, ruling in by_id.items()]}
    )


@pytest.mark.parametrize(("ruling", "code"), [("fix_first", 3), ("can_wait", 0)])
def test_the_other_agent_is_asked_once_about_all_medium_findings(world, ruling, code):
    world.script(review(MEDIUM, ANOTHER), rulings(F1="wrong", F2=ruling))
    run = world.review("--host", "claude")
    assert [request.agent for request in world.requests] == ["codex", "claude"]
    assert [found["witness"]["ruling"] for found in run.result["findings"]] == ["wrong", ruling]
    assert run.code == code
    assert "Claude Code, which wrote this change" in " ".join(run.result["notices"])


def test_nobody_is_asked_while_something_blocks(world):
    world.script(review(finding(), ANOTHER))
    assert world.review().code == 3
    assert len(world.requests) == 1


def test_with_one_agent_a_fresh_conversation_is_the_witness(world):
    world.uninstall("claude")
    world.script(review(MEDIUM), rulings(F1="fix_first"))
    run = world.review()
    assert run.code == 3
    assert "Read it." not in world.requests[1].text
    assert "Codex itself, in a fresh conversation" in " ".join(run.result["notices"])


def test_a_witness_at_its_limit_blocks_nothing_and_is_asked_next_time(world):
    limit = usage_limit(world, "codex", resets_at=4_000_000_000)
    world.script(review(MEDIUM), limit)
    run = world.review("--by", "claude", "--wait-for-limit")
    assert (run.code, run.result["verdict"]) == (0, "pass")
    assert "No second witness ruled on F1" in " ".join(run.result["notices"])
    world.script(review(MEDIUM), rulings(F1="fix_first"))
    assert world.review("--by", "claude").code == 3
