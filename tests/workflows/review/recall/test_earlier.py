"""What becomes of a finding in the next review, by what its script does then and what its reviewer says."""

from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from copair.workflows.review.findings import Proof, ScriptRun
from copair.workflows.review.recall.earlier import SCRIPT_PASSES, EarlierFindings, ReplyOnEarlier, worth_carrying
from tests.workflows.review.helpers import stored_finding
from tests.world import review

PASS, FAIL = ScriptRun(0, "fine"), ScriptRun(1, "broken")
REGRESSION, FAILS_BOTH = Proof("regression", PASS, FAIL), Proof("fails_both", FAIL, FAIL)
PASSES, NOT_RUN = Proof("not_reproduced", PASS, PASS), Proof("not_run", reason="this machine has no sandbox")
PLAIN = stored_finding(id="F1")
PROVED = replace(PLAIN, repro="./try", proof=REGRESSION)
UNPROVED = replace(PROVED, proof=FAILS_BOTH)


def check_again(
    finding, now=None, *, quote_is_there=True, changed=("app.py",), reviewers=("codex", "claude"), unedited=()
):
    return EarlierFindings.check_again(
        [finding],
        reviewers=reviewers,
        prover=SimpleNamespace(prove=lambda step, script: now),
        locate=lambda finding: finding if quote_is_there else None,
        changed=changed,
        unedited=unedited,
    )


def rule(earlier, agent, ruling):
    reply = review(**{ruling: [{"id": "f1", "reason": "I looked."}]})
    earlier.take_rulings(agent, msgspec.convert(reply.value, ReplyOnEarlier))


def test_the_guard_carries_only_open_findings_whose_scripts_failed():
    others = [PLAIN, replace(PROVED, status="withdrawn"), replace(PROVED, proof=NOT_RUN)]
    assert worth_carrying(SimpleNamespace(findings=[PROVED, UNPROVED, *others], fixed=[])) == [PROVED, UNPROVED]


def test_a_fixed_finding_is_carried_under_a_new_id_in_case_it_comes_back():
    fixed = replace(PROVED, note=SCRIPT_PASSES)
    assert worth_carrying(SimpleNamespace(findings=[UNPROVED], fixed=[fixed])) == [UNPROVED, replace(fixed, id="F2")]


@pytest.mark.parametrize("now", [REGRESSION, FAILS_BOTH, Proof("flaky", PASS, FAIL), NOT_RUN])
def test_a_proved_finding_blocks_unless_its_script_passes(now):
    (finding,) = check_again(PROVED, now).joined_with([])
    assert finding.is_proved
    assert finding.blocks("high")


@pytest.mark.parametrize("finding", [PROVED, UNPROVED])
def test_a_script_that_passes_is_a_fix_even_if_the_finding_is_repeated(finding):
    earlier = check_again(finding, PASSES)
    assert [fixed.note for fixed in earlier.fixed] == [SCRIPT_PASSES]
    assert earlier.joined_with([stored_finding()]) == []


def test_a_fix_does_not_hide_what_is_left_of_the_fault():
    rest = stored_finding(id="F1", scenario="average(iter([])) still raises.")
    assert check_again(PROVED, PASSES).joined_with([rest]) == [rest]


@pytest.mark.parametrize("finding", [PLAIN, UNPROVED])
@pytest.mark.parametrize("quote_is_there", [True, False])
def test_an_unproved_finding_stays_open_until_it_is_ruled_on(finding, quote_is_there):
    earlier = check_again(finding, FAILS_BOTH, quote_is_there=quote_is_there)
    assert [found.blocks("high") for found in earlier.joined_with([])] == [True]
    rule(earlier, "codex", "fixed")
    assert earlier.joined_with([]) == []
    assert [fixed.progress for fixed in earlier.fixed] == ["fixed"]


@pytest.mark.parametrize(("now", "left"), [(REGRESSION, 1), (NOT_RUN, 0)])
def test_a_reviewer_can_call_a_proved_finding_fixed_only_if_its_script_cannot_be_run(now, left):
    earlier = check_again(PROVED, now)
    rule(earlier, "codex", "fixed")
    assert len(earlier.joined_with([])) == left


