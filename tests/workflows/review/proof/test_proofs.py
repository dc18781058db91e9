import json

import pytest

from copair.testing import Reply
from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.proof import scripts
from copair.workflows.review.proof.proofs import judge
from tests.workflows.review.helpers import REJECTED, retry
from tests.world import finding, review

PASS, FAIL, HANG = ScriptRun(0, "fine"), ScriptRun(1, "broken"), ScriptRun(None, "")
KILLED = ScriptRun(137, "")
EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"


def outcomes(result):
    return {found["title"]: found["proof"] and found["proof"]["outcome"] for found in result["findings"]}


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ([PASS, PASS], [FAIL, FAIL], "regression"),
        ([PASS, PASS], [HANG, HANG], "regression"),
        ([FAIL, FAIL], [FAIL, HANG], "fails_both"),
        ([], [FAIL, FAIL], "fails_both"),
        ([FAIL, FAIL], [PASS, PASS], "not_reproduced"),
        ([PASS, PASS], [PASS, PASS], "not_reproduced"),
        ([PASS, PASS], [PASS, FAIL], "flaky"),
        ([FAIL, PASS], [FAIL, FAIL], "flaky"),
        ([PASS, PASS], [KILLED, KILLED], "not_run"),
        ([KILLED, PASS], [FAIL, FAIL], "not_run"),
        ([ScriptRun(0, "", seconds=9)] * 2, [HANG, HANG], "flaky"),
    ],
)
def test_the_runs_decide_the_outcome(old, new, outcome):
    assert judge(old=old, new=new, seconds=10).outcome == outcome


def test_a_medium_finding_that_is_proved_blocks_and_leads(world, agent):
    proved = finding(severity="medium", preexisting=True, repro=EMPTY_LIST)
    unproved = finding(title="Sums twice", severity="medium", line_start=2, line_end=2, quote="total = sum(values)")
    world.script(review(unproved, proved))
    run = world.review("--by", agent)
    first = run.result["findings"][0]
    assert run.code == 3
    assert (first["id"], first["repro"], first["proof"]["outcome"]) == ("F1", EMPTY_LIST, "regression")
    assert (first["proof"]["old"]["exit_code"], first["proof"]["new"]["exit_code"]) == (0, 1)
    assert "ZeroDivisionError" in first["proof"]["new"]["output"]
    assert run.result["findings"][1]["proof"] is None
    assert len(world.requests) == 1


def test_a_script_that_proves_nothing_goes_back_once_and_clears_nothing(world, agent):
    scripts = {
        "passes": "python3 -c 'import app'",
        "typo": "python3 -c 'from ap import average'",
        "greps": "grep -q 'if not values' app.py",
        "mistaken": "python3 -c 'import app; print(app.average([4]))'",
        "ignored": "no-such-program",
        "elsewhere": "python3 -c 'import app; app.average(None + 1)'",
    }
    first = [finding(title=title, repro=script) for title, script in scripts.items()]
    world.script(
        review(*first),
        retry(
            finding(id="S1", title="passes", repro=None),
            finding(id="S2", title="typo", repro=EMPTY_LIST),
            finding(id="S3", title="greps", repro=scripts["greps"]),
            withdrawn=[{"id": "S4", "reason": "It works."}],
        ),
    )
    run = world.review("--by", agent)
    assert outcomes(run.result) == {
        "passes": None,
        "typo": "regression",
        "greps": "not_run",
        "mistaken": "not_reproduced",
        "ignored": "fails_both",
        "elsewhere": "fails_both",
    }
    assert [found["title"] for found in run.result["findings"] if found["status"] == "withdrawn"] == ["mistaken"]
    assert len(world.requests) == 2
    assert "No module named 'ap'" in world.requests[1].prompt
    assert "elsewhere" not in world.requests[1].prompt
    assert run.code == 3


@pytest.mark.parametrize(("vouches", "outcome"), [(True, "regression"), (False, "not_run")])
def test_a_broken_import_is_a_regression_only_on_its_reviewers_word(world, vouches, outcome):
    world.write("app.py", "def mean(values):\n    total = sum(values)\n    return total / len(values)\n")
    renamed = finding(repro="python3 -c 'from app import average'")
    world.script(review(renamed), retry(*[{**renamed, "id": "S1"}] * vouches))
    assert outcomes(world.review().result) == {"Division by zero": outcome}


def test_no_run_leaves_a_script_unrun_and_says_why(world):
    world.script(review(finding(repro=EMPTY_LIST)))
    run = world.review("--no-run")
    proof = run.result["findings"][0]["proof"]
    assert (proof["outcome"], proof["reason"]) == ("not_run", "running code was turned off")
    assert run.code == 3
    assert not world.pool.exists()


def test_a_fail_on_that_the_user_set_is_the_whole_threshold(world):
    world.write("~/.config/copair/config.toml", '[review]\nfail_on = "high"\n')
    world.script(review(finding(severity="medium", repro=EMPTY_LIST)))
    run = world.review()
    assert "regression" in json.dumps(run.result)
    assert (run.code, len(world.requests)) == (0, 1)


def test_a_run_that_is_killed_is_repeated(monkeypatch):
    runs = iter([KILLED, ScriptRun(-9, ""), FAIL])
    monkeypatch.setattr(scripts, "_run", lambda *_, **__: next(runs))
    assert scripts.run_once(None, "new", "", seconds=1, on_tick=None) == FAIL


def test_a_medium_finding_does_not_pass_for_want_of_its_proof(world):
    killed = review(finding(severity="medium", repro="kill -9 $$"))
    world.script(killed, retry(), Reply({"rulings": [{"finding": "F1", "ruling": "can_wait", "reason": "Rare."}]}))
    run = world.copair("review", COLUMNS="200")
    assert run.code == 5
    assert "1 finding whose script could not be run" in run.out

    world.script(review(finding(severity="medium", repro="true")), REJECTED)
    run = world.review("--fresh")
    assert run.result["verdict"] == "inconclusive"
