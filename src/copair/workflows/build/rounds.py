"""The loop of a build. In each round the implementer takes a turn, and the work is checked and reviewed."""

from collections.abc import Sequence
from typing import Protocol

from msgspec.structs import replace

from copair.git.update import merge
from copair.workflows.build import stop_reasons
from copair.workflows.build.assessment import check_and_review
from copair.workflows.build.best_round import go_back_to_best_round
from copair.workflows.build.implementer import AgentImplementer
from copair.workflows.build.manual.implementer import ManualImplementer
from copair.workflows.build.model import Request, Round, StopReason
from copair.workflows.build.planner import Planner
from copair.workflows.build.replies import ImplementerReply
from copair.workflows.build.state import BuildState, latest_with_tree
from copair.workspace.workspaces import Workspaces


class Implementer(Protocol):
    def take_turn(self, step: str) -> ImplementerReply:
        """Give the writer the build's news and findings, and record its edits. Return what it says of them."""


class Rounds(BuildState):
    def __init__(self, workspaces: Workspaces, request: Request, planner: Planner) -> None:
        super().__init__(workspaces, request, planner)
        self._inbox = planner.inbox
        self._implementer: Implementer
        if request.roles.implementer:
            self._implementer = AgentImplementer(self, request.roles.implementer, self._inbox)
        else:
            self._implementer = ManualImplementer(self)
        self._may_go_back = not request.roles.is_manual  # Files that a person has open are never put back.
        self.files.reset("plan/file", self.base)

    def run(self, max_rounds: int) -> None:
        """Run rounds until there is an outcome. A reply that came after the last turn gets a new allowance."""
        self._run_to_outcome(max_rounds)
        while reply := self._inbox.take(f"round-{len(self.rounds)}/late-replies"):
            self.tell(reply)
            self._run_to_outcome(self.request.settings.rounds)

    def review_edits(self, unfinished: Sequence[str] = ()) -> None:
        """Check and review edits that the implementer did not make, as a round of their own."""
        edits = Round(len(self.rounds) + 1, self.tree, summary="", edited_at_gate=True, unfinished=list(unfinished))
        self.rounds.append(edits)
        self.sent_back = False
        stop_reason = check_and_review(self, f"round-{edits.number}")
        if self.sent_back and self.request.follows_declined_install:
            self.run(self.request.settings.rounds)
            return
        self.outcome = stop_reason or stop_reasons.when_out_of_rounds(self.rounds[-1], self.ledger)

    def review_rewrite(self, step: str, tree: str) -> None:
        """Check and review what a git hook or a check has made of the approved work."""
        unfinished = self.offered.unfinished if self.offered else []
        self.files.write_rewrite(step, tree)
        self.first_to_offer = len(self.rounds)
        self.record_rewrite(tree)
        self.review_edits(unfinished)

    def rebase(self, step: str, start: str, tree: str) -> None:
        """Continue from `tree`, which holds the work on top of a new `start`. All of it is reviewed again there."""
        self.files.base = merge(self.store, self.request.start.tree, start, self.base).tree
        self.request = replace(self.request, start=replace(self.request.start, tree=start))
        self.files.writer.base = start
        self.critic.base = self.base
        self.critic.last_reviewed = None
        self.first_to_offer = len(self.rounds)
        self.files.reset(step, tree)

    def _run_to_outcome(self, max_rounds: int) -> None:
        """Run rounds until there is an outcome, and leave the best of them in the workspace."""
        self.rounds_left = max_rounds
        self.outcome = None
        self.converged = None
        while not self.outcome:
            self.rounds_left -= 1
            self.result(next_step=f"round-{len(self.rounds) + 1}")
            self.outcome = self._run_round()
            if self.outcome == "converged" and self.rounds_left > 0 and self.ledger.awaiting_author():
                self.converged, self.outcome = self.rounds[-1], None
                self.news.append("Nothing blocks. Fix the findings that are worth it, and rebut or defer the others.")
            if not self.outcome and self.rounds_left <= 0:
                self.outcome = stop_reasons.when_out_of_rounds(self.rounds[-1], self.ledger)
        if self._may_go_back:
            go_back_to_best_round(self, self.outcome)

    def _run_round(self) -> StopReason | None:
        number = len(self.rounds) + 1
        step = f"round-{number}"
        tree_before = self.tree
        reply = self._implementer.take_turn(step)
        self.ledger.record_answers(number, reply.answers)
        rewrite = self.files.replaced_most_of(tree_before)
        if rewrite:
            message = "rewrote over half of the work"
            self.job.once(f"{step}/rewrite", lambda: self.job.report(step, message, milestone=True))
        self.rounds.append(Round(number, self.tree, reply.summary, rewrite=rewrite, unfinished=reply.unfinished or []))

        # A new reply from the user is always worth another review.
        if not self.critic.user_replies and (stop_reason := self._lack_of_progress(tree_before)):
            return stop_reason
        if self.tree == self.base and not self.request.fix_base:
            return "no_change"
        return check_and_review(self, step)

    def _lack_of_progress(self, tree_before: str) -> StopReason | None:
        """Return why to stop if the latest round changed nothing, or only went back to earlier files."""
        if self.tree != tree_before:
            if self._may_go_back and stop_reasons.is_flapping(self.rounds, self.base):
                return "flapping"
            return None
        earlier = latest_with_tree(self.rounds[:-1], self.tree)
        if earlier:
            self.update_round(
                out_of_scope=self.files.changed_outside_scope(),
                checks=earlier.checks,
                reviewed=earlier.reviewed,
                old_tests=earlier.old_tests,
                new_tests=earlier.new_tests,
                unfinished=self.rounds[-1].unfinished or earlier.unfinished,  # Words alone finish nothing.
            )
        if self.converged and earlier is self.converged and not self.rounds[-1].unfinished:
            return "converged"
        return stop_reasons.after_idle_round(self.rounds[-1], self.ledger, seen_before=earlier is not None)
