"""A build's findings are proved, and proved fixed, by their scripts. An unproved medium one is put to the author."""

import json

import pytest

from copair.testing import Shell
from tests.pair import BUGGY, GUARDED, approve, blocks_in, build, fates, pair, question, rule, turns_of, work
from tests.world import finding, review

pytestmark = pytest.mark.usefixtures("committed")
FIRST = work({"app.py": BUGGY})
EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"
PROVED = finding(severity="medium", repro=EMPTY_LIST)
UNPROVED = finding(severity="medium")


def test_a_proved_finding_is_fixed_only_when_its_script_passes(world, agent):
    still_broken = BUGGY.replace("total / len(values)", "total / (len(values) or 0)")
    turns = [FIRST, work({"app.py": still_broken}, F1="fixed"), work({"app.py": GUARDED}, F1="fixed")]
    world.script(pair(turns, [review(PROVED), rule(F1="confirm"), rule(F1="insist")]))
    run = build(world, "--reviewer", agent)
    [found] = run.result["findings"]
    assert run.result["outcome"] == "converged"
    assert len(run.result["rounds"]) == 3
    assert (found["proof"]["outcome"], found["fate"], found["rerun"]["exit_code"]) == ("regression", "fixed", 0)
    prompt = turns_of(world, "implementer")[2].prompt
    [given] = json.loads(blocks_in(prompt)["findings"])
    assert (given["blocking"], given["repro"]) == (True, EMPTY_LIST)
    assert "ZeroDivisionError" in given["script"]["latest_run"]
    assert "keep the case as a test" in prompt
    report = " ".join(world.copair("jobs", "show").out.split())
    assert "F1 PROVED FIXED" in report
    assert "ZeroDivisionError: division by zero Now passes" in report


def test_the_reviewer_and_its_script_have_what_the_build_installed(world):
    world.commit({".gitignore": "node_modules/\n"})
    installed = "cat node_modules/lib"
    tries_it = Shell(f"{installed}; {EMPTY_LIST}", {"side": "new"})
    world.script(pair([FIRST], [[tries_it, review(finding(repro=f"{installed} && {EMPTY_LIST}"))]]))
    run = build(world, "--rounds", "1", "--setup", "mkdir node_modules; echo INSTALLED > node_modules/lib")
    [seen] = world.requests[-1].tool_results
    assert "INSTALLED" in seen
    assert "ZeroDivisionError" in seen
    assert run.result["findings"][0]["proof"]["outcome"] == "regression"


def test_a_fix_that_a_later_round_or_the_users_own_change_undoes_is_caught(world):
    world.commit({"limits.py": "LEAST = 1\n"})
    fixed = "from limits import LEAST\n" + GUARDED.replace(", 1)", ", LEAST)")
    turns = [FIRST, work({"app.py": fixed}), work({"app.py": BUGGY + "\n"}), work({"app.py": fixed + "\n"})]
    world.script(pair(turns, [review(PROVED), rule()]))
    job = build(world).job
    run = world.copair("reply", job, "Shorter.", "--json")
    actions = [said["action"] for said in run.result["findings"][0]["history"] if said["role"] == "copair"]
    assert actions == ["passed", "reopened", "passed"]
    world.write("limits.py", "LEAST = 0\n")
    assert "the script of F1 fails again" in question(approve(world, job))
    world.write("limits.py", "LEAST = 1  # never 0\n")
    assert approve(world, job).result["applied"]


def test_without_running_a_medium_finding_is_put_to_the_implementer_once(world):
    world.script(pair([FIRST, work(F1="deferred")], [review(PROVED)]))
    run = build(world, "--no-run")
    assert run.result["findings"][0]["proof"]["outcome"] == "not_run"
    assert run.result["outcome"] == "converged"
    assert fates(run) == {"F1": "deferred"}
    assert len(turns_of(world, "reviewer")) == 1


def test_fix_puts_a_medium_finding_to_the_implementer_and_ends_if_nothing_is_rewritten(world):
    world.write("app.py", BUGGY)
    world.script(pair([work(F1="rebutted")], [review(UNPROVED), rule()]))
    run = world.copair("build", "--fix", "--json")
    assert run.code == 0
    assert fates(run) == {"F1": "rebutted"}


def test_a_set_threshold_is_exact(world):
    other = finding(title="Sums twice", severity="medium", quote="total = sum(values)", scenario="It is slow.")
    world.script(pair([FIRST], [review(PROVED, other)]))
    run = build(world, COPAIR_REVIEW_FAIL_ON="high")
    assert run.result["findings"][0]["proof"]["outcome"] == "regression"
    assert run.result["outcome"] == "converged"
    assert len(run.result["rounds"]) == 1


def test_a_medium_finding_in_the_last_round_does_not_fail_the_build(world):
    world.script(pair([FIRST], [review(UNPROVED)]))
    run = build(world, "--rounds", "1")
    assert run.result["outcome"] == "converged"
    assert "No round was left in which to put F1 to the implementer." in run.result["notices"]


@pytest.mark.parametrize(
    ("quote", "outcome", "offered", "expected"),
    [
        pytest.param("max(len(values), 1)", "converged", 1, {"F1": "open", "F2": "fixed"}, id="only in the fix"),
        pytest.param("total = sum(values)", "capped", 2, {"F1": "fixed", "F2": "open"}, id="in both rounds"),
    ],
)
def test_a_round_that_had_converged_is_offered_unless_a_later_fault_is_in_it(world, quote, outcome, offered, expected):
    grave = finding(title="Loses cents", quote=quote, scenario="Money goes missing.")
    turns = [FIRST, work({"app.py": GUARDED}, F1="fixed")]
    world.script(pair(turns, [review(UNPROVED), rule(grave, F1="confirm")]))
    run = build(world, "--rounds", "2")
    assert (run.result["outcome"], run.result["offered_round"]) == (outcome, offered)
    assert fates(run) == expected
