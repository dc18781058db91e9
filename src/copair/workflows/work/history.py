"""Tells whether a task's work is in a commit, whatever the user has since done to the history."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from copair.board.model import Task
from copair.git import revisions
from copair.git.store import Store
from copair.git.update import merge
from copair.workspace.keys import files_with_new_keys


class _Change(NamedTuple):
    """The trees before and after a commit."""

    before: str
    after: str


def job_trailer(job_id: str) -> str:
    """Return the line that marks a build's commit. Unlike the commit's id, it survives a rebase or a squash."""
    return f"Copair-Job: {job_id}"


def builds_between(store: Store, base: str, tip: str) -> list[str]:
    """Return the ids of the builds that made the commits after `base`, oldest first."""
    messages = store.line("rev-list", "--reverse", "--format=%B", tip, f"^{base}", "--")
    return re.findall(job_trailer(r"([\w-]+)"), messages)


def files_with_keys(store: Store, base: str, tip: str) -> list[str]:
    """Return the files to which a commit after `base` adds a key, even if a later commit takes it out again."""
    commits = store.line("rev-list", "--no-merges", tip, f"^{base}", "--").split()
    changes = {_Change(store.tree_of(base), store.tree_of(tip)), *(_change_of(store, commit) for commit in commits)}
    return sorted({path for change in changes if change for path in files_with_new_keys(store, *change)})


def tasks_in(store: Store, tip: str, tasks: Sequence[Task]) -> list[Task]:
    """Return the tasks whose work `tip` has. Work that was edited counts; work that was dropped or undone does not."""
    built = {task.commit_id for task in tasks if task.commit_id}
    return [task for task in tasks if _has_work(store, tip, task, built)]


def was_undone(store: Store, tip: str, commit: str) -> bool:
    """Tell whether the change of a commit in the history of `tip` has been taken out again."""
    return _was_reverted(store, tip, commit) or _lacks_all_of(store, tip, commit)


def _has_work(store: Store, tip: str, task: Task, built: set[str]) -> bool:
    original = task.commit_id if task.commit_id and _is_here(store, task.commit_id) else None
    if original and revisions.contains(store, tip, original):
        copy: str | None = original
        if built.issuperset(store.line("rev-list", tip, f"^{original}", "--").split()):
            return True  # only other tasks have come after it
    else:
        copy = _rewritten_commit(store, tip, task)

    commit = original or copy
    if not commit:
        return False
    change = _change_of(store, commit)
    if not change:  # a shallow clone has only the history to go by
        return bool(copy) and not _was_reverted(store, tip, commit)
    if change.before == change.after:  # another task had done the same, or the user has emptied the commit
        return bool(original and copy)
    if _has_already(store, tip, change):
        return True
    if not copy or _was_reverted(store, tip, copy):
        return False
    if not _lacks_all_of(store, tip, commit):
        return True
    return any(_is_undone_by(store, commit, other) for other in built - {commit})


def _rewritten_commit(store: Store, tip: str, task: Task) -> str | None:
    """Return what a rebase, an amend or a squash has made of the task's commit."""
    if not task.job:
        return None
    return store.line("rev-list", "-1", "--fixed-strings", f"--grep={job_trailer(task.job)}", tip, "--") or None


def _was_reverted(store: Store, tip: str, commit: str) -> bool:
    """Tell whether `git revert` has undone a commit, by a commit that is not itself reverted."""
    reverts = store.line("rev-list", f"--grep=^This reverts commit {commit}", tip, f"^{commit}", "--").split()
    return any(not _was_reverted(store, tip, revert) for revert in reverts)


def _is_undone_by(store: Store, commit: str, other: str) -> bool:
    if not _is_here(store, other) or not revisions.contains(store, other, commit):
        return False
    return _lacks_all_of(store, other, commit) and not _lacks_all_of(store, f"{other}^", commit)


def _lacks_all_of(store: Store, tip: str, commit: str) -> bool:
    """Tell whether reverting a commit at `tip` would find nothing left to undo."""
    change = _change_of(store, commit)
    if not change or change.before == change.after:
        return False
    return _has_already(store, tip, _Change(before=change.after, after=change.before))


def _has_already(store: Store, tip: str, change: _Change) -> bool:
    tree = store.tree_of(tip)
    merged, conflicts = merge(store, change.before, tree, change.after)
    return merged == tree and not conflicts


def _change_of(store: Store, commit: str) -> _Change | None:
    if not revisions.is_known(store, f"{commit}^"):
        return None
    return _Change(store.tree_of(f"{commit}^"), store.tree_of(commit))


def _is_here(store: Store, commit: str) -> bool:
    """Tell whether a text from the board is the full id of a commit that git has."""
    return revisions.contains(store, commit, commit)
