"""Looks up local branches, and follows one through its renames. Its reflog moves with it, and records each."""

import re

from copair.git import revisions
from copair.git.store import Store

_RENAMED_FROM = "Branch: renamed refs/heads/"


def tip(store: Store, name: str) -> str | None:
    """Return a branch's last commit, or None if there is no such branch."""
    return store.query("rev-parse", "--quiet", "--verify", f"refs/heads/{name}")


def created_at(store: Store, name: str) -> int:
    """Return the time at which a branch was last created, or 0 if its reflog does not say."""
    creation = re.search(r"(?m)^\S+@\{(\d+)\} branch: (?:Created from|Reset to) ", _reflog(store, name))
    return int(creation[1]) if creation else 0


def former_names(store: Store, name: str) -> list[str]:
    """Return the names from which a branch was renamed, latest first."""
    return [former for _, former in _renames(_reflog(store, name))]


def is_same_branch(store: Store, *, old: str | None, new: str | None, since: float) -> bool:
    """Tell whether the branch `new` is the one that was called `old` at the time `since`. None is a detached HEAD."""
    if old == new or not old or not new:
        return old == new
    old_is_gone = tip(store, old) is None
    reflog = _reflog(store, new)
    if not reflog:  # it has expired, or is switched off, so a rename would have left no trace
        return old_is_gone
    return any(former == old and (old_is_gone or time >= int(since)) for time, former in _renames(reflog))


def name_now(store: Store, name: str | None) -> str | None:
    """Return what a branch is called now. One that was deleted keeps its name."""
    if not name or tip(store, name):
        return name
    if renamed := renamed_to(store, name):
        return renamed
    current = revisions.current_branch(store)
    if current and tip(store, current) and is_same_branch(store, old=name, new=current, since=0):
        return current
    return name


def renamed_to(store: Store, name: str) -> str | None:
    """Return the branch that once had this name."""
    options = ("--walk-reflogs", "--no-show-signature", "--fixed-strings", "--format=%gD")
    selector = store.line("log", "-1", *options, f"--grep-reflog={_RENAMED_FROM}{name} to ", "--branches", "--")
    return selector.partition("@{")[0].removeprefix("refs/heads/") or None


def _renames(reflog: str) -> list[tuple[int, str]]:
    """Return the time of each rename, and the name before it."""
    renames = re.findall(rf"(?m)^\S+@\{{(\d+)\}} {_RENAMED_FROM}(\S+) to ", reflog)
    return [(int(time), former) for time, former in renames]


def _reflog(store: Store, name: str) -> str:
    options = ["--walk-reflogs", "--ignore-missing", "--no-show-signature", "--date=unix", "--format=%gd %gs"]
    return store.line("log", *options, f"refs/heads/{name}", "--")
