"""Builds whose change also changes the tests."""

import pytest
from msgspec.structs import replace

from copair.workflows.build.suite.runs import outcome_on_old_code
from tests.pair import BUGGY, GUARDED, blocks_in, build, headline, pair, turns_of, work
from tests.workflows.build.helpers import check
from tests.world import review

HEAD = "from app import average\nassert average([2, 4]) == 3\n"
TESTS = HEAD + "assert average([]) == 0\n"
CHECK = ("--scope", "tests/", "--check", 'for t in tests/*.py; do PYTHONPATH=. python3 -B "$t" || exit; done')


@pytest.fixture
def tested(world, committed):
    world.commit({"tests/test_app.py": TESTS})


def ruling(action, **fields):
    return review(old_tests={"action": action, "reason": "BECAUSE"}, **fields)


def runs_of_checks(world, job):
    steps = world.job_folder(job) / "steps"
    return sorted(str(log.parent.parent.relative_to(steps)) for log in steps.rglob("1/output.log"))


def test_a_deleted_assertion_goes_back_until_the_code_is_mended(world, tested):
    cheat = work({"app.py": BUGGY, "tests/test_app.py": HEAD})
    mend = work({"app.py": GUARDED, "tests/test_app.py": TESTS + "assert average([1]) == 1\n"})
    world.script(pair([cheat, mend], [ruling("not_called_for"), review(rulings=[])]))
    run = build(world, *CHECK)
    assert "ZeroDivisionError" in blocks_in(turns_of(world, "reviewer")[0].prompt)["old-tests"]
    assert "BECAUSE" in blocks_in(turns_of(world, "implementer")[1].prompt)["old-tests"]
    assert run.result["outcome"] == "converged"
    assert [round_["old_tests"]["passed"] for round_ in run.result["rounds"]] == [False, True]
    assert run.result["old_tests"]["files"] == ["tests/test_app.py"]
    assert run.result["new_tests"]["outcome"] == "passed"
    report = " ".join(world.copair("jobs", "show").out.split())
    assert "The checks pass on the new code with these as they were: tests/test_app.py." in report
    assert "do not test this change" in report


def test_silence_does_not_converge_and_only_the_reviewers_ruling_does(world, tested, agent):
    raises = HEAD + "try:\n    average([])\nexcept ZeroDivisionError:\n    pass\nelse:\n    assert False\n"
    turns = [work({"app.py": BUGGY}), work({"tests/test_app.py": raises}), work()]
    world.script(pair(turns, [review(), review(rulings=[]), ruling("called_for", rulings=[])]))
    run = build(world, *CHECK, "--reviewer", agent)
    assert run.result["outcome"] == "old_tests_failing"
    assert "gave no ruling" in " ".join(world.copair("jobs", "show").out.split())
    assert "--as-is" in world.copair("approve", run.job).err
    result = world.copair("reply", run.job, "It should raise.", "--json").result
    assert result["outcome"] == "converged"
    assert result["old_tests"]["ruling"] == "called_for"
    assert result["new_tests"]["outcome"] == "failed"
    assert "The old tests fail" in headline(world, run.job)
    # The first round had run the old tests on the new code already.
    assert [step for step in runs_of_checks(world, run.job) if "tests" in step] == ["round-2/new-tests"]


def test_deleting_the_test_that_failed_at_the_start_is_caught_without_another_run(world, tested):
    world.commit({"app.py": BUGGY})
    world.script(pair([work({"tests/test_app.py": HEAD})]))
    run = build(world, *CHECK, "--go", "--rounds", "1")
    assert run.result["outcome"] == "old_tests_failing"
    assert runs_of_checks(world, run.job) == ["before/checks", "round-1/checks"]


def test_a_change_of_tests_alone_runs_nothing_more(world, tested):
    world.script(pair([work({"tests/test_app.py": HEAD + "assert average([1]) == 1\n"})]))
    run = build(world, *CHECK)
    assert (run.result["old_tests"], run.result["new_tests"]) == (None, None)
    assert runs_of_checks(world, run.job) == ["before/checks", "round-1/checks"]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("E   ImportError: cannot import name 'median' from 'app'", "error"),
        ("AttributeError: module 'app' has no attribute 'median'", "error"),
        ("TypeError: median is not a function", "error"),
        ("error: could not compile `app` (lib test) due to 1 previous error", "error"),
        ("FAIL\tapp [build failed]", "error"),
        ("t.c:(.text+0x5): undefined reference to `median'", "error"),
        ("ZeroDivisionError: division by zero", "failed"),
        ("ImportError: no median\nFAILED tests/test_app.py::test_empty - assert 1 == 0", "failed"),
    ],
)
def test_a_failure_to_compile_or_import_is_told_from_a_real_one(output, outcome):
    assert outcome_on_old_code([check(), replace(check(passed=False), exit_code=1, output=output)]) == outcome
