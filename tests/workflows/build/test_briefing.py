"""What a build's agents are told, and what its change holds."""

import re

import pytest

from tests.pair import GUARDED, approve, build, pair, turns_of, work

HALF = "I could not finish the second half."


def without_data(prompt):
    return re.sub(r"(?ms)^<(data-\w+) name=.*?^</\1>", "", prompt)


def test_the_reviewer_is_told_the_checks_their_results_and_the_summary(world, committed):
    world.script(pair([work({"app.py": GUARDED}, summary="MY_ACCOUNT")]))
    build(world, "--check", "echo RAN_$((1 + 1))")
    prompt = turns_of(world, "reviewer")[0].prompt
    assert "$ echo RAN_$((1 + 1))\nRAN_2\n[passed]" in prompt
    assert "MY_ACCOUNT" in prompt
    assert "Simplify average" in without_data(prompt)
    assert "Simplify average" in without_data(turns_of(world, "implementer")[0].prompt)


@pytest.mark.parametrize("admission", [{"summary": HALF}, {"unfinished": ["The second half."]}])
def test_unfinished_work_does_not_converge_even_if_its_writer_then_only_says_done(world, committed, admission):
    world.script(pair([work({"app.py": GUARDED}, **admission), work(summary="Done.")]))
    run = build(world)
    assert run.result["outcome"] == "unfinished"
    assert approve(world, run.job).code == 2


@pytest.mark.parametrize(
    "command",
    [
        ["build", "MY_WORDS"],
        ["build", "--plan", "draft.md"],
        ["roast", "--ask=MY_WORDS"],
        ["roast", "--ask=MY_WORDS", "draft.md"],
        ["research", "MY_WORDS"],
    ],
    ids=" ".join,
)
def test_the_users_words_are_not_marked_as_data(world, committed, command):
    world.commit({"draft.md": "MY_WORDS\n"})
    world.script(pair([work({"app.py": GUARDED})]))
    world.copair(*command)
    assert "MY_WORDS" in without_data(world.requests[0].prompt)


@pytest.mark.parametrize(("option", "plans"), [([], 0), (["--save-plan"], 1)])
def test_the_plan_is_part_of_the_change_only_on_request(world, committed, option, plans):
    world.script(pair([work({"app.py": GUARDED})]))
    approve(world, world.copair("build", "Simplify average", "--json", *option).job)
    assert world.git("show", "HEAD:app.py") == GUARDED.strip()
    assert len(world.git("ls-files", "--cached", "--others", "docs").split()) == plans
