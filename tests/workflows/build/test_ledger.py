"""How the ledger recognises a finding again, and who can close one."""

import json

import pytest

from copair.workflows.build.briefing import findings_for_prompt
from copair.workflows.review.findings import Proof
from tests.pair import BUGGY, GUARDED
from tests.workflows.build.helpers import finding, ledger_with, record_answers, record_rerun, record_review

OTHER_CLAIM = {"title": "Float precision loses cents", "scenario": "Money goes missing."}
REWORDED = {"title": "Crash when nothing is passed", "scenario": "It raises, for an average of none."}
FAR_AWAY = {"line_start": 90, "line_end": 90, "quote": "other()"}
PROVED = {"repro": "strong", "proof": Proof("regression")}
FAILS_BOTH = {"repro": "doubtful", "proof": Proof("fails_both")}


def fates(ledger):
    return {tracked.id: tracked.fate for tracked in ledger.all()}


@pytest.mark.parametrize(
    ("changes", "ids"),
    [
        pytest.param({}, ["F1"], id="identical"),
        pytest.param({"line_start": 90}, ["F1"], id="moved within its file"),
        pytest.param({"file": "lib.py"}, ["F1"], id="moved to another file"),
        pytest.param(REWORDED, ["F1"], id="reworded on the same quote"),
        pytest.param(FAR_AWAY, ["F1"], id="exact title anywhere in the file"),
        pytest.param({"title": "A division by zero here", "quote": "x", "line_start": 13}, ["F1"], id="10 lines off"),
        pytest.param({"title": "A division by zero here", "quote": "x", "line_start": 14}, ["F1", "F2"], id="11 off"),
        pytest.param({**REWORDED, "severity": "critical"}, ["F1", "F2"], id="reworded and more severe"),
        pytest.param(OTHER_CLAIM, ["F1", "F2"], id="another claim on the same quote"),
        pytest.param({"file": "lib.py", "quote": "x / n"}, ["F1", "F2"], id="same title in another file"),
    ],
)
def test_a_finding_keeps_its_id_only_with_the_same_place_and_claim(changes, ids):
    ledger = ledger_with(finding())
    record_review(ledger, finding(**changes))
    assert list(fates(ledger)) == ids


def test_one_known_finding_matches_only_one_report():
    ledger = ledger_with(finding())
    record_review(ledger, finding(), finding(**REWORDED))
    assert fates(ledger) == {"F1": "open", "F2": "open"}


def test_a_match_by_title_beats_a_match_by_claim():
    ledger = ledger_with(finding(**REWORDED), finding())
    record_review(ledger, finding(fix="MARK"))
    assert [tracked.id for tracked in ledger.all() if tracked.fix == "MARK"] == ["F2"]


@pytest.mark.parametrize(
    ("severity", "answer", "fate"),
    [
        ("high", "fixed", "open"),
        ("high", "rebutted", "open"),
        ("high", "deferred", "open"),
        ("low", "fixed", "open"),
        ("low", "rebutted", "rebutted"),
        ("low", "deferred", "deferred"),
    ],
)
def test_the_author_can_close_only_a_minor_finding_and_never_as_fixed(severity, answer, fate):
    ledger = ledger_with(finding(severity=severity))
    record_answers(ledger, F1=answer)
    assert fates(ledger) == {"F1": fate}


@pytest.mark.parametrize(("name", "fate"), [("f1", "deferred"), (" 1 ", "deferred"), ("F2", "open"), ("P1", "open")])
def test_an_answer_may_name_its_finding_loosely(name, fate):
    ledger = ledger_with(finding(severity="low"))
    record_answers(ledger, **{name: "deferred"})
    assert fates(ledger) == {"F1": fate}


@pytest.mark.parametrize(
    ("review", "fate", "action"),
    [
        pytest.param({"F1": "confirm", "code": GUARDED}, "fixed", "confirm", id="confirmed"),
        pytest.param({"F1": "confirm", "files_changed": False}, "withdrawn", "confirm", id="confirmed with no edit"),
        pytest.param({"F1": "withdraw"}, "withdrawn", "withdraw", id="withdrawn"),
        pytest.param({"F1": "insist"}, "open", "insist", id="insisted on"),
        pytest.param({"F1": "insist", "code": GUARDED}, "open", "restate", id="insisted on, quote gone"),
        pytest.param({}, "open", "insist", id="no ruling"),
        pytest.param({"code": GUARDED}, "fixed", "confirm", id="no ruling, quote gone"),
    ],
)
def test_a_ruling_decides_what_becomes_of_a_blocking_finding(review, fate, action):
    ledger = ledger_with(finding())
    record_review(ledger, **review)
    tracked = ledger.findings["F1"]
    assert tracked.fate == fate
    assert tracked.history[-1].action == action


