"""Applies approved work to the user's checkout. The checkout is touched last, and only if all else went well."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.base import folders
from copair.base.text import listed, storable
from copair.git import branches, revisions, snapshot
from copair.git.change import changed_files, changed_paths
from copair.git.store import Store, split_paths
from copair.git.update import merge, obstacles, update_files
from copair.workspace import repository
from copair.workspace.checks import CheckResult, check_tree, checked_tree, describe_failures, find_masks
from copair.workspace.commit import CommitResult, make_commit
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import lock_checkout

_OPERATIONS_IN_PROGRESS = (
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
)
_CHECKOUT_CHANGED = "The checkout changed while this was being prepared."


class CheckoutState(Struct, frozen=True):
    """The checkout's files, commit and branch at one moment."""

    tree: str
    head: str | None
    branch: str | None
    clean: bool = False
    plan_file: str | None = None
    """An approved plan that is not committed yet leaves the checkout clean, and goes into the build's commit."""


class Candidate(NamedTuple):
    """The work that the user has approved."""

    tree: str
    checks: list[CheckResult]
    commit_message: str | None = None
    """None leaves the change uncommitted."""
    problem_with_merge: Callable[[str], str | None] = lambda tree: None
    """Returns the end of a sentence, if something besides the checks speaks against a merged tree."""


class ApplyResult(Struct, frozen=True):
    problem: str | None = None
    """Why nothing was applied."""
    commit: str | None = None
    merged: bool = False
    rewritten: str | None = None
    """The candidate's tree as a hook or a check has rewritten it, which nobody has reviewed yet."""

    @property
    def succeeded(self) -> bool:
        return self.problem is None


class _MergePlan(Struct, frozen=True):
    found: CheckoutState
    """The checkout as it was when the plan was made."""
    tree: str
    """What the checkout is to hold."""
    problem: str | None = None


def checkout_state(store: Store, tree: str | None = None, plan_file: str | None = None) -> CheckoutState:
    """Return the checkout's present state. Pass `tree` if a snapshot has just been taken."""
    tree = tree or snapshot.of_files(store).tree
    head = revisions.head(store)
    branch = revisions.current_branch(store)
    clean = not _has_operation_in_progress(store) and _uncommitted(store, store.tree_of(head), tree) <= {plan_file}
    return CheckoutState(tree, head, branch, clean=clean, plan_file=plan_file)


def apply_change(workspaces: Workspaces, step: str, start: CheckoutState, candidate: Candidate) -> ApplyResult:
    """Apply the difference between `start` and the candidate, merged with what the user has changed since."""
    job, store = workspaces.job, workspaces.store
    if masked := find_masks(workspaces, start.tree, candidate.tree):
        return ApplyResult(problem=masked.output)
    with lock_checkout(job, workspaces.project):
        plan = job.step(
            f"{step}/merge",
            _MergePlan,
            lambda _: _plan_merge(workspaces, start, candidate.tree),
            inputs=[start, candidate.tree],
        )
        if plan.problem:
            return ApplyResult(problem=plan.problem)
        merged = plan.tree != candidate.tree
        if merged:
            checked = _check_merge(workspaces, f"{step}/checks", start=start, plan=plan, candidate=candidate)
            if not checked.succeeded:
                return checked
        committed = CommitResult()
        can_commit = start.clean and plan.found.clean and plan.tree != plan.found.tree
        if candidate.commit_message and can_commit:
            committed = _commit(workspaces, f"{step}/commit", plan=plan, message=candidate.commit_message)
        if committed.rewritten:
            return _after_rewrite(store, plan, candidate, rewritten=committed.rewritten, by="One of your git hooks")
        if committed.problem:
            advice = "--message gives the commit another message, and --no-commit leaves the change uncommitted."
            return ApplyResult(problem=f"{committed.problem} {advice}")
        result = job.step(
            f"{step}/apply",
            ApplyResult,
            lambda folder: _update_checkout(store, plan, commit=committed.commit, step_folder=folder),
        )
    return replace(result, merged=merged)


