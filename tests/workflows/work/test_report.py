"""What a run says at its gate."""

import pytest

from copair.base.errors import Refused
from copair.cli.follow import report
from copair.git.snapshot import Skipped
from copair.workflows.build.model import NewTests, OldTests
from copair.workflows.review.model import Coverage
from tests.workflows.work.helpers import Run, sh, waiting_run

pytestmark = pytest.mark.slow
KEY = "ghp_" + "k3J9x2Lq8Zr4Tn6Vb1Wd5Yf7Hs0Mc2Pa9Ge4"


def test_the_gate_shows_what_the_builds_skipped_and_could_not_apply(repo, capsys):
    run = Run()
    notices = [*run.request.build.notices, "x.local is ignored."]
    run.integrate("a", notices=notices, coverage=Coverage([], [Skipped("logo.png", "binary")]))
    run.integrate("b", notices=notices)
    run.work()
    assert run.result.notices == ["A notice of the run.", "A, B: x.local is ignored."]
    report(run.folder, as_json=False)
    assert "logo.png (binary)" in capsys.readouterr().out


def test_the_gate_shows_what_came_of_testing_each_tasks_tests(repo, capsys):
    run = Run()
    old_tests = OldTests(False, ["test_a.py"], "1 failed", ruling="called_for", reason="It was asked for.")
    run.integrate("a", old_tests=old_tests, new_tests=NewTests("error", ["test_b.py"], ""))
    run.work()
    report(run.folder, as_json=False)
    shown = " ".join(capsys.readouterr().out.split())
    assert "FAIL on the new code with these as they were: test_a.py." in shown
    assert "It was asked for. 1 failed" in shown
    assert "test_b.py do not compile or import" in shown


def test_a_key_needs_as_is(repo):
    run = Run()
    run.integrate("a", f"echo {KEY} > a.txt")
    run.work()
    with pytest.raises(Refused, match=r"like a key to a\.txt"):
        run.approve()
    run.approve(as_is=True)
    assert run.result.applied


def test_a_key_that_an_earlier_run_left_on_the_branch_is_an_objection(repo):
    Run().integrate("a", f"echo {KEY} > a.txt")
    run = Run()
    run.work()
    assert "a.txt" in run.gate.objection


@pytest.mark.parametrize(
    ("change", "keys"),
    [
        pytest.param("git reset -q --hard HEAD~", [], id="dropped"),
        pytest.param("echo b > b.txt; git commit -qa --amend --no-edit", [], id="amended away"),
        pytest.param("git revert --no-edit HEAD", ["b.txt"], id="reverted, and still in the history"),
        pytest.param("git reset -q --soft main; git commit -qm Both", ["b.txt"], id="squashed"),
    ],
)
def test_a_key_counts_while_a_commit_on_the_branch_has_it(repo, change, keys):
    run = Run()
    run.integrate("a")
    run.integrate("b", f"echo {KEY} > b.txt")
    sh(f"git switch -q night; {change}; git switch -q main")
    run.work()
    assert run.result.keys == keys


def test_a_resume_without_the_branch_keeps_the_report_and_builds_nothing(repo):
    run = waiting_run()
    tip = run.result.tip
    sh("git branch -qD night")
    run.resume()
    assert run.result.tip == tip
    assert "lacks the commits of A, B" in run.result.stopped
