"""Bringing approved work into the user's checkout. The checkout is touched last, and only if all else went well."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.base.text import listed, storable
from copair.git import revisions, snapshot
from copair.git.change import changed_files, changed_paths
from copair.git.store import Store, split_paths
from copair.git.update import merge, obstacles, update_files
from copair.jobs.job import Job
from copair.workspace import commit, repository
from copair.workspace.checks import CheckResult, check_tree, checked_tree, failures, find_masks
from copair.workspace.commit import CommitResult
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import lock_checkout

_OPERATIONS_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")
_MOVED_ON = "The checkout changed while this was being prepared."


class CheckoutState(Struct, frozen=True):
    """How the checkout stands."""

    tree: str
    head: str | None
    branch: str | None
    clean: bool = False
    plan_file: str | None = None
    """An approved plan that is not committed yet leaves the checkout clean, and goes into the build's commit."""


class Candidate(NamedTuple):
    tree: str
    checks: list[CheckResult]
    commit_message: str | None = None
    """None leaves the change uncommitted."""


class ApplyResult(Struct, frozen=True):
    problem: str | None = None
    """Why nothing landed."""
    commit: str | None = None
    merged: bool = False
    rewritten: str | None = None
    """The offer as a hook or a check has rewritten it, which nobody has reviewed yet."""


class _Plan(Struct, frozen=True):
    found: CheckoutState
    tree: str
    problem: str | None = None


def checkout_state(store: Store, tree: str | None = None, plan_file: str | None = None) -> CheckoutState:
    tree, head = tree or snapshot.of_files(store).tree, revisions.head(store)
    branch = store.query("symbolic-ref", "--quiet", "HEAD")
    clean = not _is_busy(store) and _uncommitted(store, store.tree_of(head), tree) <= {plan_file}
    return CheckoutState(tree, head, branch and branch.removeprefix("refs/heads/"), clean, plan_file)


def apply_change(workspaces: Workspaces, step: str, start: CheckoutState, offer: Candidate) -> ApplyResult:
    """Apply the difference from `start` to the offer."""
    job, store = workspaces.job, workspaces.store
    if masked := find_masks(workspaces, start.tree, offer.tree):
        return ApplyResult(masked.output)
    with lock_checkout(job, workspaces.project):
        plan = job.step(f"{step}/merge", _Plan, lambda _: _plan(store, start, offer.tree), [start, offer.tree])
        if plan.problem:
            return ApplyResult(plan.problem)
        if plan.tree != offer.tree and (stopped := _check_merge(workspaces, f"{step}/checks", start, plan, offer)):
            return stopped
        made = CommitResult()
        if offer.commit_message and start.clean and plan.found.clean and plan.tree != plan.found.tree:
            commit = partial(_commit, workspaces, plan, offer.commit_message)
            made = job.step(f"{step}/commit", CommitResult, commit)
        if made.rewritten:
            return _rewritten(store, plan, offer, made.rewritten, "One of your git hooks")
        if made.problem:
            advice = "--message gives the commit another message, and --no-commit leaves the change uncommitted."
            return ApplyResult(f"{made.problem} {advice}")
        applied = job.step(f"{step}/apply", ApplyResult, lambda record: _apply(store, plan, made.commit, record))
    return replace(applied, merged=plan.tree != offer.tree)


def fast_forward(job: Job, store: Store, step: str, start: CheckoutState, commit: str) -> str | None:
    """Why the checkout could not go from `start` to `commit`, if it could not. The caller holds its lock.

    Unlike git's own, one that is killed or meets a full disk leaves no file half written, and a resume finishes it.
    """
    plan = job.step(f"{step}/merge", _Plan, lambda _: _plan_forward(store, start, store.tree_of(commit)), commit)
    if plan.problem:
        return plan.problem
    applied = job.step(f"{step}/apply", ApplyResult, lambda record: _apply(store, plan, commit, record))
    return applied.problem or (None if applied.commit else _MOVED_ON)


def _plan_forward(store: Store, start: CheckoutState, tree: str) -> _Plan:
    plan = _plan(store, start, tree)
    uncommitted = _uncommitted(store, start.tree, plan.found.tree)
    if both := [path for path in changed_paths(store, start.tree, tree) if path in uncommitted]:
        return replace(plan, problem=f"Your changes to {listed(both)} would be overwritten. Commit or stash them.")
    if _is_busy(store):
        return replace(plan, problem="A merge, or the like, is under way in the checkout. Finish it first.")
    return plan if plan.found.head == start.head else replace(plan, problem=_MOVED_ON)