def fast_forward(workspaces: Workspaces, step: str, *, start: CheckoutState, commit: str) -> ApplyResult:
    """Move the checkout from `start` to `commit`. The caller holds the checkout's lock.

    Unlike git's own, a fast-forward that is killed or meets a full disk leaves no file half written, and a resume
    finishes it.
    """
    job, store = workspaces.job, workspaces.store
    plan = job.step(
        f"{step}/merge",
        _MergePlan,
        lambda _: _plan_fast_forward(workspaces, start, store.tree_of(commit)),
        inputs=commit,
    )
    if plan.problem:
        return ApplyResult(problem=plan.problem)
    result = job.step(
        f"{step}/apply", ApplyResult, lambda folder: _update_checkout(store, plan, commit=commit, step_folder=folder)
    )
    if result.succeeded and not result.commit:
        return ApplyResult(problem=_CHECKOUT_CHANGED)
    return result


def branch_problem(workspaces: Workspaces, start: CheckoutState, branch: str | None) -> str | None:
    """Return why work that began at `start` cannot be applied to `branch`, unless that is its own, renamed or not."""
    store, since = workspaces.store, workspaces.job.folder.stored().created
    if branches.is_same_branch(store, old=start.branch, new=branch, since=since):
        return None
    advice = "Switch back."
    if start.branch and not branches.tip(store, start.branch):
        if branch and not start.head:  # a branch that has no commit leaves no trace of being renamed
            return None
        advice = f"Switch to that branch if you have renamed it, or run `git switch -c {shlex.quote(start.branch)}`."
    before = start.branch or "a detached HEAD"
    now = branch or "a detached HEAD"
    return f"The work began on {before}, and the checkout is now on {now}. {advice}"


def _plan_fast_forward(workspaces: Workspaces, start: CheckoutState, tree: str) -> _MergePlan:
    store = workspaces.store
    plan = _plan_merge(workspaces, start, tree)
    uncommitted = _uncommitted(store, start.tree, plan.found.tree)
    overwritten = [path for path in changed_paths(store, start.tree, tree) if path in uncommitted]
    if overwritten:
        problem = f"Your changes to {listed(overwritten)} would be overwritten. Commit or stash them."
        return replace(plan, problem=problem)
    if _has_operation_in_progress(store):
        return replace(plan, problem="A merge, rebase or similar is in progress in the checkout. Finish it first.")
    if plan.found.head != start.head:
        return replace(plan, problem=_CHECKOUT_CHANGED)
    return plan


def _plan_merge(workspaces: Workspaces, start: CheckoutState, tree: str) -> _MergePlan:
    store = workspaces.store
    found = checkout_state(store, plan_file=start.plan_file)
    if problem := branch_problem(workspaces, start, found.branch):
        return _MergePlan(found, tree, problem)
    merged, conflicts = merge(store, start.tree, found.tree, tree)
    if conflicts:
        return _MergePlan(found, tree, _conflict_message(conflicts))
    if locked := _unwritable_folders(store, found.tree, merged):
        problem = f"The change has files in {listed(locked)}, where you have no permission to write."
        return _MergePlan(found, tree, problem)
    if blocked := obstacles(store, found.tree, merged):
        problem = f"The change would replace {listed(blocked)}, where you have something that git does not see."
        return _MergePlan(found, tree, problem)
    index_lock = _git_dir(store) / "index.lock"
    if index_lock.exists():
        return _MergePlan(found, tree, f"Another git command is running, or has left {index_lock} behind.")
    return _MergePlan(found, merged)


def _unwritable_folders(store: Store, current: str, wanted: str) -> list[str]:
    """Return the folders of the checkout at which an update from `current` to `wanted` would stop halfway."""
    parents = {Path(entry.path).parent for entry in changed_files(store, current, wanted, renames=False)}
    locked = set()
    for parent in parents:
        existing = next(folder for folder in (parent, *parent.parents) if folders.is_dir(store.root / folder))
        if not os.access(store.root / existing, os.R_OK | os.W_OK | os.X_OK):
            locked.add(storable(f"{existing}/"))
    return sorted(locked)


