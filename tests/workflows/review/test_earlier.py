"""What becomes of a finding in the next review, by what its script does then."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from copair.workflows.review.earlier import EarlierFindings, worth_carrying
from copair.workflows.review.findings import Proof, ScriptRun
from copair.workflows.review.quote_retry import Withdrawal
from tests.workflows.review.helpers import stored_finding

PASS, FAIL = ScriptRun(0, "fine"), ScriptRun(1, "broken")
REGRESSION, FAILS_BOTH = Proof("regression", PASS, FAIL), Proof("fails_both", FAIL, FAIL)
PASSES, NOT_RUN = Proof("not_reproduced", PASS, PASS), Proof("not_run", reason="this machine has no sandbox")
PROVED = replace(stored_finding(id="F1", repro="./try"), proof=REGRESSION)
UNPROVED = replace(PROVED, proof=FAILS_BOTH)


def run_again(finding, now):
    return EarlierFindings.run_again([finding], SimpleNamespace(prove=lambda step, script: now))


def joined(earlier, *reported):
    return earlier.joined_with(list(reported), locate=lambda finding: finding)


def test_only_open_findings_whose_scripts_failed_are_carried():
    others = [stored_finding(), replace(PROVED, status="withdrawn"), replace(PROVED, proof=NOT_RUN)]
    assert worth_carrying(SimpleNamespace(findings=[PROVED, UNPROVED, *others], fixed=[])) == [PROVED, UNPROVED]


def test_a_fixed_finding_is_carried_under_a_new_id_in_case_it_comes_back():
    carried = worth_carrying(SimpleNamespace(findings=[UNPROVED], fixed=[PROVED]))
    assert carried == [UNPROVED, replace(PROVED, id="F2")]


@pytest.mark.parametrize("now", [REGRESSION, FAILS_BOTH, Proof("flaky", PASS, FAIL), NOT_RUN])
def test_a_proved_finding_blocks_unless_its_script_passes(now):
    (finding,) = joined(run_again(PROVED, now))
    assert finding.is_proved
    assert finding.blocks("high")


@pytest.mark.parametrize("finding", [PROVED, UNPROVED])
def test_a_script_that_passes_is_a_fix_even_if_the_finding_is_repeated(finding):
    earlier = run_again(finding, PASSES)
    assert earlier.fixed == [finding]
    assert joined(earlier, stored_finding()) == []


def test_a_fix_does_not_hide_what_is_left_of_the_fault():
    rest = stored_finding(id="F1", scenario="average(iter([])) still raises.")
    assert joined(run_again(PROVED, PASSES), rest) == [rest]


def test_an_unproved_script_that_still_fails_decides_nothing():
    earlier = run_again(UNPROVED, FAILS_BOTH)
    assert earlier.fixed == []
    assert joined(earlier) == []
    assert joined(earlier, UNPROVED) == [UNPROVED]


def test_a_milder_report_neither_doubles_nor_weakens_a_proved_finding():
    (finding,) = joined(run_again(PROVED, REGRESSION), stored_finding(severity="low", preexisting=True))
    assert finding.blocks("high")


@pytest.mark.parametrize("changes", [{"repro": "./other"}, {"title": "Leak", "quote": "open()"}])
def test_another_fault_is_kept_beside_a_proved_one(changes):
    findings = joined(run_again(PROVED, REGRESSION), replace(PROVED, **changes))
    assert [finding.id for finding in findings] == ["F1", "F2"]


@pytest.mark.parametrize(("agent", "status"), [("codex", "withdrawn"), ("claude", "verified")])
def test_only_its_reviewer_hears_of_a_finding_and_can_withdraw_it(agent, status):
    earlier = run_again(PROVED, REGRESSION)
    assert bool(earlier.briefing(agent)) == (status == "withdrawn")
    earlier.withdraw(agent, [Withdrawal("f1", "Intended.")])
    assert [finding.status for finding in joined(earlier)] == [status]
