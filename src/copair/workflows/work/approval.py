"""Bringing an approved branch into the user's checkout, with its commits as they are."""

from msgspec import Struct

from copair.base.text import listed
from copair.git import revisions
from copair.git.change import changed_paths
from copair.git.update import merge
from copair.workflows.work import branch
from copair.workspace.apply import CheckoutState, fast_forward
from copair.workspace.checks import check_tree, checked_tree, failures
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import lock_checkout


class _Route(Struct, frozen=True):
    head: str | None = None
    commit: str | None = None
    """Where the user's branch is to go from `head`. None if it has the work already."""
    problem: str | None = None


def bring_in(workspaces: Workspaces, step: str, start: CheckoutState, name: str, tip: str) -> str | None:
    """Why it could not be done, if it could not. Nothing is changed then."""
    job, store = workspaces.job, workspaces.store
    with lock_checkout(job, workspaces.project):
        route = job.step(f"{step}/route", _Route, lambda _: _route(workspaces, step, start, name, tip), tip)
        if not route.commit:
            return route.problem
        now = CheckoutState(store.tree_of(route.head), route.head, start.branch)
        return fast_forward(job, store, f"{step}/land", now, route.commit)


def _route(workspaces: Workspaces, step: str, start: CheckoutState, name: str, tip: str) -> _Route:
    store = workspaces.store
    head, on = revisions.head(store), store.query("symbolic-ref", "--quiet", "--short", "HEAD")
    if on != start.branch or not head:
        began = start.branch or "a detached HEAD"
        return _Route(problem=f"The run began on {began}, and the checkout is elsewhere. Switch back.")
    if revisions.contains(store, head, tip):
        return _Route()
    if revisions.contains(store, tip, head):
        return _Route(head, tip)
    base = revisions.merge_base(store, [head], [tip], name)
    tree, conflicts = merge(store, *map(store.tree_of, (base, head, tip)))
    if conflicts:
        advice = f"Run `git merge {name}`, then approve."
        return _Route(problem=f"Your commits conflict with it in {listed(conflicts)}. {advice}")
    if changed_paths(store, store.tree_of(tip), tree):
        results = check_tree(workspaces, f"{step}/checks-{tree[:12]}", tree, store.tree_of(head))
        if failed := failures(results):
            return _Route(problem=f"Merged with your commits, {failed}")
        if rewritten := changed_paths(store, tree, checked_tree(results, tree)):
            advice = f"Run `git merge {name}` and the checks yourself, then approve."
            return _Route(problem=f"Merged with your commits, a check rewrote {listed(rewritten)}. {advice}")
    return _Route(head, branch.make_commit(store, tree, [head, tip], f"Merge {name}\n"))