def _plan(store: Store, start: CheckoutState, tree: str) -> _Plan:
    found = checkout_state(store, plan_file=start.plan_file)
    if found.branch != start.branch:
        was, now = (branch or "a detached HEAD" for branch in (start.branch, found.branch))
        return _Plan(found, tree, f"The work began on {was}, and the checkout is now on {now}. Switch back.")
    merged, conflicts = merge(store, start.tree, found.tree, tree)
    if conflicts:
        return _Plan(found, tree, _conflict(conflicts))
    if blocked := obstacles(store, found.tree, merged):
        return _Plan(
            found, tree, f"It would replace {listed(blocked)}, where you have something that git does not see."
        )
    if (lock := (store.project.git_dir or store.folder) / "index.lock").exists():
        return _Plan(found, tree, f"Another git command is at work, or has left {lock} behind.")
    return _Plan(found, merged)


def _check_merge(
    workspaces: Workspaces, step: str, start: CheckoutState, plan: _Plan, offer: Candidate
) -> ApplyResult | None:
    """Return why the merged tree cannot land, if it cannot. A check that was approved as failing does not count."""
    store, results = workspaces.store, check_tree(workspaces, step, plan.tree, plan.found.tree)
    accepted = {result.command for result in offer.checks if not result.passed}
    if broken := [result for result in results if result.blocks and result.command not in accepted]:
        return ApplyResult(f"Merged with your own changes, {failures(broken)} Its output is in {broken[0].log}.")
    # What a formatter makes of the user's own files is for them to run.
    rewritten = checked_tree(results, plan.tree)
    if set(changed_paths(store, plan.tree, rewritten)) & set(changed_paths(store, start.tree, offer.tree)):
        return _rewritten(store, plan, offer, rewritten, "Merged with your own changes, a check")
    return None


def _rewritten(store: Store, plan: _Plan, offer: Candidate, rewritten: str, by: str) -> ApplyResult:
    """Carry what was rewritten in the merged tree back into the offer."""
    problem = f"{by} rewrote {listed(changed_paths(store, plan.tree, rewritten))}."
    tree, conflicts = merge(store, plan.tree, offer.tree, rewritten)
    if conflicts or tree == offer.tree:
        return ApplyResult(f"{problem} Run it on your own files first, or approve with --no-commit.")
    return ApplyResult(problem, rewritten=tree)


def _commit(workspaces: Workspaces, plan: _Plan, message: str, record: Path) -> CommitResult:
    return commit.make_commit(workspaces, record, (plan.found.head, plan.found.branch), plan.tree, message)


def _apply(store: Store, plan: _Plan, commit: str | None, record: Path) -> ApplyResult:
    """If an earlier run was killed halfway, some of this is done already."""
    now, found = checkout_state(store, plan_file=plan.found.plan_file), plan.found
    if now != found and not ((record / "begun").exists() and now.branch == found.branch):
        return ApplyResult(_MOVED_ON)
    wanted, conflicts = merge(store, found.tree, now.tree, plan.tree)
    if conflicts := conflicts or _obstacles_of_others(store, now.tree, wanted, record):
        return ApplyResult(_conflict(conflicts))
    if commit:
        repository.adopt_commit(store, commit, found.head)
    (record / "begun").touch()
    update_files(store, now.tree, wanted)
    if commit and now.head == found.head:
        repository.move_head(store.project, commit, found.head)
    if commit := commit if revisions.head(store) == commit else None:
        paths = [entry.path for entry in changed_files(store, found.tree, plan.tree, renames=False)]
        repository.stage_as_in(store.project, commit, [*paths, *filter(None, [found.plan_file])])
    return ApplyResult(commit=commit)


def _obstacles_of_others(store: Store, current: str, wanted: str, record: Path) -> list[str]:
    """There were none when the update began, so an ignored file that is there now is one that it wrote."""
    return [] if (record / "begun").exists() else obstacles(store, current, wanted)


def _is_busy(store: Store) -> bool:
    return any((store.project.git_dir or store.folder).joinpath(name).exists() for name in _OPERATIONS_UNDER_WAY)


def _uncommitted(store: Store, committed: str, on_disk: str) -> set[str]:
    staged = split_paths(store.git("diff-index", "--cached", "--name-only", "-z", committed))
    return {*map(storable, staged), *(changed_paths(store, committed, on_disk) if on_disk != committed else [])}


def _conflict(paths: list[str]) -> str:
    return f"Your own changes conflict with it in {listed(paths)}. Undo or stash them."
