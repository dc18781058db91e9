"""Chooses the commits that the review of a batch covers."""

from msgspec.structs import replace

from copair.base.text import one_line
from copair.git import branches, revisions, snapshot
from copair.git.store import Store
from copair.hosts.guard.commits.queue import Batch
from copair.hosts.guard.commits.reviews import BranchReview
from copair.workflows.review.change import scope
from copair.workflows.review.change.scope import Scope


def tip_of(store: Store, batch: Batch) -> str:
    """Return the branch's last commit or, without such a branch, the newest of the batch."""
    if batch.newest.branch and (tip := branches.tip(store, batch.newest.branch)):
        return tip
    return revisions.commit_of(store, batch.newest.id)


def base_of(store: Store, batch: Batch, tip: str, unsettled: BranchReview | None) -> str | None:
    """Return the merge base with the default branch, or an older commit if that would hide work that has not passed.

    It would after a quick push or merge, and on a default branch that has no remote. `unsettled` is the branch's last
    review, if that did not pass. None means that the change begins with the first commit.
    """
    merge_base = _merge_base(store, batch.newest.branch, tip)
    starts: list[str | None] = [merge_base or tip]
    for commit in batch.commits:
        if revisions.contains(store, merge_base or tip, commit.id):
            starts.append(revisions.commit_range(store, commit.id)[0])
    if unsettled and (not merge_base or revisions.contains(store, merge_base, unsettled.commit)):
        starts.append(unsettled.base)
    if None in starts:
        return None
    known = [start for start in starts if start and revisions.is_known(store, start)]
    return store.query("merge-base", "--octopus", *known) or starts[0]


def scope_of(store: Store, batch: Batch, *, base: str | None, tip: str) -> Scope:
    """Return what was committed after `base`. The files on disk are no part of it."""
    files = snapshot.of_tree(store, store.tree_of(tip))
    change = scope.between(store, store.tree_of(base), files, one_line(f"commits on {batch.name}"))
    messages = revisions.messages(store, base, tip)
    return replace(change, base=base, head=tip, branch=batch.newest.branch, commit_messages=messages, notices=[])


def _merge_base(store: Store, branch: str | None, tip: str) -> str | None:
    """Return where a branch left the default branch or, for that branch, where it left its remote copies."""
    names = revisions.default_branch_names(store)
    if not names:
        return None
    refs = revisions.default_branch_refs(store)
    if branch in names:
        refs = [ref for ref in refs if ref.startswith("refs/remotes/") and ref.endswith(f"/{branch}")]
    if not refs:
        return None
    return store.query("merge-base", tip, *refs)