@pytest.mark.parametrize("reported_again", [[], [finding()]], ids=["by a ruling", "by a new report"])
def test_a_finding_that_is_upheld_against_a_rebuttal_is_disputed_and_still_blocks(reported_again):
    ledger = ledger_with(finding())
    record_answers(ledger, F1="rebutted")
    record_review(ledger, *reported_again, F1="insist")
    assert [tracked.status for tracked in ledger.blocking()] == ["disputed"]


@pytest.mark.parametrize("milder", [{"severity": "low"}, {"preexisting": True}])
@pytest.mark.parametrize(
    ("ruling", "blocking"), [({}, {"F1"}), ({"F1": "insist"}, {"F1"}), ({"F1": "withdraw"}, set())]
)
def test_a_milder_report_stops_blocking_only_with_a_ruling(milder, ruling, blocking):
    ledger = ledger_with(finding())
    record_review(ledger, finding(**milder), **ruling)
    assert ledger.blocking_ids() == blocking


@pytest.mark.parametrize(
    ("changes", "fate"),
    [
        pytest.param({}, "withdrawn", id="the old quote"),
        pytest.param({"quote": "invented()", "status": "unverified"}, "withdrawn", id="an invented quote"),
        pytest.param({"quote": "total // len(values)"}, "open", id="new code"),
    ],
)
def test_a_withdrawn_finding_reopens_only_on_new_code(changes, fate):
    ledger = ledger_with(finding())
    record_review(ledger, F1="withdraw")
    record_review(ledger, finding(**changes), code=BUGGY + "total // len(values)")
    assert fates(ledger) == {"F1": fate}


def test_a_fixed_finding_reopens_when_it_is_reported_again():
    ledger = ledger_with(finding())
    record_review(ledger, code=GUARDED, F1="confirm")
    record_review(ledger, finding())
    assert ledger.blocking_ids() == {"F1"}


def test_a_finding_that_lost_a_challenge_starts_as_withdrawn():
    assert fates(ledger_with(finding(status="withdrawn"))) == {"F1": "withdrawn"}


@pytest.mark.parametrize(
    ("severity", "answers", "awaited"), [("high", {}, ["F1"]), ("low", {}, []), ("low", {"F1": "fixed"}, ["F1"])]
)
def test_the_reviewer_must_rule_on_serious_and_on_answered_findings(severity, answers, awaited):
    ledger = ledger_with(finding(severity=severity))
    record_answers(ledger, **answers)
    assert [tracked.id for tracked in ledger.awaiting_ruling()] == awaited


def test_the_author_is_not_asked_about_an_unverified_finding():
    assert ledger_with(finding(status="unverified")).to_answer() == []


def test_restoring_reopens_a_fixed_finding_and_keeps_what_was_said():
    ledger = ledger_with(finding())
    earlier = ledger.all()
    record_review(ledger, code=GUARDED, F1="confirm")
    ledger.restore(earlier)
    assert fates(ledger) == {"F1": "open"}
    assert [exchange.action for exchange in ledger.findings["F1"].history] == ["confirm"]


def test_a_prompt_has_only_the_latest_exchanges():
    ledger = ledger_with(finding())
    for _ in range(2):
        record_answers(ledger, F1="rebutted")
        record_review(ledger, F1="insist")
    [row] = json.loads(findings_for_prompt(ledger.all(), "medium"))
    insisted = "reviewer, insist: I insist."
    assert row["said_so_far"] == [insisted, "author, rebutted: I say rebutted.", insisted]


@pytest.mark.parametrize(
    ("rulings", "fate", "status"),
    [({}, "withdrawn", "withdrawn"), ({"F1": "insist"}, "open", "verified"), ({"F1": "confirm"}, "fixed", "verified")],
)
def test_a_finding_that_is_reported_again_and_withdrawn_in_the_retry_is_not_both(rulings, fate, status):
    ledger = ledger_with(finding())
    record_review(ledger, finding(quote="no such code", status="withdrawn"), **rulings)
    assert [(known.fate, known.status) for known in ledger.all()] == [(fate, status)]


