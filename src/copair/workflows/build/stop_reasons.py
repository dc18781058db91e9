"""When a loop of writing and reviewing is over, and which round it offers."""

from copair.workflows.build.critic import Critic
from copair.workflows.build.ledger import times_insisted
from copair.workflows.build.model import Round, StopReason

INSISTENCES_BEFORE_STALEMATE = 2


def after_review(critic: Critic, blocked_before: set[str], changed: set[str]) -> StopReason | None:
    """None if another round could help. `changed` is the files that differ from the review before."""
    blocking = critic.ledger.blocking()
    if not blocking:
        return "inconclusive" if critic.unread or critic.ledger.doubtful() else "converged"
    if {finding.id for finding in blocking} != blocked_before:
        return None
    worn_out = all(times_insisted(finding) >= INSISTENCES_BEFORE_STALEMATE for finding in blocking)
    return "stalemate" if worn_out or not changed else None


def best_round(rounds: list[Round]) -> Round:
    """The latest that stayed in scope and broke no check which an earlier one had passed."""
    best = None
    for candidate in rounds:
        if not candidate.out_of_scope and (best is None or _passed(candidate) >= _passed(best)):
            best = candidate
    return best or rounds[-1]


def objection(outcome: StopReason) -> str | None:
    return None if outcome == "converged" else f"It did not converge: {MEANINGS[outcome]}."


MEANINGS: dict[StopReason, str] = {
    "converged": "nothing blocks",
    "capped": "the rounds ran out with findings still open",
    "stalemate": "the author and the reviewer did not move",
    "flapping": "a round undid the one before",
    "checks_failing": "the last round's checks fail",
    "out_of_scope": "files outside the scope were changed",
    "no_change": "no file was changed",
    "inconclusive": "part was not reviewed, or a serious finding could not be verified",
    "unfinished": "the implementer says that part of the task is not done",
    "unmergeable": "each time it was ready, other work had come in its way",
    "advice": "the request needs no plan",
}


def _passed(round_: Round) -> set[str]:
    return {check.command for check in round_.checks if check.passed}
