"""Bringing an approved branch into the user's checkout, with its commits as they are."""

from copair.config.model import Checks
from copair.git import revisions
from copair.git.change import changed_paths
from copair.git.update import merge
from copair.process.command import CommandFailed
from copair.text import listed
from copair.work import branch
from copair.workspace import worktree
from copair.workspace.checks import failures
from copair.workspace.committing import adopt_commit, user_git
from copair.workspace.desk import Desk, checkout_store, lock_checkout
from copair.workspace.landing import Position


def bring_in(desk: Desk, checks: Checks, step: str, start: Position, name: str, tip: str) -> str | None:
    """Why it could not be done, if it could not. Nothing is changed then."""
    store = checkout_store(desk.job, desk.project)
    with lock_checkout(desk.job, desk.project):
        head, on = revisions.head(store), store.query("symbolic-ref", "--quiet", "--short", "HEAD")
        if on != start.branch or not head:
            return f"The run began on {start.branch or 'a detached HEAD'}, and the checkout is elsewhere. Switch back."
        if revisions.contains(store, head, tip):
            return None
        wanted = tip
        if not revisions.contains(store, tip, head):
            base = revisions.merge_base(store, [head], [tip], name)
            tree, conflicts = merge(store, *map(store.tree_of, (base, head, tip)))
            if conflicts:
                return f"Your commits conflict with it in {listed(conflicts)}. Run `git merge {name}`, then approve."
            if changed_paths(store, store.tree_of(tip), tree):
                results = worktree.check_tree(desk, checks, f"{step}/checks-{tree[:12]}", tree)
                if failed := failures(results):
                    return f"Merged with your commits, {failed}"
            adopt_commit(store, wanted := branch.make_commit(store, tree, [head, tip], f"Merge {name}\n"), head)
        try:
            user_git(desk.project, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", wanted)
        except CommandFailed as error:
            return f"git says: {error.said}"
    return None
