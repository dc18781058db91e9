"""The rounds of a build: implement, compare the diff with the scope, run the checks, review."""

from msgspec.structs import replace

from copair import records
from copair.agents.prompt import Material
from copair.build import endings, patterns, plans
from copair.build.critic import Critic
from copair.build.implementer import Implementer
from copair.build.ledger import Ledger, described
from copair.build.model import Ending, Request, Result, Round, Tracked
from copair.build.planning import Planning
from copair.build.replies import Report
from copair.build.results import outcome_of, publish
from copair.git.change import changed_paths, line_counts, patch
from copair.git.update import merge
from copair.jobs.folder import Answer, Work
from copair.review.prepare import Options
from copair.secrets import mask
from copair.text import listed
from copair.workspace import setup, worktree
from copair.workspace.checks import CheckResult, failures
from copair.workspace.desk import Desk

MAX_DIFF_CHARACTERS = 200_000
# Below this, any fix is half of the work.
LINES_WORTH_CALLING_A_REWRITE = 6


class Rounds:
    def __init__(self, desk: Desk, request: Request, planning: Planning) -> None:
        self.job, self.desk, self.request, self.planning = desk.job, desk, request, planning
        self.base = planning.tree_with_plan()
        """What the implementer starts from."""
        self.scope = list(planning.plan.scope if planning.plan and not request.scope else request.scope)
        purpose = "\n\n".join(
            [
                request.task,
                *planning.users_words,
                plans.as_markdown(planning.plan) if planning.plan else "",
                planning.unsettled(),
            ]
        )
        self.ledger = Ledger("F", request.fail_on)
        self.critic = Critic(
            self.job,
            request,
            request.roles.reviewer,
            Options(purpose=purpose),
            request.fix_base or self.base,
            self.ledger,
        )
        self.implementer = Implementer(desk, request, planning)
        self.rounds: list[Round] = []
        self.outcome: Ending | None = None
        self.tree = self.base
        """What the worktree holds."""
        self.news: list[str | Material] = []
        """What the implementer has yet to be told."""
        self._findings_after: dict[int, list[Tracked]] = {}
        self._set_up_for = self.base
        self._rounds_left = 0
        self._first_to_offer = 0
        self._set_aside: list[str] = []
        self._reset("plan/file", self.base)

    def run(self, rounds: int) -> None:
        """Until there is an outcome. The worktree then holds the best round."""
        self._rounds_left, self.outcome = rounds, None
        while not self.outcome:
            self._rounds_left -= 1
            self.result()
            self.outcome = self._round(f"round-{len(self.rounds) + 1}")
            if not self.outcome and self._rounds_left <= 0:
                self.outcome = self.rounds[-1].fault or "capped"
        self._offer_best()

    def take_in_edits(self, step: str) -> bool:
        """What changed in the worktree while the job waited is the user's. It is in scope, and is never set aside."""
        tree = self.job.step(step, str, lambda _: self.desk.snapshot().tree)
        if not (edited := changed_paths(self.desk.store, self.tree, tree)):
            return False
        self.scope += self._outside_scope(edited)
        self.news.append(Material("edited", "\n".join(edited), "The user has edited these. Keep what they did:"))
        self.tree, self._first_to_offer = tree, len(self.rounds)
        return True

    def review_edits(self) -> None:
        self.rounds.append(Round(len(self.rounds) + 1, self.tree, "", edited_at_gate=True))
        self.outcome = self._judge(f"round-{len(self.rounds)}") or self.rounds[-1].fault or "capped"

    def rebase(self, step: str, start: str, tree: str) -> None:
        """Go on from `tree`, which holds the work on top of a new start. All of it is reviewed again there."""
        self.base = merge(self.desk.store, self.request.start.tree, start, self.base).tree
        self.request = replace(self.request, start=replace(self.request.start, tree=start))
        self.critic.base, self.critic.seen = self.base, None
        self._first_to_offer = len(self.rounds)
        self._reset(step, tree)

    def tell(self, words: str) -> None:
        self.news.append(Material("reply", words, "The user replies. This overrules the plan and the reviewer:"))
        self.critic.news.append(words)

    @property
    def offered(self) -> Round | None:
        return next((round_ for round_ in reversed(self.rounds) if round_.tree == self.tree), None)

    def result(self, *notices: str) -> Result:
        store, start, offered = self.desk.store, self.request.start.tree, self.offered
        records.write(self.job.folder.work_file, Work(start, self.tree))
        rewrites = [f"Round {one.number} rewrote over half of the work." for one in self.rounds if one.rewrite]
        if self._set_aside:
            left_behind = listed(list(dict.fromkeys(self._set_aside)))
            notices += (f"{left_behind} is ignored or secret, and cannot land. See {self.job.folder.set_aside}.",)
        if self.planning.unsettled():
            notices += ("The plan was built with findings still open against it, which both agents were told of.",)
        return publish(
            self.job,
            self.request,
            "build",
            [*notices, *rewrites, *self.critic.unread],
            outcome=self.outcome,
            plan=self.planning.plan,
            plan_findings=self.planning.critic.ledger.all(),
            scope=self.scope,
            rounds=self.rounds,
            offered_round=offered and offered.number,
            findings=self.ledger.all(),
            checks=offered.checks if offered else [],
            base=start,
            tree=self.tree,
            changed=changed_paths(store, start, self.tree),
            diff=mask(patch(store, start, self.tree, binary=False).decode(errors="replace")[:MAX_DIFF_CHARACTERS]),
            worktree=self.desk.folder,
        )

    def _round(self, step: str) -> Ending | None:
        before, number = self.tree, len(self.rounds) + 1
        report = self._implement(step)
        self.ledger.record_answers(number, report.answers)
        self.rounds.append(Round(number, self.tree, report.summary, rewrite=self._is_rewrite(step, before)))
        if ending := self._standing_still() if self.tree == before else self._going_in_circles():
            return ending
        if self.tree == self.base and not self.request.fix_base:
            return "no_change"
        return self._judge(step)

    def _implement(self, step: str) -> Report:
        findings = described([finding for finding in self.ledger.open() if finding.stands], self.request.fail_on)
        news = [*self.news, Material("findings", findings, "The reviewer's findings. Answer each one:")]
        with worktree.writing(self.desk, step, self.request.start.tree) as discarded:
            report = self.implementer.work(step, news, self.scope)
        self.news = [
            Material("removed", "\n".join(discarded), "These were removed, since they are no part of the change:")
        ]
        self._set_aside += discarded
        self.tree = self.job.step(f"{step}/snapshot", str, lambda _: self.desk.snapshot().tree)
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

    def _standing_still(self) -> Ending | None:
        """The round changed no file. Only an argument, or new words from the user, are worth another look."""
        if self.critic.news:
            return None
        if earlier := self._same_as_earlier():
            self._amend(
                out_of_scope=self._outside_scope(self._work()), checks=earlier.checks, reviewed=earlier.reviewed
            )
        blocking = self.ledger.blocking()
        rebutted = any(finding.history and finding.history[-1].action == "rebutted" for finding in blocking)
        return self.rounds[-1].fault or ("stalemate" if blocking and not rebutted else None)

    def _going_in_circles(self) -> Ending | None:
        """To take back a round that was sent back is not flapping, but doing as asked."""
        undone = len(self.rounds) > 1 and (self.tree == self.base or self._same_as_earlier())
        return "flapping" if undone and self.rounds[-2].reviewed and not self.critic.news else None

    def _same_as_earlier(self) -> Round | None:
        return next((earlier for earlier in reversed(self.rounds[:-1]) if earlier.tree == self.tree), None)

    def _judge(self, step: str) -> Ending | None:
        """A file outside the scope, or a failed check, goes back without spending a review."""
        if outside := self._outside_scope(self._work()):
            self._amend(out_of_scope=outside)
            self.news.append(
                Material("paths", "\n".join(outside), "These are outside the scope. Undo that, or ask for a wider one:")
            )
            return None
        if not self._dependencies_are_settled(step):
            return None
        self._amend(checks=(checks := worktree.check_tree(self.desk, self.request.checks, f"{step}/checks", self.tree)))
        if failures(checks):
            self.news.append(failed_checks(checks, "These checks fail on your work:"))
            return None
        blocked_before = {finding.id for finding in self.ledger.blocking()}
        changed = self.critic.review(f"{step}/review", len(self.rounds), self.tree)
        self._amend(reviewed=True)
        self._findings_after[len(self.rounds)] = self.ledger.all()
        return endings.after_review(self.critic, blocked_before, changed)

    def _dependencies_are_settled(self, step: str) -> bool:
        """Setup has no sandbox, so to run it on what a model wrote is the user's decision."""
        checks = self.request.checks
        manifests = setup.changed_manifests(changed_paths(self.desk.store, self._set_up_for, self.tree))
        if not (checks.setup and manifests):
            return True
        question = (
            f"The implementer changed {listed(manifests)}. Run `{checks.setup}` on that, with network and no sandbox?"
        )
        answer = self._ask_user(f"{step}/setup-gate", question)
        self._amend(tree=self.tree)
        self._set_up_for, self._first_to_offer = self.tree, min(self._first_to_offer, len(self.rounds) - 1)
        if answer.action == "approve":
            setup.run_setup(self.desk, checks, f"{step}/setup", self.tree)
            return True
        self.news.append("The user did not let the dependencies be installed again.")
        self.tell(answer.text)
        self._rounds_left += 1
        return False

    def _offer_best(self) -> None:
        candidates = self.rounds[self._first_to_offer :]
        if self.outcome in ("flapping", "no_change"):
            candidates = candidates[:-1] or candidates
        if (best := endings.best_round(candidates)).tree != self.tree and not best.out_of_scope:
            if self.outcome == "no_change":  # there was work, and the last round wiped it out
                self.outcome = "flapping"
            self._reset(f"round-{len(self.rounds)}/back", best.tree)
            self.news.append(
                f"Your later work was set aside, and the files are back as they were after round {best.number}."
            )
            if best.number in self._findings_after:
                self.ledger.go_back_to(self._findings_after[best.number])

    def _ask_user(self, step: str, question: str) -> Answer:
        answer = self.job.gate(step, question, self.tree, outcome_of(self.result()))
        self.take_in_edits(f"{step}/edits")
        return answer

    def _reset(self, step: str, tree: str) -> None:
        self.job.once(step, lambda: worktree.reset(self.desk, tree), tree)
        self.tree = tree

    def _is_rewrite(self, step: str, before: str) -> bool:
        work, _ = line_counts(self.desk.store, self.base, before)
        _, removed = line_counts(self.desk.store, before, self.tree)
        if rewrite := work >= LINES_WORTH_CALLING_A_REWRITE and removed > work / 2:
            self.job.once(f"{step}/rewrite", lambda: self.job.report(step, "rewrote over half of the work", True))
        return rewrite

    def _work(self) -> list[str]:
        return changed_paths(self.desk.store, self.base, self.tree)

    def _outside_scope(self, paths: list[str]) -> list[str]:
        in_scope = patterns.matcher(self.scope)
        return [path for path in paths if not in_scope(path)]

    def _amend(self, **changes: object) -> None:
        self.rounds[-1] = replace(self.rounds[-1], **changes)


def failed_checks(checks: list[CheckResult], introduction: str) -> Material:
    return Material(
        "checks",
        "\n\n".join(f"$ {check.command}\n{check.output}" for check in checks if not check.passed),
        introduction,
    )
