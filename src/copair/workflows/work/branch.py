"""The integration branch. It only ever moves forward, and only from the tip on which the work was checked."""

import os
import time

from copair.base.errors import Failure, Refused
from copair.base.process.command import CommandFailed
from copair.git import branches, revisions
from copair.git.store import Store
from copair.workflows.work.model import Target
from copair.workspace.repository import adopt_commit, user_git

POLLS_AFTER_REJECTION = 4
SECONDS_BETWEEN_POLLS = 0.5
MAX_NAME_BYTES = 200


def choose_target(store: Store, name: str, remote: str | None) -> Target:
    """Return the branch that a run will build on. Refuse one that it could not, or must not, move."""
    project = store.project
    head = revisions.head(store)
    if not head:
        raise Refused("This repository has no commit yet. A run starts from one.")
    _refuse_a_bad_name(store, name)
    if remote and remote not in store.line("remote").split():
        raise Refused(f"There is no remote {remote!r}. `git remote` lists them.")
    if name in revisions.default_branch_names(store):
        raise Refused(f"{name} is the default branch, and nobody has approved this work yet. Choose another --branch.")
    try:
        user_git(project, "var", "GIT_COMMITTER_IDENT")
    except CommandFailed as error:
        raise Refused("git does not know who commits. Set user.name and user.email.") from error
    target = Target(name, head, remote)
    _refuse_if_checked_out(store, target)
    existing = existing_tip(store, target)
    return Target(name, existing or head, remote, existed=existing is not None)


def tip(store: Store, target: Target) -> str:
    return existing_tip(store, target) or target.first_tip


def existing_tip(store: Store, target: Target) -> str | None:
    if not target.remote:
        return branches.tip(store, target.name)
    ref = _ref(target)
    rows = user_git(store.project, "ls-remote", "--", target.remote, ref).decode().splitlines()
    commit = {name: commit for commit, name in map(str.split, rows)}.get(ref)
    if commit:
        # Fetch even if the commit is here: a fetch in progress (git 2.39) writes it before its files.
        # This one updates no reference, so builds can fetch side by side.
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--refmap=")
        user_git(store.project, "fetch", *quietly, "--", target.remote, ref)
    return commit


def has_moved(store: Store, target: Target, commit: str) -> bool:
    """Tell whether the branch exists, and is elsewhere than at `commit`."""
    return existing_tip(store, target) not in (None, commit)


def users_tip(store: Store, began_on: str | None) -> str | None:
    """Return the last commit of the branch on which a run began or, if there is no such branch, of the checkout."""
    name = branches.name_now(store, began_on)
    return (name and branches.tip(store, name)) or revisions.head(store)


def advance(store: Store, target: Target, old: str, new: str) -> bool:
    """Move the branch from `old` to `new`. Return False if somebody else has moved it first."""
    ref = _ref(target)
    _refuse_if_checked_out(store, target)
    if target.existed and not target.remote and not existing_tip(store, target):
        # To make it again would bring back the commits that the user threw away with it.
        raise Failure("refused", f"{target.name} has been deleted or renamed. Restore it, or cancel the run.")
    adopt_commit(store, new, old)
    try:
        if target.remote:
            user_git(store.project, "push", "--quiet", "--no-follow-tags", "--", target.remote, f"{new}:{ref}")
        else:
            expected = old if existing_tip(store, target) else ""
            store.git("update-ref", "-m", "copair work", ref, new, expected)  # the store runs no hook
    except CommandFailed:
        # Whoever holds the reference's lock has not moved it yet.
        for _ in range(POLLS_AFTER_REJECTION):
            if tip(store, target) != old:
                return False
            time.sleep(SECONDS_BETWEEN_POLLS)
        raise
    return True


def make_commit(store: Store, tree: str, parents: list[str], message: str) -> str:
    """Make a commit without the user's hooks, which would run code that no person has read outside any sandbox."""
    return store.line("commit-tree", tree, *(f"-p{parent}" for parent in parents), stdin=message.encode())


def _refuse_a_bad_name(store: Store, name: str) -> None:
    """Refuse a name that git would reject, now and not once the first task has been built."""
    if len(os.fsencode(name)) > MAX_NAME_BYTES:
        raise Refused(f"The branch's name is over {MAX_NAME_BYTES} bytes, which is the limit.")
    if name.startswith("-") or name == "HEAD" or store.query("check-ref-format", f"refs/heads/{name}") is None:
        raise Refused(f"git does not take {name!r} as the name of a branch.")
    for other in store.line("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines():
        if name.startswith(f"{other}/") or other.startswith(f"{name}/"):
            raise Refused(f"git cannot have a branch {name} beside {other}. Choose another --branch.")


def _refuse_if_checked_out(store: Store, target: Target) -> None:
    if not target.remote and (folder := store.line("for-each-ref", "--format=%(worktreepath)", _ref(target))):
        raise Failure("refused", f"{target.name} is checked out in {folder}, so it cannot be moved. Switch away.")


def _ref(target: Target) -> str:
    return f"refs/heads/{target.name}"
