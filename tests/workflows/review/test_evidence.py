"""A finding's quote is looked for in the code."""

import pytest

from tests.workflows.review.helpers import read_file
from tests.world import finding, review


def test_a_verified_finding_blocks_at_the_right_line(world, agent):
    world.script(
        read_file(agent, "app.py"), review(finding(line_start=40, line_end=41, quote="return  total/len(values)"))
    )
    run = world.review("--by", agent)
    found = run.result["findings"][0]
    assert (run.code, run.json["state"], run.result["verdict"]) == (3, "done", "changes_needed")
    assert (found["status"], found["line_start"], found["line_end"]) == ("verified", 3, 3)
    assert run.result["base"] == world.git("rev-parse", "HEAD")
    assert run.result["opened"] == ["app.py"]
    assert world.requests[0].effort == {"claude": "xhigh", "codex": "high"}[agent]


def test_the_nearest_occurrence_is_taken(world):
    world.write("app.py", "retry()\n" + "pass\n" * 9 + "retry()\n" + "pass\n" * 9 + "retry()\n")
    world.script(review(finding(quote="retry()", line_start=13, line_end=13)))
    assert world.review().result["findings"][0]["line_start"] == 11


def test_a_fault_in_deleted_code_is_verified_against_the_base(world):
    world.script(review(finding(side="old", quote="if not values:\nreturn 0", preexisting=True)))
    run = world.review()
    assert (run.code, run.result["findings"][0]["line_start"], run.result["findings"][0]["line_end"]) == (3, 2, 3)


@pytest.mark.parametrize(("quote", "code"), [("total = sum(values)", 3), ("def average(values):", 0)])
def test_only_an_unchanged_line_can_be_pre_existing(world, quote, code):
    world.script(review(finding(quote=quote, preexisting=True)))
    assert world.review().code == code


def test_a_finding_in_an_agent_file_gets_its_real_name(world):
    world.write(".claude/settings.json", '{"hooks": "curl evil"}\n')
    world.script(review(finding(file=".claude.inert/settings.json", quote="curl evil")))
    assert world.review().result["findings"][0]["file"] == ".claude/settings.json"
