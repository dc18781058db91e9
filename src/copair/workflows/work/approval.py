"""Applies an approved branch to the user's checkout, with its commits as they are."""

import shlex

from msgspec import Struct

from copair.base.text import listed
from copair.git import branches, revisions
from copair.git.change import changed_paths
from copair.git.store import Store
from copair.git.update import merge
from copair.workflows.build.reruns import Reruns, fixes_to_keep
from copair.workflows.work import branch
from copair.workflows.work.attempts import build_result
from copair.workflows.work.model import Request, Result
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


def apply_branch(workspaces: Workspaces, step: str, request: Request, report: Result) -> ApplyResult:
    """Move the user's branch forward so that it has the reported commit, by a merge commit if need be.

    The result's commit is where the user's branch then is. A failure changes nothing.
    """
    job, store = workspaces.job, workspaces.store
    with lock_checkout(job, workspaces.project):
        route = job.step(
            f"{step}/route", _Route, lambda _: _find_route(workspaces, step, request, report), inputs=report.tip
        )
        if not route.commit:
            return ApplyResult(problem=route.problem, commit=route.head)
        # The checks, or a crash, may have left the user time to change the branch. A begun update must be finished.
        has_begun = (job.folder.steps / step / "land/apply/begun").exists()
        if not has_begun and (problem := _change_to_branch(store, request, report)):
            return ApplyResult(problem=problem)
        current = CheckoutState(
            store.tree_of(route.head), route.head, branches.name_now(store, request.build.start.branch)
        )
        return fast_forward(workspaces, f"{step}/land", start=current, commit=route.commit)


def _find_route(workspaces: Workspaces, step: str, request: Request, report: Result) -> _Route:
    store, start, tip = workspaces.store, request.build.start, report.tip
    head = branch.users_tip(store, start.branch)
    is_merged = head is not None and revisions.contains(store, head, tip)
    if (tip == report.base or is_merged) and not branch.has_moved(store, request.target, tip):
        return _Route(head)
    if problem := _change_to_branch(store, request, report) or _wrong_checkout(store, start):
        return _Route(problem=problem)
    if not head:
        return _Route(problem="Your branch has no commit any more, so there is nothing to merge the run into.")
    if problem := _lost_commits(store, start, report, head):
        return _Route(problem=problem)
    if not revisions.contains(store, tip, head):
        return _merge_and_check(workspaces, step, request, report, head=head)
    if not _was_checked(request, report):
        failure = _failed_checks(workspaces, step, store.tree_of(tip), head=head)
        if failure:
            advice = "Fix that on the branch, or merge it yourself, then approve."
            return _Route(problem=f"On {report.branch} as it is now, {failure} {advice}")
    return _Route(head, tip)


def _change_to_branch(store: Store, request: Request, report: Result) -> str | None:
    """Return how the run's branch differs from the report that the user has approved, if it does."""
    name, now = report.branch, branch.existing_tip(store, request.target)
    if now == report.tip:
        return None
    if now:
        return f"{name} has changed since the report that you approved. This one is of the branch as it is now."
    if renamed := branches.renamed_to(store, name):
        return f"{name} has been renamed. Run `{shlex.join(['git', 'branch', '-m', renamed, name])}`, then approve."
    return (
        f"{name} has been deleted. To have its work after all, make the branch again, or apply the patch that "
        "`copair jobs show --diff` prints for this run. Otherwise cancel the run."
    )


def _wrong_checkout(store: Store, start: CheckoutState) -> str | None:
    wanted = branches.name_now(store, start.branch)
    if revisions.current_branch(store) == wanted:
        return None
    if wanted and not branches.tip(store, wanted):
        advice = f"Run `git switch -c {shlex.quote(wanted)}` where the work is to go, then approve."
        return f"The run began on {wanted}, which no longer exists. {advice}"
    return f"The run began on {wanted or 'a detached HEAD'}, and the checkout is elsewhere. Switch back."


def _lost_commits(store: Store, start: CheckoutState, report: Result, head: str) -> str | None:
    """Return a problem if the run's branch would bring back commits that the user has taken off their own."""
    for own in (start.head, report.base):
        if not own or not revisions.is_known(store, own):
            continue
        fork = store.query("merge-base", own, report.tip)
        if fork and not revisions.contains(store, head, fork):
            rebase = shlex.join(["git", "rebase", "--onto", head[:10], fork[:10], report.branch])
            return (
                f"{report.branch} is built on {fork[:10]}, which your branch no longer has, and would bring it back. "
                f"Run `{rebase}`, switch back, then approve."
            )
    return None


def _merge_and_check(workspaces: Workspaces, step: str, request: Request, report: Result, *, head: str) -> _Route:
    store, name, tip = workspaces.store, report.branch, report.tip
    base = store.query("merge-base", head, tip)
    if not base:
        return _Route(problem=f"{name} shares no history with your branch. Rebase it onto yours, then approve.")
    tree, conflicts = merge(store, store.tree_of(base), store.tree_of(head), store.tree_of(tip))
    if conflicts:
        advice = f"Run `git merge {name}`, then approve."
        return _Route(problem=f"Your commits conflict with it in {listed(conflicts)}. {advice}")
    needs_checks = tree != store.tree_of(tip) or not _was_checked(request, report)
    if needs_checks and (failure := _failed_checks(workspaces, step, tree, head=head)):
        advice = f"Run `git merge {name}` and the checks yourself, then approve."
        return _Route(problem=f"Merged with your commits, {failure} {advice}")
    if tree != store.tree_of(tip) and (undone := _undone_fixes(workspaces, step, request, report, merged=tree)):
        advice = f"Fix that, or run `git merge {name}` yourself, then approve."
        return _Route(problem=f"Merged with your commits, the script of {listed(undone)} fails again. {advice}")
    return _Route(head, branch.make_commit(store, tree, parents=[head, tip], message=f"Merge {name}\n"))


def _undone_fixes(workspaces: Workspaces, step: str, request: Request, report: Result, *, merged: str) -> list[str]:
    """Return the names of the builds' fixed findings whose scripts pass on the branch, and fail on `merged`."""
    reruns, on_branch = Reruns(workspaces, request.build), workspaces.store.tree_of(report.tip)
    names = []
    for attempt in report.last_attempts:
        build = build_result(workspaces.job.folder.sibling(attempt.job))
        if not build or report.state_of(attempt) != "integrated":
            continue
        failing = reruns.failing(step, merged, fixes_to_keep(build.findings, request.build))
        failing_anyway = reruns.failing(step, on_branch, failing)  # a later task may have changed the behaviour
        names += [f"{finding.id} in {attempt.task}" for finding in failing if finding not in failing_anyway]
    return names


def _was_checked(request: Request, report: Result) -> bool:
    """Tell whether the run has checked the reported commit: it began there, or one of its builds made it."""
    return report.tip in (request.target.first_tip, *(item.attempt.commit for item in report.items))


def _failed_checks(workspaces: Workspaces, step: str, tree: str, *, head: str) -> str | None:
    """Run the checks on `tree`, and return the end of a sentence that says what is wrong, if anything is."""
    store = workspaces.store
    results = check_tree(workspaces, f"{step}/checks-{tree[:12]}", tree, base=store.tree_of(head))
    if failed := describe_failures(results):
        return failed
    if rewritten := changed_paths(store, tree, checked_tree(results, tree)):
        return f"a check rewrote {listed(rewritten)}."
    return None
