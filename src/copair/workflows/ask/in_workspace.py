"""`ask --write --worktree`: the work stays in a workspace until the user approves it."""

from itertools import count

from msgspec.structs import replace

from copair.agents.prompt import compose, instructions
from copair.base import records
from copair.base.errors import Exit
from copair.git.change import changed_paths
from copair.jobs.conversation import Conversation
from copair.jobs.folder import GateAnswer
from copair.jobs.inbox import Inbox
from copair.jobs.job import Outcome
from copair.workflows.ask.conversation import open_conversation, say_with_replies
from copair.workflows.ask.model import Request, Result
from copair.workflows.ask.results import outcome_of, result_of_writer, with_keys
from copair.workspace import install, keys
from copair.workspace.apply import ApplyResult, Candidate, apply_change
from copair.workspace.checks import check_tree, checked_tree, describe_failures
from copair.workspace.writer import WorkspaceWriter


class WorkspaceRounds:
    """A writer's turns in a workspace, each followed by a gate, until the user's approval is applied."""

    def __init__(self, writer: WorkspaceWriter, request: Request) -> None:
        self._writer = writer
        self._request = request
        self._job = writer.job
        self._workspaces = writer.workspaces
        self._inbox = Inbox(writer.job, request.takes_replies)
        self._start_tree = request.start.tree
        self._next_prompt: str | None = None
        """None if the user's last answer calls for no turn."""
        self._preface = ""
        """What the next gate says before its question: why the last answer had no effect."""
        self._installed_for = request.start.tree
        self._declined_for: str | None = None
        """The tree whose dependencies the user need not be asked about again."""
        self._leftovers: list[str] = []

    def run(self) -> Outcome:
        writer, request = self._writer, self._request
        install.run_setup(self._workspaces, self._start_tree)
        conversation, self._next_prompt = open_conversation(self._job, request, writer.fence(), writer.locks)
        for step in (f"round-{number}" for number in count(1)):
            result = self._write(conversation, step)
            if offer := self._install_offer(result):
                self._ask_to_install(step, offer, result)
                continue
            result = with_keys(self._workspaces.store, self._with_checks(step, result))
            tree = self._tree_of(result)
            if tree == self._start_tree:
                return outcome_of(result)
            answer = self._ask(
                f"{step}/gate",
                "Apply these changes to your checkout?",
                result,
                objection=keys.objection(result.keys, other=describe_failures(result.checks)),
                is_last=True,
            )
            if answer.action == "reply":
                self._set_aside_users_files(f"{step}/gate")
                self._next_prompt = _reply_prompt(answer)
                continue
            applied = self._apply(step, Candidate(tree, result.checks))
            if applied.succeeded:
                self._set_aside_users_files(f"{step}/gate", applied=tree)
                return outcome_of(replace(self._with_leftovers(result), applied=True))._replace(exit_code=Exit.DONE)
            self._set_aside_users_files(f"{step}/gate")
            self._preface = f"Nothing was applied. {applied.problem} "
        raise AssertionError

    def _write(self, conversation: Conversation, step: str) -> Result:
        """Give the writer a turn, if there is a prompt for it, and return what the workspace then holds."""
        writer = self._writer
        if self._next_prompt:
            conversation.fence = writer.fence()
            with writer.writing(self._start_tree):
                say_with_replies(conversation, self._inbox, f"{step}/turn", self._next_prompt)
            self._next_prompt = None
            self._leftovers = writer.set_aside_leftovers(f"{step}/set-aside", after_turn=True)
        result = result_of_writer(writer, self._request, conversation, step=f"{step}/snapshot", before=self._start_tree)
        return self._with_leftovers(result)

    def _set_aside_users_files(self, gate: str, applied: str | None = None) -> None:
        self._leftovers = self._writer.set_aside_leftovers(f"{gate}/set-aside", applied=applied)

    def _with_leftovers(self, result: Result) -> Result:
        unlisted = self._writer.unlisted(self._leftovers)
        return replace(result, unlisted=unlisted, set_aside=self._job.folder.set_aside if unlisted else None)

    def _install_offer(self, result: Result) -> install.InstallOffer | None:
        if not self._request.checks.detects_install:
            return None
        return install.offer_for(
            self._workspaces, self._installed_for, self._tree_of(result), declined=self._declined_for
        )

    def _ask_to_install(self, step: str, offer: install.InstallOffer, result: Result) -> None:
        tree = self._tree_of(result)
        answer = self._ask(f"{step}/setup-gate", offer.question, result)
        self._set_aside_users_files(f"{step}/setup-gate")
        if answer.action != "approve":
            self._next_prompt = _reply_prompt(answer)
            self._declined_for = tree
            return
        installed = install.install(self._writer, f"{step}/setup", offer.command, tree)
        if installed.succeeded:
            self._installed_for, self._declined_for = installed.tree, None
        else:
            self._preface = f"{installed.problem}\n"

    def _with_checks(self, step: str, result: Result) -> Result:
        """Return the result with its checks, and with whatever those have rewritten."""
        start, tree = self._start_tree, self._tree_of(result)
        checks = check_tree(self._workspaces, f"{step}/checks", tree, base=start)
        rewritten = checked_tree(checks, tree)
        if tree not in (start, rewritten):
            self._job.once(f"{step}/rewritten", lambda: self._writer.apply(tree, rewritten))
            result = replace(result, tree=rewritten, changed=changed_paths(self._workspaces.store, start, rewritten))
        return replace(result, checks=checks, notices=[*self._request.notices, *self._workspaces.state.notices])

    def _ask(
        self, step: str, question: str, result: Result, objection: str | None = None, is_last: bool = False
    ) -> GateAnswer:
        so_far = outcome_of(replace(result, worktree=self._workspaces.writer_folder))
        if not self._job.folder.answer_file(step).exists():  # the result is deleted when the job goes on
            records.write(self._job.folder.handoff_file, so_far.result)
        answer = self._job.gate(
            step, self._preface + question, self._tree_of(result), so_far, objection=objection, is_last=is_last
        )
        self._preface = ""
        return answer

    def _apply(self, step: str, candidate: Candidate) -> ApplyResult:
        """Apply the work to the checkout, if the workspace still holds what the user approved."""
        writer, job = self._writer, self._job
        if job.step(f"{step}/approved", str, lambda _: writer.snapshot()) != candidate.tree:
            return ApplyResult(problem="The workspace was edited after you were asked.")
        applied = apply_change(self._workspaces, f"{step}/land", self._request.start, candidate)
        if rewritten := applied.rewritten:
            job.once(f"{step}/land/rewritten", lambda: writer.apply(candidate.tree, rewritten))
        return applied

    def _tree_of(self, result: Result) -> str:
        return result.tree or self._start_tree


def _reply_prompt(answer: GateAnswer) -> str:
    return compose(instructions(__file__, "write-again"), answer.text)
