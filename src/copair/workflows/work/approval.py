"""Applies an approved branch to the user's checkout, with its commits as they are."""

from msgspec import Struct

from copair.base.text import listed
from copair.git import revisions
from copair.git.change import changed_paths
from copair.git.update import merge
from copair.workflows.work import branch
from copair.workspace.apply import ApplyResult, CheckoutState, fast_forward
from copair.workspace.checks import check_tree, checked_tree, describe_failures
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import lock_checkout


class _Route(Struct, frozen=True):
    """How the user's branch gets the work."""

    head: str | None = None
    commit: str | None = None
    """Where the user's branch is to go from `head`. None if it has the work already."""
    problem: str | None = None


def apply_branch(workspaces: Workspaces, step: str, *, start: CheckoutState, name: str, tip: str) -> ApplyResult:
    """Move the user's branch forward so that it has `tip`, by a merge commit if need be. A failure changes nothing."""
    job, store = workspaces.job, workspaces.store
    with lock_checkout(job, workspaces.project):
        route = job.step(
            f"{step}/route",
            _Route,
            lambda _: _find_route(workspaces, step, start=start, name=name, tip=tip),
            inputs=tip,
        )
        if not route.commit:
            return ApplyResult(problem=route.problem)
        current = CheckoutState(store.tree_of(route.head), route.head, start.branch)
        return fast_forward(workspaces, f"{step}/land", start=current, commit=route.commit)


def _find_route(workspaces: Workspaces, step: str, *, start: CheckoutState, name: str, tip: str) -> _Route:
    store = workspaces.store
    head = revisions.head(store)
    current_branch = store.query("symbolic-ref", "--quiet", "--short", "HEAD")
    if current_branch != start.branch or not head:
        first_branch = start.branch or "a detached HEAD"
        return _Route(problem=f"The run began on {first_branch}, and the checkout is elsewhere. Switch back.")
    if revisions.contains(store, head, tip):
        return _Route()
    if revisions.contains(store, tip, head):
        return _Route(head, tip)
    return _merge_and_check(workspaces, step, name=name, head=head, tip=tip)


def _merge_and_check(workspaces: Workspaces, step: str, *, name: str, head: str, tip: str) -> _Route:
    store = workspaces.store
    base = revisions.merge_base(store, [head], [tip], name)
    tree, conflicts = merge(store, store.tree_of(base), store.tree_of(head), store.tree_of(tip))
    if conflicts:
        advice = f"Run `git merge {name}`, then approve."
        return _Route(problem=f"Your commits conflict with it in {listed(conflicts)}. {advice}")
    if changed_paths(store, store.tree_of(tip), tree):
        results = check_tree(workspaces, f"{step}/checks-{tree[:12]}", tree, base=store.tree_of(head))
        if failed := describe_failures(results):
            return _Route(problem=f"Merged with your commits, {failed}")
        if rewritten := changed_paths(store, tree, checked_tree(results, tree)):
            advice = f"Run `git merge {name}` and the checks yourself, then approve."
            return _Route(problem=f"Merged with your commits, a check rewrote {listed(rewritten)}. {advice}")
    return _Route(head, branch.make_commit(store, tree, parents=[head, tip], message=f"Merge {name}\n"))
