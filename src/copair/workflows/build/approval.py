"""A build's last gate: asks the user to approve the work, and applies it to their checkout."""

from functools import partial
from itertools import count

from msgspec.structs import replace

from copair.base.text import listed
from copair.git.change import changed_files
from copair.jobs.folder import GateAnswer
from copair.jobs.job import Outcome
from copair.workflows.build import stop_reasons
from copair.workflows.build.commit_messages import commit_message
from copair.workflows.build.reruns import fixes_to_keep
from copair.workflows.build.results import outcome_of
from copair.workflows.build.rounds import Rounds
from copair.workflows.review import authors
from copair.workspace import git_hooks, keys
from copair.workspace.apply import ApplyResult, Candidate, apply_change


class _NotApplied(Exception):
    """An approval that did not go through. Its message tells the user why, at the next gate."""


class Approval:
    def __init__(self, rounds: Rounds) -> None:
        self.rounds = rounds
        self.job = rounds.job
        self.request = rounds.request
        self._users_message = ""
        """The commit message that the user gave last. Empty for copair's own."""
        self._warned_of_hooks_in: str | None = None
        """The tree about whose changes to git hooks the user has been warned."""

    def ask_until_applied(self) -> Outcome:
        """Ask for approval. After a reply, or an approval that fails, do what that calls for and ask again."""
        preface = ""
        for number in count(1):
            step = f"end-{number}"
            answer = self._ask(step, preface)
            preface = ""
            self._users_message = answer.message or self._users_message
            if self.rounds.take_as_turn(step, answer):
                self.rounds.run(self.request.settings.rounds)
                continue
            edited = self.rounds.record_users_edits(f"{step}/edits")
            if answer.action != "approve":
                self.rounds.files.set_aside_users_files(step)
                self._run_more_rounds(answer)
                continue
            try:
                applied = self._approve(step, commit=answer.commit, edited=edited)
                break
            except _NotApplied as reason:
                preface = f"Nothing was applied. {reason} "
                self.rounds.files.set_aside_users_files(step)
        self.rounds.files.set_aside_users_files(step, is_applied=True)
        return self._outcome(applied, commit_wanted=answer.commit)

    @property
    def _has_changes(self) -> bool:
        return self.rounds.tree != self.request.start.tree

    def _ask(self, step: str, preface: str) -> GateAnswer:
        assert self.rounds.outcome
        question = "There are no changes to apply."
        if self._has_changes:
            question = "Apply these changes to your checkout?"
        is_manual = self.request.roles.is_manual
        if is_manual:
            question += " For another round, edit the workspace and reply."
        # A manual implementer is free to commit, and the files of its commits are in the change.
        if unlisted := [path for path in self.rounds.files.unlisted if not (is_manual and path == ".git")]:
            question = f"{listed(unlisted)} cannot be applied. {question}"
        gate = f"{step}/gate"
        return self.job.gate(
            gate,
            preface + question,
            tree=self.rounds.tree,
            so_far=outcome_of(self.rounds.result(next_step=gate)),
            objection=keys.objection(self.rounds.keys, other=stop_reasons.objection(self.rounds.outcome)),
            takes_rounds=True,
            takes_message=True,
            takes_edits=is_manual,
            is_last=True,
        )

    def _run_more_rounds(self, answer: GateAnswer) -> None:
        if answer.text:
            self.rounds.tell(answer.text)
        self.rounds.run(answer.rounds or self.request.settings.rounds)

    def _approve(self, step: str, commit: bool, edited: bool) -> ApplyResult:
        """Apply the work. If it is no longer what the user approved, review it again and raise instead."""
        if edited:
            self.rounds.review_edits()
            raise _NotApplied("The workspace had been edited, so it was checked and reviewed again.")
        if commit:
            self._warn_once_of_changed_hooks(step)
        applied = self._apply(step, commit)
        if applied.rewritten:
            self.rounds.review_rewrite(f"{step}/rewritten", applied.rewritten)
            raise _NotApplied(f"{applied.problem} That version has now been checked and reviewed.")
        if applied.problem:
            raise _NotApplied(applied.problem)
        if author := self.request.roles.author:
            entries = changed_files(self.rounds.store, self.rounds.base, self.rounds.tree)
            authors.record(self.job.project, author, entries)
        return applied

    def _warn_once_of_changed_hooks(self, step: str) -> None:
        """Raise if a commit would run git hooks that the change has touched, unless the user has been told."""
        if self._warned_of_hooks_in == self.rounds.tree:
            return
        touched = self.job.step(f"{step}/hooks", list[str], lambda _: self._touched_hook_files())
        if touched:
            self._warned_of_hooks_in = self.rounds.tree
            raise _NotApplied(
                f"The change touches {listed(touched)}, which your git hooks would run outside the sandbox. "
                "Approve again to let them, or with --no-commit to run no hook."
            )

    def _touched_hook_files(self) -> list[str]:
        start = self.request.start
        if not start.clean:  # No commit will be made, so no hook will run.
            return []
        return git_hooks.touched_by(self.rounds.store, start.tree, self.rounds.tree)

    def _apply(self, step: str, commit: bool) -> ApplyResult:
        rounds = self.rounds
        message = None
        if commit:
            message = commit_message(self.request, rounds, users_message=self._users_message)
        checks = rounds.offered.checks if rounds.offered else []
        candidate = Candidate(rounds.tree, checks, message, partial(self._undone_fixes, f"{step}/land"))
        return apply_change(rounds.workspaces, f"{step}/land", self.request.start, candidate)

    def _undone_fixes(self, step: str, merged: str) -> str | None:
        """Return the end of a sentence that names the fixed findings whose scripts fail on a merged tree, if any do."""
        fixes = fixes_to_keep(self.rounds.ledger.all(), self.request)
        undone = [finding.id for finding in self.rounds.reruns.failing(step, merged, fixes)]
        if not undone:
            return None
        return f"the script of {listed(undone)} fails again. Fix or stash those changes, then approve."

    def _outcome(self, applied: ApplyResult, commit_wanted: bool) -> Outcome:
        notices = []
        if applied.merged:
            notices.append("It was merged with your own changes, and the checks were run on the result.")
        if commit_wanted and not applied.commit and self._has_changes:
            notices.append("No commit was made, since your checkout had uncommitted changes of its own.")
        result = self.rounds.result(*notices)
        return outcome_of(replace(result, applied=True, commit=applied.commit, worktree=None))
