"""Bringing approved work into the user's checkout. The checkout is touched last, and only if all else went well."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from copair.git import revisions, snapshot
from copair.git.store import Store
from copair.git.update import merge, obstacles, update_files
from copair.jobs.job import Job
from copair.project import Project
from copair.text import listed
from copair.workspace.desk import checkout_store, lock_checkout


class Position(Struct, frozen=True):
    """How the checkout stands."""

    tree: str
    head: str | None
    branch: str | None


class Landed(Struct, frozen=True):
    problem: str | None = None
    """Why nothing landed."""
    merged: bool = False


class _Plan(Struct, frozen=True):
    found: Position
    tree: str
    problem: str | None = None


def position(store: Store, tree: str | None = None) -> Position:
    branch = store.query("symbolic-ref", "--quiet", "--short", "HEAD")
    return Position(tree or snapshot.of_files(store).tree, revisions.head(store), branch)


def land(
    job: Job, project: Project, step: str, start: Position, tree: str, recheck: Callable[[str], str | None]
) -> Landed:
    """Apply the difference from `start` to `tree`. Where that takes a merge, `recheck` says what is wrong with it."""
    store = checkout_store(job, project)
    with lock_checkout(job, project):
        plan = job.step(f"{step}/merge", _Plan, lambda _: _plan(store, start, tree), [start, tree])
        merged = plan.tree != tree
        if problem := plan.problem or (recheck(plan.tree) if merged else None):
            return Landed(problem)
        return job.step(f"{step}/apply", Landed, lambda record: _apply(store, plan, merged, record))


def _plan(store: Store, start: Position, tree: str) -> _Plan:
    found = position(store)
    if found.branch != start.branch:
        was, now = (branch or "a detached HEAD" for branch in (start.branch, found.branch))
        return _Plan(found, tree, f"The work began on {was}, and the checkout is now on {now}. Switch back.")
    merged, conflicts = merge(store, start.tree, found.tree, tree)
    if conflicts:
        return _Plan(found, tree, f"Your own changes conflict with it in {listed(conflicts)}. Undo or stash them.")
    if blocked := obstacles(store, found.tree, merged):
        return _Plan(found, tree, f"It would replace {listed(blocked)}, which git does not track. Move that away.")
    return _Plan(found, merged)


def _apply(store: Store, plan: _Plan, merged: bool, record: Path) -> Landed:
    """If an earlier run was killed halfway, some files are already as they should be."""
    now = position(store)
    if now != plan.found and not ((record / "begun").exists() and now.branch == plan.found.branch):
        return Landed("The checkout changed while this was being prepared.")
    wanted, conflicts = merge(store, plan.found.tree, now.tree, plan.tree)
    if conflicts := conflicts or obstacles(store, now.tree, wanted):
        return Landed(f"Your own changes conflict with it in {listed(conflicts)}. Undo or stash them.")
    (record / "begun").touch()
    update_files(store, now.tree, wanted)
    return Landed(merged=merged)
