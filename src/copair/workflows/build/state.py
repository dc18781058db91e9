"""Where a build stands: its files, its rounds, its findings, and what the implementer has yet to be told."""

from msgspec.structs import replace

from copair.agents.prompt import Material, UserWords
from copair.base.text import listed
from copair.git.change import changed_paths
from copair.jobs.folder import GateAnswer
from copair.workflows.build.checkpoints import Checkpoints
from copair.workflows.build.critic import Critic
from copair.workflows.build.ledger import Ledger
from copair.workflows.build.model import Request, Result, Round, StopReason
from copair.workflows.build.planner import Planner
from copair.workflows.build.reruns import Reruns
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.build.suite.runs import SuiteRuns
from copair.workflows.build.working_copy import WorkingCopy
from copair.workspace import keys
from copair.workspace.workspaces import Workspaces


class BuildState:
    def __init__(self, workspaces: Workspaces, request: Request, planner: Planner) -> None:
        self.job = workspaces.job
        self.store = workspaces.store
        self.workspaces = workspaces
        self.request = request
        self.planner = planner

        base = planner.tree_with_plan() if request.save_plan else request.start.tree
        self.files = WorkingCopy(workspaces, start=request.start.tree, base=base, scope=planner.scope)
        self.suite = SuiteRuns(workspaces)
        self.reruns = Reruns(workspaces, request)
        self.ledger = Ledger("F", request.fail_on, request.second_witness, rules_on_all=request.roles.is_manual)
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
        self.checkpoints = Checkpoints(self.critic, self.reruns)

        self.rounds: list[Round] = []
        self.rounds_left = 0
        self.outcome: StopReason | None = None
        self.news: list[str | Material] = []
        """What the implementer has yet to be told."""
        self.converged: Round | None = None
        """The round that had converged when the work went on, only for findings that do not block."""
        self.installed_for = base
        """The tree for which an install was last run."""
        self.declined_for: str | None = None
        """The tree for which the user has declined an install since then."""
        self.sent_back = False
        """Whether the user has answered an offer to install by sending the work back."""
        self.first_to_offer = 0
        """The index of the earliest round to go back to. Those before it lack the user's edits, or a new base."""
        self.early_turn: GateAnswer | None = None
        """The reply with which a manual implementer has handed over its next turn, before it was asked to."""

    @property
    def base(self) -> str:
        return self.files.base

    @property
    def tree(self) -> str:
        return self.files.tree

    @property
    def offered(self) -> Round | None:
        """The latest round that ended with the files as they are now."""
        if self.converged and self.converged.tree == self.tree and not self.rounds[-1].reviewed:
            return self.converged
        return latest_with_tree(self.rounds, self.tree)

    @property
    def keys(self) -> list[str]:
        """The files to which the work adds something that looks like a key."""
        return self.files.files_with_new_keys(self.request.start.tree)

    def tell(self, reply: str) -> None:
        """Pass the user's reply on to the implementer and the reviewer."""
        self.news.append(self.note_reply(reply))

    def note_reply(self, reply: str) -> UserWords:
        """Keep the user's reply, if there is one, for the reviewer. Return it for the implementer's prompt."""
        if reply:
            self.critic.user_replies.append(reply)
            self.converged = None
        return UserWords("reply", reply, "The user replies. This overrules the plan and the reviewer:")

    def ask_user(self, step: str, question: str) -> GateAnswer:
        """Wait at a gate in the middle of a round, and take in what was edited meanwhile."""
        so_far = outcome_of(self.result(next_step=step))
        answer = self.job.gate(step, question, tree=self.tree, so_far=so_far, takes_edits=self.request.roles.is_manual)
        if not self.take_as_turn(step, answer):
            self.record_users_edits(f"{step}/edits")
            self.files.set_aside_users_files(step)
        return answer

    def take_as_turn(self, step: str, answer: GateAnswer) -> bool:
        """Keep a reply that comes with a manual implementer's edits as its next turn. Return whether it is one.

        Unlike the user's edits, those must stay in scope, and the words with them do not overrule the reviewer.
        """
        self.early_turn = None
        may_be_turn = self.request.roles.is_manual and answer.action == "reply"
        if may_be_turn and self.files.tree_on_disk(f"{step}/written") != self.tree:
            self.early_turn = answer
        return self.early_turn is not None

    def record_users_edits(self, step: str) -> bool:
        """Keep what the user edited in the workspace while the job waited, and return whether there was anything."""
        edited = self.files.record_users_edits(step)
        if not edited:
            return False
        self.news.append(Material("edited", "\n".join(edited), "The user has edited these. Keep what they did:"))
        self.first_to_offer = len(self.rounds)
        self.converged = None
        return True

    def record_rewrite(self, tree: str) -> None:
        paths = self.files.record_rewrite(tree)
        self.news.append(Material("rewritten", "\n".join(paths), "The project's own tools have rewritten these:"))

    def rerun_scripts(self, step: str, tree: str) -> None:
        """Run the findings' scripts on `tree`, and close or reopen the findings accordingly."""
        self.ledger.record_reruns(len(self.rounds), self.reruns.run_all(step, tree, self.ledger.all()))

    def update_round(self, **changes: object) -> None:
        self.rounds[-1] = replace(self.rounds[-1], **changes)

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


def latest_with_tree(rounds: list[Round], tree: str) -> Round | None:
    return next((round_ for round_ in reversed(rounds) if round_.tree == tree), None)