def test_a_withdrawn_report_does_not_reopen_a_fixed_finding():
    ledger = ledger_with(finding())
    record_review(ledger, F1="confirm")
    record_review(ledger, finding(status="withdrawn"))
    assert [known.fate for known in ledger.all()] == ["fixed"]


@pytest.mark.parametrize(
    ("review", "fate"),
    [
        pytest.param({"F1": "confirm", "code": GUARDED}, "open", id="confirmed"),
        pytest.param({"F1": "confirm", "files_changed": False}, "open", id="confirmed with no edit"),
        pytest.param({"code": GUARDED}, "open", id="no ruling, quote gone"),
        pytest.param({"F1": "withdraw"}, "withdrawn", id="withdrawn as intended"),
    ],
)
def test_only_a_withdrawal_closes_a_proved_finding_whose_script_fails(review, fate):
    ledger = ledger_with(finding(**PROVED))
    record_answers(ledger, F1="fixed")
    record_rerun(ledger, passed=False)
    record_review(ledger, **review)
    assert fates(ledger) == {"F1": fate}


@pytest.mark.parametrize("ruling", [{}, {"F1": "confirm"}])
@pytest.mark.parametrize(
    "weaker",
    [
        {},
        FAILS_BOTH,
        {"repro": "other", "proof": Proof("regression")},
        {"severity": "low", "preexisting": True},
        {"quote": "invented()", "status": "unverified"},
        {"status": "withdrawn"},
    ],
)
def test_a_later_report_neither_replaces_a_proof_nor_stops_it_blocking(weaker, ruling):
    ledger = ledger_with(finding(severity="medium", seconded=True, **PROVED))
    ledger.fail_on = "high"
    record_review(ledger, finding(**{"severity": "medium", **weaker}), **ruling)
    assert [(tracked.id, tracked.repro) for tracked in ledger.blocking()] == [("F1", "strong")]


@pytest.mark.parametrize("first", [{}, FAILS_BOTH, {"preexisting": True}])
def test_a_later_report_can_prove_a_finding(first):
    ledger = ledger_with(finding(**first))
    record_review(ledger, finding(**PROVED))
    assert [tracked.repro for tracked in ledger.blocking()] == ["strong"]


@pytest.mark.parametrize("script", [PROVED, FAILS_BOTH])
def test_a_script_that_passes_fixes_its_finding_until_it_fails_again(script):
    ledger = ledger_with(finding(**script))
    record_rerun(ledger, passed=True)
    record_review(ledger, finding(repro=script["repro"]), F1="insist")
    assert [tracked.is_proved_fixed for tracked in ledger.all()] == [True]
    record_rerun(ledger, passed=False)
    record_review(ledger, code=GUARDED, F1="confirm")
    assert ledger.blocking_ids() == {"F1"}


def test_a_script_that_has_never_passed_decides_nothing():
    ledger = ledger_with(finding(**FAILS_BOTH))
    record_rerun(ledger, passed=False)
    record_review(ledger, code=GUARDED, F1="confirm")
    record_rerun(ledger, passed=False)
    assert [(tracked.fate, tracked.is_proved_fixed) for tracked in ledger.all()] == [("fixed", False)]


def test_a_fault_that_outlasts_its_script_is_a_new_finding():
    ledger = ledger_with(finding(**PROVED))
    record_rerun(ledger, passed=True)
    record_review(ledger, finding())
    assert fates(ledger) == {"F1": "fixed", "F2": "open"}


def test_the_author_cannot_rebut_a_proved_finding_away_though_it_is_minor():
    ledger = ledger_with(finding(severity="low", **PROVED))
    record_answers(ledger, F1="rebutted")
    assert [tracked.id for tracked in ledger.awaiting_ruling()] == ["F1"]


@pytest.mark.parametrize(("first_proof", "fate"), [(None, "open"), (Proof("regression"), "withdrawn")])
def test_a_withdrawn_finding_comes_back_only_with_a_proof_that_it_lacked(first_proof, fate):
    ledger = ledger_with(finding(repro="./try", proof=first_proof))
    record_review(ledger, F1="withdraw")
    record_review(ledger, finding(repro="./try", proof=Proof("regression")))
    assert [found.fate for found in ledger.all()] == [fate]
