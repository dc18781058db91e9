"""The rounds of a build: implement, compare the diff with the scope, run the checks, review."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords
from copair.base import records
from copair.base.secrets import mask
from copair.base.text import listed
from copair.git import patterns
from copair.git.change import changed_paths, line_counts, patch
from copair.git.update import merge
from copair.jobs.folder import GateAnswer, WorkSoFar
from copair.workflows.build import plans, stop_reasons
from copair.workflows.build.critic import Critic
from copair.workflows.build.implementer import Implementer
from copair.workflows.build.ledger import Ledger, described
from copair.workflows.build.model import Request, Result, Round, StopReason, Tracked
from copair.workflows.build.planning import Planning
from copair.workflows.build.replies import Report
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.review.prepare import Options
from copair.workspace import checks, install
from copair.workspace.checks import CheckResult, check_tree, checked_tree, failures
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import WorkspaceWriter

MAX_DIFF_CHARACTERS = 200_000
# Below this, any fix is half of the work.
LINES_WORTH_CALLING_A_REWRITE = 6
LINES_OF_A_PASSED_CHECK = 8


class Rounds:
    def __init__(self, workspaces: Workspaces, request: Request, planning: Planning) -> None:
        self.job, self.workspaces, self.request, self.planning = workspaces.job, workspaces, request, planning
        self.store = workspaces.store
        self.writer = WorkspaceWriter(workspaces, request.start.tree)
        self.base = planning.tree_with_plan() if request.save_plan else request.start.tree
        """What the implementer starts from."""
        self.scope = list(planning.plan.scope if planning.plan and not request.scope else request.scope)
        plan = plans.as_markdown(planning.plan) if planning.plan else ""
        options = Options(
            purpose="\n\n".join([request.task, *planning.users_words]),
            background=[
                Material("plan", plan, "The plan that the author was to follow:"),
                Material("objections", planning.unsettled()),
            ],
        )
        self.ledger = Ledger("F", request.fail_on)
        self.critic = Critic(
            self.job, request, request.roles.code_review, options, request.fix_base or self.base, self.ledger
        )
        self.implementer = Implementer(self.writer, request, planning)
        self.rounds: list[Round] = []
        self.outcome: StopReason | None = None
        self.tree = self.base
        """What the workspace holds."""
        self.news: list[str | Material] = []
        """What the implementer has yet to be told."""
        self._findings_after: dict[int, list[Tracked]] = {}
        self._set_up_for = self.base
        self._rounds_left = 0
        self._first_to_offer = 0
        self._cannot_land: list[str] = []
        self._rewritten: list[str] = []
        self._reset("plan/file", self.base)

    def run(self, rounds: int) -> None:
        """Until there is an outcome. The workspace then holds the best round."""
        self._rounds_left, self.outcome = rounds, None
        while not self.outcome:
            self._rounds_left -= 1
            self.result()
            self.outcome = self._round(f"round-{len(self.rounds) + 1}")
            if not self.outcome and self._rounds_left <= 0:
                self.outcome = self._why_not_converged()
        self._offer_best()

    def take_in_edits(self, step: str) -> bool:
        """What changed in the workspace while the job waited is the user's. It is in scope, and is never set aside."""
        tree = self.job.step(step, str, lambda _: self.writer.snapshot())
        if not (edited := changed_paths(self.store, self.tree, tree)):
            return False
        self.scope += self._outside_scope(edited)
        self.news.append(Material("edited", "\n".join(edited), "The user has edited these. Keep what they did:"))
        self.tree, self._first_to_offer = tree, len(self.rounds)
        return True

    def review_edits(self, unfinished: Sequence[str] = ()) -> None:
        self.rounds.append(Round(len(self.rounds) + 1, self.tree, "", edited_at_gate=True, unfinished=[*unfinished]))
        self.outcome = self._judge(f"round-{len(self.rounds)}") or self._why_not_converged()

    def review_rewrite(self, step: str, tree: str) -> None:
        """Take in what a hook or a check has made of the approved work, and check and review that."""
        self.job.once(step, lambda: self.writer.apply(self.tree, tree), tree)
        unfinished = self.offered.unfinished if self.offered else []
        self._first_to_offer = len(self.rounds)
        self._take_rewrite(tree)
        self.review_edits(unfinished)

    def rebase(self, step: str, start: str, tree: str) -> None:
        """Go on from `tree`, which holds the work on top of a new start. All of it is reviewed again there."""
        self.base = merge(self.store, self.request.start.tree, start, self.base).tree
        self.request = replace(self.request, start=replace(self.request.start, tree=start))
        self.critic.base, self.critic.seen = self.base, None
        self._first_to_offer = len(self.rounds)
        self._reset(step, tree)

    def tell(self, words: str) -> None:
        self.news.append(UserWords("reply", words, "The user replies. This overrules the plan and the reviewer:"))
        self.critic.news.append(words)

    @property
    def offered(self) -> Round | None:
        return next((round_ for round_ in reversed(self.rounds) if round_.tree == self.tree), None)

    def result(self, *notices: str) -> Result:
        store, start, offered = self.store, self.request.start.tree, self.offered
        records.write(self.job.folder.work_file, WorkSoFar(start, self.tree))
        rewrites = [f"Round {one.number} rewrote over half of the work." for one in self.rounds if one.rewrite]
        if self._cannot_land:
            left_behind = listed(self._cannot_land)
            notices += (f"{left_behind} is ignored or secret, and cannot land. See {self.job.folder.set_aside}.",)
        if self._rewritten:
            notices += (
                f"A check, a hook or an install rewrote {listed(self._rewritten)}, which is part of the change.",
            )
        if self.planning.unsettled():
            notices += ("The plan was built with findings still open against it, which both agents were told of.",)
        return publish(
            self.job,
            self.request,
            "build",
            [*notices, *self.workspaces.state.notices, *rewrites, *self.critic.notices, *self.critic.unread],
            outcome=self.outcome,
            plan=self.planning.plan,
            plan_findings=self.planning.critic.ledger.all(),
            scope=self.scope,
            rounds=self.rounds,
            offered_round=offered and offered.number,
            findings=self.ledger.all(),
            checks=offered.checks if offered else [],
            coverage=self.critic.coverage,
            base=start,
            tree=self.tree,
            changed=changed_paths(store, start, self.tree),
            diff=mask(patch(store, start, self.tree, binary=False).decode(errors="replace")[:MAX_DIFF_CHARACTERS]),
            worktree=self.workspaces.writer_folder,
        )

    def _round(self, step: str) -> StopReason | None:
        before, number = self.tree, len(self.rounds) + 1
        report = self._implement(step)
        self.ledger.record_answers(number, report.answers)
        is_rewrite = self._is_rewrite(step, before)
        self.rounds.append(
            Round(number, self.tree, report.summary, rewrite=is_rewrite, unfinished=report.unfinished or [])
        )
        if ending := self._standing_still() if self.tree == before else self._going_in_circles():
            return ending
        if self.tree == self.base and not self.request.fix_base:
            return "no_change"
        return self._judge(step)

    def _implement(self, step: str) -> Report:
        findings = described([finding for finding in self.ledger.open() if finding.is_confirmed], self.request.fail_on)
        news = [*self.news, Material("findings", findings, "The reviewer's findings. Answer each one:")]
        with self.writer.writing(self.request.start.tree):
            report = self.implementer.work(step, news, self.scope)
        self._cannot_land = self.job.step(f"{step}/set-aside", list[str], lambda _: self.writer.set_aside_leftovers())
        reason = "Git ignores these, or they are secret. They are no part of the change, and the checks lack them:"
        self.news = [Material("ignored", "\n".join(self._cannot_land), reason)]
        self.tree = self.job.step(f"{step}/snapshot", str, lambda _: self.writer.snapshot_of_work())
        if not report.wider_scope:
            return report
        wish = f"The implementer asks to change {listed(report.wider_scope, len(report.wider_scope))} too."
        answer = self._ask_user(f"{step}/scope-gate", f"{wish} It says: {report.summary}\nWiden the scope?")
        if answer.action == "approve":
            self.scope += report.wider_scope
            self.news.append("The user has widened the scope as you asked. Go on.")
        else:
            self.news.append("The user did not widen the scope.")
            self.tell(answer.text)
        later = self._implement(f"{step}/on")
        return replace(later, answers=report.answers + later.answers)

    def _standing_still(self) -> StopReason | None:
        """The round changed no file. Only an argument, or new words from the user, are worth another look."""
        if self.critic.news:
            return None
        if earlier := self._same_as_earlier():
            self._amend(
                out_of_scope=self._outside_scope(self._work()),
                checks=earlier.checks,
                reviewed=earlier.reviewed,
                unfinished=self.rounds[-1].unfinished or earlier.unfinished,  # words alone finish nothing
            )
        blocking = self.ledger.blocking()
        rebutted = any(finding.history and finding.history[-1].action == "rebutted" for finding in blocking)
        if fault := self.rounds[-1].fault:
            return fault
        if blocking:
            return None if rebutted else "stalemate"
        return "unfinished" if earlier and self.rounds[-1].unfinished else None

    def _going_in_circles(self) -> StopReason | None:
        """To take back a round that was sent back is not flapping, but doing as asked."""
        undone = len(self.rounds) > 1 and (self.tree == self.base or self._same_as_earlier())
        return "flapping" if undone and self.rounds[-2].reviewed and not self.critic.news else None

    def _same_as_earlier(self) -> Round | None:
        return next((earlier for earlier in reversed(self.rounds[:-1]) if earlier.tree == self.tree), None)

    def _judge(self, step: str) -> StopReason | None:
        """A file outside the scope, or a failed check, goes back without spending a review."""
        if outside := self._outside_scope(self._work()):
            self._amend(out_of_scope=outside)
            self.news.append(
                Material("paths", "\n".join(outside), "These are outside the scope. Undo that, or ask for a wider one:")
            )
            return None
        if not self._dependencies_are_settled(step):
            return None
        results = check_tree(self.workspaces, f"{step}/checks", self.tree, self.request.start.tree)
        if (rewritten := checked_tree(results, self.tree)) != self.tree:
            self.job.once(f"{step}/rewritten", lambda: self.writer.apply(self.tree, rewritten), rewritten)
            self._take_rewrite(rewritten)
        self._amend(tree=self.tree, checks=results)
        if failures(results):
            self.news.append(failed_checks(results, "These checks fail on your work:"))
            return None
        return self._review(step)

    def _review(self, step: str) -> StopReason | None:
        latest = self.rounds[-1]
        account = "\n".join([latest.summary, *(f"Not done: {part}" for part in latest.unfinished)])
        ran = checks.described(latest.checks, LINES_OF_A_PASSED_CHECK) or "None were run."
        self.critic.account = [
            Material("checks", ran, "The checks, as a program ran them on exactly these files:"),
            Material("summary", account, "The author's own account. It is a claim, and work left undone is a fault:"),
        ]
        blocked_before = {finding.id for finding in self.ledger.blocking()}
        changed = self.critic.review(f"{step}/review", len(self.rounds), self.tree)
        self._amend(reviewed=True)
        self._findings_after[len(self.rounds)] = self.ledger.all()
        ending = stop_reasons.after_review(self.critic, blocked_before, changed)
        if latest.unfinished:
            self.news.append(Material("unfinished", "\n".join(latest.unfinished), "You left this undone. Finish it:"))
        return None if ending == "converged" and latest.unfinished else ending

    def _why_not_converged(self) -> StopReason:
        latest = self.rounds[-1]
        return latest.fault or ("unfinished" if latest.unfinished and not self.ledger.blocking() else "capped")

    def _take_rewrite(self, tree: str) -> None:
        """Go on from what one of the user's own tools has made of the work. Those edits are in scope."""
        paths = changed_paths(self.store, self.tree, tree)
        self.scope += self._outside_scope(paths)
        self._rewritten += [path for path in paths if path not in self._rewritten]
        self.news.append(Material("rewritten", "\n".join(paths), "The project's own tools have rewritten these:"))
        self.tree = tree

    def _dependencies_are_settled(self, step: str) -> bool:
        """Offer to install what a changed manifest asks for. False if the user sends the work back instead."""
        if not (offer := install.offer_for(self.workspaces, self._set_up_for, self.tree)):
            return True
        problem = ""
        for name in (f"{step}/setup" if number == 1 else f"{step}/setup-{number}" for number in count(1)):
            answer = self._ask_user(f"{name}-gate", problem + offer.question)
            self._amend(tree=self.tree)
            self._set_up_for, self._first_to_offer = self.tree, min(self._first_to_offer, len(self.rounds) - 1)
            if answer.action != "approve":
                break
            installed = install.install(self.writer, name, offer.command, self.tree)
            if not installed.problem:
                if installed.tree != self.tree:
                    self._take_rewrite(installed.tree)
                self._set_up_for = self.tree
                return True
            problem = f"{installed.problem}\n"
        self.news += ["The dependencies were not installed.", Material("install", problem, "The attempt failed:")]
        self.tell(answer.text)
        self._rounds_left += 1
        return False

    def _offer_best(self) -> None:
        if self.outcome == "converged":  # even if an earlier round passed a check that is tolerated
            return
        candidates = self.rounds[self._first_to_offer :]
        if self.outcome in ("flapping", "no_change"):
            candidates = candidates[:-1] or candidates
        if (best := stop_reasons.best_round(candidates)).tree != self.tree and not best.out_of_scope:
            if self.outcome == "no_change":  # there was work, and the last round wiped it out
                self.outcome = "flapping"
            self._reset(f"round-{len(self.rounds)}/back", best.tree)
            self.news.append(
                f"Your later work was set aside, and the files are back as they were after round {best.number}."
            )
            if best.number in self._findings_after:
                self.ledger.go_back_to(self._findings_after[best.number])

    def _ask_user(self, step: str, question: str) -> GateAnswer:
        answer = self.job.gate(step, question, self.tree, outcome_of(self.result()))
        self.take_in_edits(f"{step}/edits")
        return answer

    def _reset(self, step: str, tree: str) -> None:
        self.job.once(step, lambda: self.writer.reset(tree), tree)
        self.tree = tree

    def _is_rewrite(self, step: str, before: str) -> bool:
        work, _ = line_counts(self.store, self.base, before)
        _, removed = line_counts(self.store, before, self.tree)
        if rewrite := work >= LINES_WORTH_CALLING_A_REWRITE and removed > work / 2:
            self.job.once(f"{step}/rewrite", lambda: self.job.report(step, "rewrote over half of the work", True))
        return rewrite

    def _work(self) -> list[str]:
        return changed_paths(self.store, self.base, self.tree)

    def _outside_scope(self, paths: list[str]) -> list[str]:
        in_scope = patterns.matcher(self.scope)
        return [path for path in paths if not in_scope(path)]

    def _amend(self, **changes: object) -> None:
        self.rounds[-1] = replace(self.rounds[-1], **changes)


def failed_checks(results: list[CheckResult], introduction: str) -> Material:
    return Material("checks", checks.described([result for result in results if result.blocks]), introduction)
