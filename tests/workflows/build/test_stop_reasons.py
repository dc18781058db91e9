"""The ways in which a build ends, the round that it offers, and whether that may be approved."""

from typing import get_args

import pytest

from copair.workflows.build import stop_reasons
from copair.workflows.build.model import StopReason
from tests.pair import GUARDED
from tests.workflows.build.helpers import check, finding, ledger_with, record_answers, record_review, round_

FAILING = [check(passed=False)]
TOLERATED = [check(passed=False, tolerated=True)]


def after_review(ledger, blocked_before=(), files_changed=True, anything_unread=False):
    return stop_reasons.after_review(
        ledger, blocked_before=set(blocked_before), files_changed=files_changed, anything_unread=anything_unread
    )


@pytest.mark.parametrize(
    ("findings", "anything_unread", "expected"),
    [
        pytest.param([], False, "converged", id="no findings"),
        pytest.param([finding(severity="low")], False, "converged", id="minor"),
        pytest.param([finding(preexisting=True)], False, "converged", id="pre-existing"),
        pytest.param([finding(severity="low", status="unverified")], False, "converged", id="minor and unverified"),
        pytest.param([finding(status="unverified")], False, "inconclusive", id="serious and unverified"),
        pytest.param([], True, "inconclusive", id="something unread"),
        pytest.param([finding()], False, None, id="blocking"),
        pytest.param([finding()], True, None, id="blocking, and something unread"),
    ],
)
def test_a_review_converges_only_if_all_was_read_and_nothing_serious_is_open(findings, anything_unread, expected):
    assert after_review(ledger_with(*findings), anything_unread=anything_unread) == expected


@pytest.mark.parametrize(
    ("times_insisted", "blocked_before", "files_changed", "expected"),
    [
        (1, ["F1"], True, None),
        (2, ["F1"], True, "stalemate"),
        (1, ["F1"], False, "stalemate"),
        (2, ["F1", "F2"], True, None),
        (2, [], False, None),
    ],
)
def test_a_stalemate_needs_the_same_blocking_findings(times_insisted, blocked_before, files_changed, expected):
    ledger = ledger_with(finding())
    for _ in range(times_insisted):
        record_review(ledger, F1="insist")
    assert after_review(ledger, blocked_before, files_changed) == expected


def test_an_edit_to_the_quoted_code_restarts_the_count_towards_a_stalemate():
    ledger = ledger_with(finding())
    record_review(ledger, F1="insist")
    record_review(ledger, code=GUARDED, F1="insist")
    record_review(ledger, F1="insist")
    assert after_review(ledger, ["F1"]) is None


@pytest.mark.parametrize(
    ("answers", "expected"),
    [({}, "stalemate"), ({"F1": "fixed"}, "stalemate"), ({"F1": "deferred"}, "stalemate"), ({"F1": "rebutted"}, None)],
)
def test_after_a_round_with_no_edit_only_a_rebuttal_gets_another_review(answers, expected):
    ledger = ledger_with(finding())
    record_answers(ledger, **answers)
    assert stop_reasons.after_idle_round(round_(), ledger, seen_before=True) == expected


@pytest.mark.parametrize(
    ("latest", "seen_before", "expected"),
    [
        (round_(), True, None),
        (round_(checks=FAILING), True, "checks_failing"),
        (round_(checks=TOLERATED), True, None),
        (round_(checks=FAILING, out_of_scope=["x"]), True, "out_of_scope"),
        (round_(unfinished=["half"]), True, "unfinished"),
        (round_(unfinished=["half"]), False, None),
    ],
)
def test_a_round_with_no_edit_stops_at_what_was_already_wrong(latest, seen_before, expected):
    assert stop_reasons.after_idle_round(latest, ledger_with(), seen_before=seen_before) == expected


@pytest.mark.parametrize(
    ("latest", "findings", "expected"),
    [
        (round_(), [finding()], "capped"),
        (round_(checks=FAILING), [finding()], "checks_failing"),
        (round_(out_of_scope=["x"]), [], "out_of_scope"),
        (round_(unfinished=["half"]), [], "unfinished"),
        (round_(unfinished=["half"]), [finding()], "capped"),
    ],
)
def test_running_out_of_rounds_names_what_is_still_wrong(latest, findings, expected):
    assert stop_reasons.when_out_of_rounds(latest, ledger_with(*findings)) == expected


@pytest.mark.parametrize(
    ("rounds", "expected"),
    [
        pytest.param([round_("a")], False, id="a first round"),
        pytest.param([round_("a", reviewed=True), round_("b")], False, id="new files"),
        pytest.param([round_("a", reviewed=True), round_("base")], True, id="back to the base"),
        pytest.param([round_("a"), round_("b", reviewed=True), round_("a")], True, id="back to an earlier round"),
        pytest.param([round_("a", reviewed=True), round_("b"), round_("a")], False, id="undoing what was sent back"),
    ],
)
def test_flapping_is_undoing_a_reviewed_round(rounds, expected):
    assert stop_reasons.is_flapping(rounds, "base") == expected


@pytest.mark.parametrize(
    ("first", "second", "outcome", "offered"),
    [
        pytest.param({}, {}, "capped", "second", id="the latest"),
        pytest.param({"checks": [check()]}, {"checks": FAILING}, "checks_failing", "first", id="it broke a check"),
        pytest.param({"checks": FAILING}, {"checks": FAILING}, "checks_failing", "second", id="both fail"),
        pytest.param({}, {"out_of_scope": ["x"]}, "out_of_scope", "first", id="it left the scope"),
        pytest.param({"out_of_scope": ["x"]}, {"out_of_scope": ["x"]}, "out_of_scope", "second", id="both left it"),
        pytest.param({}, {}, "flapping", "first", id="it undid the work"),
        pytest.param({}, {}, "no_change", "first", id="it wiped the work out"),
        pytest.param({"checks": [check()]}, {"checks": TOLERATED}, "converged", "second", id="it converged"),
    ],
)
def test_the_offer_is_the_latest_round_that_made_nothing_worse(first, second, outcome, offered):
    rounds = [round_("first", **first), round_("second", **second)]
    assert stop_reasons.round_to_offer(rounds, outcome).tree == offered


def test_a_single_round_is_offered_even_if_it_changed_nothing():
    assert stop_reasons.round_to_offer([round_("only")], "no_change").tree == "only"


def test_only_converged_work_may_be_approved_without_as_is():
    assert [reason for reason in get_args(StopReason) if not stop_reasons.objection(reason)] == ["converged"]
