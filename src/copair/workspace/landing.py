"""Bringing approved work into the user's checkout. The checkout is touched last, and only if all else went well."""

from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.config.model import Checks
from copair.git import revisions, snapshot
from copair.git.change import changed_files, changed_paths
from copair.git.store import Store, split_paths
from copair.git.update import merge, obstacles, update_files
from copair.jobs.job import Job
from copair.text import listed, storable
from copair.workspace import committing, repository, worktree
from copair.workspace.checks import CheckResult, failures
from copair.workspace.committing import Made
from copair.workspace.desk import Desk, checkout_store, lock_checkout

_OPERATIONS_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")
_MOVED_ON = "The checkout changed while this was being prepared."


class Position(Struct, frozen=True):
    """How the checkout stands."""

    tree: str
    head: str | None
    branch: str | None
    clean: bool = False
    plan_file: str | None = None
    """An approved plan that is not committed yet leaves the checkout clean, and goes into the build's commit."""


class Offer(NamedTuple):
    tree: str
    checks: list[CheckResult]
    commit_message: str | None = None
    """None leaves the change uncommitted."""


class Landed(Struct, frozen=True):
    problem: str | None = None
    """Why nothing landed."""
    commit: str | None = None
    merged: bool = False


class _Plan(Struct, frozen=True):
    found: Position
    tree: str
    problem: str | None = None


def position(store: Store, tree: str | None = None, plan_file: str | None = None) -> Position:
    tree, head = tree or snapshot.of_files(store).tree, revisions.head(store)
    branch = store.query("symbolic-ref", "--quiet", "HEAD")
    clean = not _is_busy(store) and _uncommitted(store, store.tree_of(head), tree) <= {plan_file}
    return Position(tree, head, branch and branch.removeprefix("refs/heads/"), clean, plan_file)


def land(desk: Desk, checks: Checks, step: str, start: Position, offer: Offer) -> Landed:
    """Apply the difference from `start` to the offer."""
    job, store = desk.job, checkout_store(desk.job, desk.project)
    with lock_checkout(job, desk.project):
        plan = job.step(f"{step}/merge", _Plan, lambda _: _plan(store, start, offer.tree), [start, offer.tree])
        if plan.problem:
            return Landed(plan.problem)
        if plan.tree != offer.tree and (broken := _broken_by_merge(desk, checks, f"{step}/checks", plan.tree, offer)):
            return Landed(f"Merged with your own changes, {broken}")
        made = Made()
        if offer.commit_message and start.clean and plan.found.clean and plan.tree != plan.found.tree:
            made = job.step(f"{step}/commit", Made, lambda record: _commit(desk, checks, plan, offer, record))
        if made.problem:
            return Landed(f"{made.problem} With --no-commit, the change is left uncommitted.")
        landed = job.step(f"{step}/apply", Landed, lambda record: _apply(store, plan, made.commit, record))
    return replace(landed, merged=plan.tree != offer.tree)


def fast_forward(job: Job, store: Store, step: str, start: Position, commit: str) -> str | None:
    """Why the checkout could not go from `start` to `commit`, if it could not. The caller holds its lock.

    Unlike git's own, one that is killed or meets a full disk leaves no file half written, and a resume finishes it.
    """
    plan = job.step(f"{step}/merge", _Plan, lambda _: _plan_forward(store, start, store.tree_of(commit)), commit)
    if plan.problem:
        return plan.problem
    landed = job.step(f"{step}/apply", Landed, lambda record: _apply(store, plan, commit, record))
    return landed.problem or (None if landed.commit else _MOVED_ON)


def _plan_forward(store: Store, start: Position, tree: str) -> _Plan:
    plan = _plan(store, start, tree)
    uncommitted = _uncommitted(store, start.tree, plan.found.tree)
    if both := [path for path in changed_paths(store, start.tree, tree) if path in uncommitted]:
        return replace(plan, problem=f"Your changes to {listed(both)} would be overwritten. Commit or stash them.")
    if _is_busy(store):
        return replace(plan, problem="A merge, or the like, is under way in the checkout. Finish it first.")
    return plan if plan.found.head == start.head else replace(plan, problem=_MOVED_ON)


def _plan(store: Store, start: Position, tree: str) -> _Plan:
    found = position(store, plan_file=start.plan_file)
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


def _broken_by_merge(desk: Desk, checks: Checks, step: str, merged: str, offer: Offer) -> str | None:
    """A check that was approved as failing does not count."""
    results = worktree.check_tree(desk, checks, step, merged, then_back_to=offer.tree)
    accepted = {result.command for result in offer.checks if not result.passed}
    broken = [result for result in results if not result.passed and result.command not in accepted]
    return f"{failures(broken)} Its output is in {broken[0].log}." if broken else None


def _commit(desk: Desk, checks: Checks, plan: _Plan, offer: Offer, record: Path) -> Made:
    assert offer.commit_message
    worktree.reset(desk, plan.tree)
    found = plan.found
    made = committing.make_commit(
        desk, record, found.head, found.branch, plan.tree, offer.commit_message, checks.timeout_seconds
    )
    worktree.reset(desk, offer.tree)
    return made


def _apply(store: Store, plan: _Plan, commit: str | None, record: Path) -> Landed:
    """If an earlier run was killed halfway, some of this is done already."""
    now, found = position(store, plan_file=plan.found.plan_file), plan.found
    if now != found and not ((record / "begun").exists() and now.branch == found.branch):
        return Landed(_MOVED_ON)
    wanted, conflicts = merge(store, found.tree, now.tree, plan.tree)
    if conflicts := conflicts or _obstacles_of_others(store, now.tree, wanted, record):
        return Landed(_conflict(conflicts))
    if commit:
        repository.adopt_commit(store, commit, found.head)
    (record / "begun").touch()
    update_files(store, now.tree, wanted)
    if commit and now.head == found.head:
        repository.move_head(store.project, commit, found.head)
    if commit := commit if revisions.head(store) == commit else None:
        paths = [entry.path for entry in changed_files(store, found.tree, plan.tree, renames=False)]
        repository.stage_as_in(store.project, commit, [*paths, *filter(None, [found.plan_file])])
    return Landed(commit=commit)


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