def _check_merge(
    workspaces: Workspaces, step: str, *, start: CheckoutState, plan: _MergePlan, candidate: Candidate
) -> ApplyResult:
    """Run the checks on the merged tree. A check that the user has approved as failing does not count."""
    store = workspaces.store
    results = check_tree(workspaces, step, plan.tree, base=plan.found.tree)
    accepted = {result.command for result in candidate.checks if not result.passed}
    broken = [result for result in results if result.blocks and result.command not in accepted]
    if broken:
        problem = f"Merged with your own changes, {describe_failures(broken)} Its output is in {broken[0].log}."
        return ApplyResult(problem=problem)
    if objection := candidate.problem_with_merge(plan.tree):
        return ApplyResult(problem=f"Merged with your own changes, {objection}")
    # Only a rewrite of the candidate's files counts. What a formatter makes of the user's own is for them to run.
    rewritten = checked_tree(results, plan.tree)
    if set(changed_paths(store, plan.tree, rewritten)) & set(changed_paths(store, start.tree, candidate.tree)):
        return _after_rewrite(store, plan, candidate, rewritten=rewritten, by="Merged with your own changes, a check")
    return ApplyResult()


def _after_rewrite(store: Store, plan: _MergePlan, candidate: Candidate, *, rewritten: str, by: str) -> ApplyResult:
    """Return a failed result that carries what was rewritten in the merged tree back into the candidate."""
    problem = f"{by} rewrote {listed(changed_paths(store, plan.tree, rewritten))}."
    tree, conflicts = merge(store, plan.tree, candidate.tree, rewritten)
    if conflicts or tree == candidate.tree:
        return ApplyResult(problem=f"{problem} Run it on your own files first, or approve with --no-commit.")
    return ApplyResult(problem=problem, rewritten=tree)


def _commit(workspaces: Workspaces, step: str, *, plan: _MergePlan, message: str) -> CommitResult:
    head = (plan.found.head, plan.found.branch)
    return workspaces.job.step(
        step, CommitResult, lambda folder: make_commit(workspaces, folder, head=head, tree=plan.tree, message=message)
    )


def _update_checkout(store: Store, plan: _MergePlan, *, commit: str | None, step_folder: Path) -> ApplyResult:
    """Write the plan's tree to the checkout, and move its branch to `commit`, if there is one.

    If an earlier run was killed halfway, some of this is done already.
    """
    planned_for = plan.found
    now = checkout_state(store, plan_file=planned_for.plan_file)
    begun_marker = step_folder / "begun"
    had_begun = begun_marker.exists()
    is_resuming = had_begun and now.branch == planned_for.branch
    if now != planned_for and not is_resuming:
        return ApplyResult(problem=_CHECKOUT_CHANGED)
    wanted, conflicts = merge(store, planned_for.tree, now.tree, plan.tree)
    # Nothing was in the way when the update began, so after that an ignored file is one that it wrote itself.
    if not conflicts and not had_begun:
        conflicts = obstacles(store, now.tree, wanted)
    if conflicts:
        return ApplyResult(problem=_conflict_message(conflicts))
    if commit:
        repository.adopt_commit(store, commit, planned_for.head)
    begun_marker.touch()
    update_files(store, now.tree, wanted)
    if commit and now.head == planned_for.head:
        repository.move_head(store.project, commit, planned_for.head)
    if not commit or revisions.head(store) != commit:
        return ApplyResult()
    paths = [entry.path for entry in changed_files(store, planned_for.tree, plan.tree, renames=False)]
    if planned_for.plan_file:
        paths.append(planned_for.plan_file)
    repository.stage_as_in(store.project, commit, paths)
    return ApplyResult(commit=commit)


def _git_dir(store: Store) -> Path:
    return store.project.git_dir or store.folder


def _has_operation_in_progress(store: Store) -> bool:
    return any((_git_dir(store) / name).exists() for name in _OPERATIONS_IN_PROGRESS)


def _uncommitted(store: Store, committed: str, on_disk: str) -> set[str]:
    """Return the paths that differ from the tree `committed`, in the index or on disk."""
    staged = split_paths(store.git("diff-index", "--cached", "--name-only", "-z", committed))
    paths = set(map(storable, staged))
    if on_disk != committed:
        paths.update(changed_paths(store, committed, on_disk))
    return paths


def _conflict_message(paths: list[str]) -> str:
    return f"Your own changes conflict with it in {listed(paths)}. Undo or stash them."
