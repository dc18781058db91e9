"""Decides when the rounds stop, which round is offered, and whether the user may approve it without --as-is.

A function that returns `StopReason | None` returns None where the work should go on.
"""

from itertools import takewhile

from copair.workflows.build.ledger import Ledger
from copair.workflows.build.model import Round, StopReason, TrackedFinding

INSISTENCES_BEFORE_STALEMATE = 2

MEANINGS: dict[StopReason, str] = {
    "converged": "nothing blocks",
    "capped": "the rounds ran out with findings still open",
    "stalemate": "the author and the reviewer still disagree",
    "flapping": "a round undid the one before",
    "checks_failing": "the last round's checks fail",
    "old_tests_failing": "the old tests fail, and the reviewer has not ruled that the task called for that",
    "out_of_scope": "files outside the scope were changed",
    "no_change": "no file was changed",
    "inconclusive": "part was not reviewed, or a serious finding could not be verified",
    "unfinished": "the implementer says that part of the task is not done",
    "unmergeable": "each time it was ready, it could not be merged with newer work",
    "advice": "the request needs no plan",
}


def after_review(
    ledger: Ledger, *, blocked_before: set[str], files_changed: bool, anything_unread: bool
) -> StopReason | None:
    """Return why to stop after a review. `blocked_before` and `files_changed` compare it with the one before."""
    blocking = ledger.blocking()
    if not blocking:
        if anything_unread or ledger.serious_but_unverified():
            return "inconclusive"
        return "converged"
    if ledger.blocking_ids() != blocked_before:
        return None
    insisted_on_all = all(_times_insisted(finding) >= INSISTENCES_BEFORE_STALEMATE for finding in blocking)
    if insisted_on_all or not files_changed:
        return "stalemate"
    return None


def when_no_finding_blocks(rounds: list[Round]) -> StopReason | None:
    """Return why to stop after a review that leaves no blocking finding. The latest round may have other faults."""
    *earlier, latest = rounds
    if latest.breaks_old_tests:
        if earlier and earlier[-1].tree == latest.tree and earlier[-1].breaks_old_tests:
            return "old_tests_failing"  # The implementer was told, and has had its say.
        return None
    if latest.unfinished:
        return None
    return "converged"


def after_idle_round(latest: Round, ledger: Ledger, *, seen_before: bool) -> StopReason | None:
    """Return why to stop after a round that changed no file. Only a rebuttal is worth another review.

    `seen_before` is whether an earlier round ended with the same files.
    """
    if latest.fault:
        return latest.fault
    if blocking := ledger.blocking():
        if any(finding.pending_answer == "rebutted" for finding in blocking):
            return None
        return "stalemate"
    if seen_before and latest.unfinished:
        return "unfinished"
    return None


def is_flapping(rounds: list[Round], base: str) -> bool:
    """Return whether the latest round, which changed files, undid a reviewed one.

    To undo a round that was sent back without a review is to do as asked.
    """
    *earlier, latest = rounds
    if not earlier or not earlier[-1].reviewed:
        return False
    return latest.tree == base or any(round_.tree == latest.tree for round_ in earlier)


def when_out_of_rounds(latest: Round, ledger: Ledger) -> StopReason:
    if latest.fault:
        return latest.fault
    if latest.unfinished and not ledger.blocking():
        return "unfinished"
    if latest.breaks_old_tests and not ledger.blocking():
        return "old_tests_failing"
    return "capped"


def round_to_offer(rounds: list[Round], outcome: StopReason) -> Round:
    """Return the latest round that stayed in scope and broke no check which an earlier one had passed."""
    if outcome == "converged":  # Even if an earlier round passed a check whose failure is tolerated.
        return rounds[-1]
    candidates = rounds
    if outcome in ("flapping", "no_change") and len(rounds) > 1:
        candidates = rounds[:-1]  # The last round only undid work.
    in_scope = [round_ for round_ in candidates if not round_.out_of_scope]
    if not in_scope:
        return rounds[-1]
    best = in_scope[0]
    for round_ in in_scope[1:]:
        if _passed_checks(round_) >= _passed_checks(best):
            best = round_
    return best


def objection(outcome: StopReason) -> str | None:
    """Return why an approval needs --as-is, or None if it does not."""
    if outcome == "converged":
        return None
    return f"The work did not converge: {MEANINGS[outcome]}."


def _times_insisted(finding: TrackedFinding) -> int:
    """Count the latest reviews in a row that upheld a finding with its quoted code unchanged."""
    actions = [exchange.action for exchange in reversed(finding.history) if exchange.role != "author"]
    return len(list(takewhile(lambda action: action == "insist", actions)))


def _passed_checks(round_: Round) -> set[str]:
    return {check.command for check in round_.checks if check.passed}
