"""A change in several parts gets one more pass, for faults between them."""

import pytest

from copair.workflows.review import between_parts
from copair.workflows.review.change.material import FileDiff
from copair.workflows.review.change.parts import split
from tests import pair
from tests.workflows.review.helpers import REJECTED
from tests.world import finding, review

PADDING = "pass\n" * 420
CALL = "return charge_card(5)"
STALE_CALL = finding(
    title="charge_card needs a currency", file="shop.py", quote=CALL, repro="python3 -c 'import shop; shop.buy()'"
)


@pytest.fixture
def world(empty_world):
    """A function gains a parameter in the first part, and its caller is in the second."""
    shop = f"from bank import charge_card\ndef buy():\n    {CALL}\n"
    empty_world.commit({"bank.py": "def charge_card(cents):\n    return cents\n", "shop.py": shop})
    empty_world.write("bank.py", f"def charge_card(cents, currency):\n    return cents\n{PADDING}")
    empty_world.write("shop.py", shop + PADDING)
    empty_world.env["COPAIR_REVIEW_PART_KB"] = "10"
    return empty_world


def is_between(request):
    return 'name="parts">' in request.prompts[-1]


def test_a_failed_pass_is_no_pass_and_its_resume_proves_the_fault(world):
    prompts = world.review("--dry-run").result["prompts"]
    assert [prompt["name"] for prompt in prompts] == ["part-1", "part-2", "between-parts"]
    assert "+1| def charge_card(cents, currency):" in prompts[-1]["prompt"]
    assert CALL in prompts[-1]["prompt"]

    world.script(lambda request: REJECTED if is_between(request) else review())
    run = world.review()
    assert (run.code, run.result["verdict"]) == (5, "inconclusive")
    assert "between the parts" in run.result["coverage"]["skipped"][0]["reason"]

    world.script(review(STALE_CALL, STALE_CALL))
    resumed = world.jobs("resume", run.job)
    assert [is_between(request) for request in world.requests] == [True]
    assert resumed.code == 3
    assert [found["proof"]["outcome"] for found in resumed.result["findings"]] == ["regression"]


def test_a_reviewer_that_cannot_do_the_pass_gives_no_pass(world):
    world.script(lambda request: review(unable="Too tangled.") if is_between(request) else review())
    run = world.copair("review")
    assert run.code == 5
    assert "Too tangled." in " ".join(run.out.split())


def test_a_change_in_one_part_gets_no_other_pass(repo):
    repo.write({"app.py": "x = 2\n"})
    assert [assignment.name for assignment in repo.prepared().request.assignments] == ["part-1"]


@pytest.mark.parametrize(("part_bytes", "limit"), [(400_000, 105_000), (40_000, 41_000)])
def test_the_prompt_has_a_limit_however_large_the_change(part_bytes, limit):
    files = 4000
    diffs = [
        FileDiff(f"é{n}/a.py", f"é{n}/a.py (added)", f"+1| def step_{n}():\n+2|     step_{(n + files // 2) % files}()")
        for n in range(files)
    ]
    parts = split(diffs, room=25_000)
    prompt = between_parts.assignment(["Review."], parts, part_bytes=part_bytes, whole_files=False).prompt
    assert limit * 0.8 < len(prompt.encode()) < limit
    assert f"## Part {len(parts)}\n" in prompt
    assert "more shared names" in prompt


def test_a_build_gets_the_pass_too(world):
    edits = {name: world.path(name).read_text() for name in ("bank.py", "shop.py")}
    world.git("checkout", "--", ".")
    others = pair.pair(implementer=[pair.work(edits)])
    world.script(lambda request: review(STALE_CALL) if is_between(request) else others(request))
    run = world.copair("build", "Add a currency", "--json", "--no-plan", "--scope", "*.py", "--rounds", "1")
    assert [found["title"] for found in run.result["findings"]] == [STALE_CALL["title"]]


def test_the_guard_needs_the_pass_and_blocks_on_what_it_finds(world):
    edits = {name: world.path(name).read_text() for name in ("bank.py", "shop.py")}
    world.git("checkout", "--", ".")
    world.copair("guard", "on")
    world.hook("SessionStart", source="startup")
    for name, text in edits.items():
        world.write(name, text)

    world.script(lambda request: REJECTED if is_between(request) else review())
    assert "inconclusive, which is not a pass" in world.hook()["systemMessage"]

    world.write("shop.py", edits["shop.py"] + "pass\n")
    world.script(lambda request: review(STALE_CALL) if is_between(request) else review())
    assert STALE_CALL["title"] in world.hook()["reason"]