@pytest.mark.parametrize(("quote_is_there", "fixed"), [(False, 1), (True, 0)])
def test_a_finding_leaves_the_change_with_its_file_only_if_its_quote_does_too(quote_is_there, fixed):
    assert len(check_again(PLAIN, quote_is_there=quote_is_there, changed=["other.py"]).fixed) == fixed


@pytest.mark.parametrize("known", [PLAIN, PROVED])
def test_a_milder_report_neither_doubles_nor_weakens_a_finding(known):
    (finding,) = check_again(known, REGRESSION).joined_with([stored_finding(severity="low", preexisting=True)])
    assert finding.blocks("high")


def test_a_report_in_other_words_moves_the_finding_and_is_kept_with_it():
    report = stored_finding(title="A division by zero for no values", quote="return total // len(values)", line_start=9)
    (finding,) = check_again(PLAIN, quote_is_there=False).joined_with([report])
    assert (finding.progress, finding.quote, finding.note) == ("still_open", report.quote, None)
    assert [other.title for other in finding.also] == [report.title]


@pytest.mark.parametrize("changes", [{"repro": "./other"}, {"title": "Leak", "scenario": "It stays open."}])
def test_another_fault_is_kept_beside_a_proved_one(changes):
    findings = check_again(PROVED, REGRESSION).joined_with([replace(PROVED, **changes)])
    assert [finding.id for finding in findings] == ["F1", "F2"]


@pytest.mark.parametrize(("agent", "status"), [("codex", "withdrawn"), ("claude", "verified")])
def test_only_its_reviewer_hears_of_a_finding_and_can_withdraw_it(agent, status):
    earlier = check_again(PROVED, REGRESSION)
    assert bool(earlier.briefing(agent)) == (status == "withdrawn")
    rule(earlier, agent, "withdrawn")
    assert [finding.status for finding in earlier.joined_with([])] == [status]


@pytest.mark.parametrize(("ruling", "statuses"), [("fixed", []), ("withdrawn", ["verified"])])
def test_an_agent_that_stands_in_can_confirm_a_fix_but_not_withdraw(ruling, statuses):
    earlier = check_again(PLAIN, reviewers=["claude"])
    rule(earlier, "claude", ruling)
    assert [finding.status for finding in earlier.joined_with([])] == statuses


@pytest.mark.parametrize(
    ("report", "status"),
    [(PLAIN, "withdrawn"), (PROVED, "verified"), (replace(PLAIN, severity="critical"), "verified")],
)
def test_a_withdrawal_holds_against_a_repeat_that_brings_nothing_new(report, status):
    earlier = check_again(replace(PLAIN, status="withdrawn"))
    assert earlier.joined_with([]) == []
    assert [finding.status for finding in earlier.joined_with([report])] == [status]


@pytest.mark.parametrize(
    ("finding", "agent", "status"),
    [(PLAIN, "codex", "withdrawn"), (PLAIN, "claude", "verified"), (PROVED, "codex", "verified")],
)
def test_where_no_file_has_changed_nothing_is_fixed(finding, agent, status):
    earlier = check_again(replace(finding, key="k"), REGRESSION, reviewers=[agent], unedited=["k"])
    rule(earlier, agent, "fixed")
    assert [found.status for found in earlier.joined_with([])] == [status]


@pytest.mark.parametrize(("status", "lines"), [("verified", [3, 40]), ("withdrawn", [40])])
def test_the_same_fault_in_another_copy_of_the_code_is_a_finding_of_its_own(status, lines):
    copy = replace(PLAIN, line_start=40, line_end=40)
    findings = check_again(replace(PLAIN, status=status)).joined_with([copy])
    assert [found.line_start for found in findings if found.is_open] == lines


def test_a_vulnerability_stays_one_when_it_is_restated_without_its_weakness():
    (finding,) = check_again(replace(PLAIN, cwe="CWE-369")).joined_with([PLAIN])
    assert finding.cwe == "CWE-369"
