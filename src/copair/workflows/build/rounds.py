"""The loop of a build. Each round implements, compares the diff with the scope, runs the checks, and reviews."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords
from copair.base.text import listed
from copair.git.change import changed_paths
from copair.git.update import merge
from copair.jobs.folder import GateAnswer
from copair.jobs.inbox import Inbox
from copair.workflows.build import stop_reasons
from copair.workflows.build.briefing import findings_to_answer
from copair.workflows.build.checkpoints import Checkpoints
from copair.workflows.build.critic import Critic
from copair.workflows.build.implementer import Implementer
from copair.workflows.build.ledger import Ledger
from copair.workflows.build.model import Request, Result, Round, StopReason
from copair.workflows.build.planner import Planner
from copair.workflows.build.replies import ImplementerReply
from copair.workflows.build.reruns import Reruns
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.build.suite import wording
from copair.workflows.build.suite.runs import SuiteRuns
from copair.workflows.build.working_copy import WorkingCopy
from copair.workspace import checks, install, keys
from copair.workspace.checks import CheckResult, check_tree, checked_tree, describe_failures
from copair.workspace.workspaces import Workspaces


class Rounds:
    def __init__(self, workspaces: Workspaces, request: Request, planner: Planner) -> None:
        self.job = workspaces.job
        self.store = workspaces.store
        self.workspaces = workspaces
        self.request = request
        self.planner = planner

        base = planner.tree_with_plan() if request.save_plan else request.start.tree
        self.files = WorkingCopy(workspaces, start=request.start.tree, base=base, scope=planner.scope)
        self.implementer = Implementer(self.files.writer, request, planner)
        self.suite = SuiteRuns(workspaces)
        self.reruns = Reruns(workspaces, request)
        self.ledger = Ledger("F", request.fail_on, request.second_witness)
        self.ledger.start_with(request.findings)
        self.critic = Critic(
            job=self.job,
            request=request,
            reviewer=request.roles.code_review,
            options=planner.code_review_options(),
            base=request.fix_base or base,
            ledger=self.ledger,
            reruns=self.reruns,
        )

        self.rounds: list[Round] = []
        self.outcome: StopReason | None = None
        self.news: list[str | Material] = []
        """What the implementer has yet to be told."""
        self._inbox = Inbox(self.job, request.takes_replies)
        self._rounds_left = 0
        self._checkpoints = Checkpoints(self.critic, self.reruns)
        self._converged: Round | None = None
        """The round that had converged when the work went on, only for findings that do not block."""
        self._installed_for = base
        """The tree whose dependencies are installed, or were last asked about."""
        self._first_to_offer = 0
        """The index of the earliest round to go back to. Those before it lack the user's edits, or a new base."""
        self.files.reset("plan/file", base)

    @property
    def base(self) -> str:
        return self.files.base

    @property
    def tree(self) -> str:
        return self.files.tree

    @property
    def offered(self) -> Round | None:
        """The latest round that ended with the files as they are now."""
        if self._converged and self._converged.tree == self.tree and not self.rounds[-1].reviewed:
            return self._converged
        return _latest_with_tree(self.rounds, self.tree)

    @property
    def keys(self) -> list[str]:
        """The files to which the work adds something that looks like a key."""
        return self.files.files_with_new_keys(self.request.start.tree)

    def run(self, max_rounds: int) -> None:
        """Run rounds until there is an outcome. A reply that came after the last turn gets a new allowance."""
        self._run_to_outcome(max_rounds)
        while reply := self._inbox.take(f"round-{len(self.rounds)}/late-replies"):
            self.tell(reply)
            self._run_to_outcome(self.request.settings.rounds)

    def tell(self, reply: str) -> None:
        """Pass the user's reply on to the implementer and the reviewer."""
        self.news.append(self._note_reply(reply))

    def rerun_scripts(self, step: str, tree: str) -> None:
        """Run the findings' scripts on `tree`, and close or reopen the findings accordingly."""
        self.ledger.record_reruns(len(self.rounds), self.reruns.run_all(step, tree, self.ledger.all()))

    def record_users_edits(self, step: str) -> bool:
        """Keep what the user edited in the workspace while the job waited, and return whether there was anything."""
        edited = self.files.record_users_edits(step)
        if not edited:
            return False
        self.news.append(Material("edited", "\n".join(edited), "The user has edited these. Keep what they did:"))
        self._first_to_offer = len(self.rounds)
        self._converged = None
        return True

    def review_edits(self, unfinished: Sequence[str] = ()) -> None:
        """Check and review edits that the implementer did not make, as a round of their own."""
        edits = Round(len(self.rounds) + 1, self.tree, summary="", edited_at_gate=True, unfinished=list(unfinished))
        self.rounds.append(edits)
        stop_reason = self._check_and_review(f"round-{edits.number}")
        self.outcome = stop_reason or stop_reasons.when_out_of_rounds(self.rounds[-1], self.ledger)

    def review_rewrite(self, step: str, tree: str) -> None:
        """Check and review what a git hook or a check has made of the approved work."""
        unfinished = self.offered.unfinished if self.offered else []
        self.files.write_rewrite(step, tree)
        self._first_to_offer = len(self.rounds)
        self._record_rewrite(tree)
        self.review_edits(unfinished)

    def rebase(self, step: str, start: str, tree: str) -> None:
        """Continue from `tree`, which holds the work on top of a new `start`. All of it is reviewed again there."""
        self.files.base = merge(self.store, self.request.start.tree, start, self.base).tree
        self.request = replace(self.request, start=replace(self.request.start, tree=start))
        self.files.writer.base = start
        self.critic.base = self.base
        self.critic.last_reviewed = None
        self._first_to_offer = len(self.rounds)
        self.files.reset(step, tree)

    def result(self, *notices: str, next_step: str | None = None) -> Result:
        """Publish and return the result so far."""
        start, offered = self.request.start.tree, self.offered
        unlisted = self.files.unlisted
        return publish(
            self.job,
            self.request,
            stage="build",
            notices=[*notices, *self._notices()],
            next_step=next_step,
            outcome=self.outcome,
            plan=self.planner.plan,
            plan_findings=self.planner.ledger.all(),
            scope=self.files.scope,
            rounds=self.rounds,
            offered_round=offered.number if offered else None,
            findings=self.ledger.all(),
            checks=offered.checks if offered else [],
            old_tests=offered.old_tests if offered else None,
            new_tests=offered.new_tests if offered else None,
            coverage=self.critic.coverage,
            base=start,
            tree=self.tree,
            changed=changed_paths(self.store, start, self.tree),
            keys=self.keys,
            unlisted=unlisted,
            set_aside=self.job.folder.set_aside if unlisted else None,
            diff=self.files.diff_from(start),
            worktree=self.workspaces.writer_folder,
        )

    def _notices(self) -> list[str]:
        notices = [*keys.warnings(self.keys), *self.files.notices()]
        if self.planner.ledger.blocking():
            notices.append("The plan was built with findings still open against it, which both agents were told of.")
        if self.outcome == "converged" and (unseen := [finding.id for finding in self.ledger.awaiting_author()]):
            notices.append(f"No round was left in which to put {listed(unseen)} to the implementer.")
        notices += self.workspaces.state.notices
        notices += [f"Round {round_.number} rewrote over half of the work." for round_ in self.rounds if round_.rewrite]
        return [*notices, *self.critic.notices, *self.critic.unread]

    def _run_to_outcome(self, max_rounds: int) -> None:
        """Run rounds until there is an outcome, and leave the best of them in the workspace."""
        self._rounds_left = max_rounds
        self.outcome = None
        self._converged = None
        while not self.outcome:
            self._rounds_left -= 1
            self.result(next_step=f"round-{len(self.rounds) + 1}")
            self.outcome = self._run_round()
            if self.outcome == "converged" and self._rounds_left > 0 and self.ledger.awaiting_author():
                self._converged, self.outcome = self.rounds[-1], None
                self.news.append("Nothing blocks. Fix the findings that are worth it, and rebut or defer the others.")
            if not self.outcome and self._rounds_left <= 0:
                self.outcome = stop_reasons.when_out_of_rounds(self.rounds[-1], self.ledger)
        self._go_back_to_best_round(self.outcome)

    def _run_round(self) -> StopReason | None:
        number = len(self.rounds) + 1
        step = f"round-{number}"
        tree_before = self.tree
        reply = self._implement(step)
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
        return self._check_and_review(step)

    def _implement(self, step: str) -> ImplementerReply:
        """Have the implementer work. If it asks for a wider scope, ask the user, and have it go on."""
        news = [*self.news, *findings_to_answer(self.ledger.show_to_author(), self.request.fail_on)]
        with self.files.writer.writing(self.request.start.tree):
            reply = self.implementer.work(step, news, self.files.scope, self._take_replies)
        self.files.record_implementers_edits(step)
        why_ignored = "Git ignores these, or they are secret. They are no part of the change, and the checks lack them:"
        self.news = [Material("ignored", "\n".join(self.files.ignored_files), why_ignored)]
        if not reply.wider_scope:
            return reply
        self._ask_for_wider_scope(f"{step}/scope-gate", reply)
        later = self._implement(f"{step}/on")
        return replace(later, answers=reply.answers + later.answers)

    def _take_replies(self, step: str) -> UserWords:
        return self._note_reply(self._inbox.take(step))

    def _note_reply(self, reply: str) -> UserWords:
        """Keep the user's reply, if there is one, for the reviewer. Return it for the implementer's prompt."""
        if reply:
            self.critic.user_replies.append(reply)
            self._converged = None
        return UserWords("reply", reply, "The user replies. This overrules the plan and the reviewer:")

    def _lack_of_progress(self, tree_before: str) -> StopReason | None:
        """Return why to stop if the latest round changed nothing, or only went back to earlier files."""
        if self.tree != tree_before:
            if stop_reasons.is_flapping(self.rounds, self.base):
                return "flapping"
            return None
        earlier = _latest_with_tree(self.rounds[:-1], self.tree)
        if earlier:
            self._update_round(
                out_of_scope=self.files.changed_outside_scope(),
                checks=earlier.checks,
                reviewed=earlier.reviewed,
                old_tests=earlier.old_tests,
                new_tests=earlier.new_tests,
                unfinished=self.rounds[-1].unfinished or earlier.unfinished,  # Words alone finish nothing.
            )
        if self._converged and earlier is self._converged and not self.rounds[-1].unfinished:
            return "converged"
        return stop_reasons.after_idle_round(self.rounds[-1], self.ledger, seen_before=earlier is not None)

    def _check_and_review(self, step: str) -> StopReason | None:
        """Review the latest round, unless it leaves the scope or fails a check. That goes back without a review."""
        if outside := self.files.changed_outside_scope():
            self._update_round(out_of_scope=outside)
            introduction = "These are outside the scope. Undo that, or ask for a wider one:"
            self.news.append(Material("paths", "\n".join(outside), introduction))
            return None
        if not self._offer_to_install(step):
            self._rounds_left += 1  # A round that the user sends back does not count.
            return None
        results = check_tree(self.workspaces, f"{step}/checks", self.tree, base=self.request.start.tree)
        rewritten = checked_tree(results, self.tree)
        if rewritten != self.tree:
            self.files.write_rewrite(f"{step}/rewritten", rewritten)
            self._record_rewrite(rewritten)
        self._update_round(tree=self.tree, checks=results)
        self.suite.remember(self.tree, results)
        self.rerun_scripts(step, self.tree)
        if describe_failures(results):
            self.news.append(failed_checks(results, "These checks fail on your work:"))
            return None
        if self.request.tests_the_tests:
            old_tests, new_tests = self.suite.run(step, self.base, self.tree)
            self._update_round(old_tests=old_tests, new_tests=new_tests)
        return self._review(step)

    def _review(self, step: str) -> StopReason | None:
        latest = self.rounds[-1]
        self.critic.brief_on(latest)
        stop_reason = self.critic.review(f"{step}/review", latest.number, self.tree)
        self._update_round(reviewed=True, old_tests=self.critic.old_tests)
        self._checkpoints.save(latest)
        if latest.unfinished:
            self.news.append(Material("unfinished", "\n".join(latest.unfinished), "You left this undone. Finish it:"))
        if self.critic.old_tests and self.critic.old_tests.blocks:
            self.news.append(wording.for_implementer(self.critic.old_tests))
        if stop_reason == "converged":
            return stop_reasons.when_no_finding_blocks(self.rounds)
        return stop_reason

    def _go_back_to_best_round(self, outcome: StopReason) -> None:
        step = f"round-{len(self.rounds)}/back"
        best = stop_reasons.round_to_offer(self.rounds[self._first_to_offer :], outcome)
        converged = self._converged
        if outcome != "converged" and converged and self._can_fall_back(step, converged):
            best, self.outcome = converged, "converged"
        elif best.tree == self.tree:
            return
        if self.outcome == "no_change":  # There was work, and the last round wiped it out.
            self.outcome = "flapping"
        self.files.reset(step, best.tree)
        self.news.append(
            f"Your later work was set aside, and the files are back as they were after round {best.number}."
        )
        self._checkpoints.restore(best)
        if self.outcome == "converged":
            self._checkpoints.close_later_findings(best, len(self.rounds))
        self.rerun_scripts(step, best.tree)

    def _can_fall_back(self, step: str, converged: Round) -> bool:
        """Return whether the rounds since one that had converged have shown nothing against it."""
        if self.tree == converged.tree and self.outcome == "unfinished":
            return False
        return self._checkpoints.still_stands(step, converged)

    def _ask_for_wider_scope(self, step: str, reply: ImplementerReply) -> None:
        paths = listed(reply.wider_scope, len(reply.wider_scope))
        question = f"The implementer asks to change {paths} too. It says: {reply.summary}\nWiden the scope?"
        answer = self._ask_user(step, question)
        if answer.action == "approve":
            self.files.scope += reply.wider_scope
            self.news.append("The user has widened the scope as you asked. Go on.")
        else:
            self.news.append("The user did not widen the scope.")
            self.tell(answer.text)

    def _offer_to_install(self, step: str) -> bool:
        """Offer to install what a changed manifest asks for. Return False if the user sends the work back instead."""
        offer = install.offer_for(self.workspaces, self._installed_for, self.tree)
        if not offer:
            return True
        problem = ""
        attempt_step = f"{step}/setup"
        for next_attempt in count(2):
            answer = self._ask_user(f"{attempt_step}-gate", problem + offer.question)
            self._update_round(tree=self.tree)
            self._installed_for = self.tree
            # Any edits at this gate are part of the latest round, so that round can still be offered.
            self._first_to_offer = min(self._first_to_offer, len(self.rounds) - 1)
            if answer.action != "approve":
                break
            installed = install.install(self.files.writer, attempt_step, offer.command, self.tree)
            if not installed.problem:
                if installed.tree != self.tree:
                    self._record_rewrite(installed.tree)
                self._installed_for = self.tree
                return True
            problem = f"{installed.problem}\n"
            attempt_step = f"{step}/setup-{next_attempt}"
        self.news += ["The dependencies were not installed.", Material("install", problem, "The attempt failed:")]
        self.tell(answer.text)
        return False

    def _ask_user(self, step: str, question: str) -> GateAnswer:
        answer = self.job.gate(step, question, tree=self.tree, so_far=outcome_of(self.result(next_step=step)))
        self.record_users_edits(f"{step}/edits")
        self.files.set_aside_users_files(step)
        return answer

    def _record_rewrite(self, tree: str) -> None:
        paths = self.files.record_rewrite(tree)
        self.news.append(Material("rewritten", "\n".join(paths), "The project's own tools have rewritten these:"))

    def _update_round(self, **changes: object) -> None:
        self.rounds[-1] = replace(self.rounds[-1], **changes)


def failed_checks(results: list[CheckResult], introduction: str) -> Material:
    """Return the output of the checks that block, for the implementer's prompt."""
    return Material("checks", checks.described([result for result in results if result.blocks]), introduction)


def _latest_with_tree(rounds: list[Round], tree: str) -> Round | None:
    return next((round_ for round_ in reversed(rounds) if round_.tree == tree), None)
