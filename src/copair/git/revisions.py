"""Resolves revisions, and finds the commit from which a change is measured."""

import re
from typing import NamedTuple

from copair.base.errors import Refused
from copair.git.store import Store

USUAL_DEFAULT_BRANCHES = (("main", "master", "trunk", "mainline"), ("develop", "development", "dev", "default"))
MAX_COMMITS = 100
# The files by which git remembers an unfinished command. A rebase comes first, since it can stop in a merge.
_OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Base(NamedTuple):
    commit: str
    name: str


class _Branch(NamedTuple):
    ref: str
    is_current: bool
    upstream: str
    points_to: str
    """The target of a symbolic ref, such as `refs/remotes/origin/HEAD`."""

    @property
    def name(self) -> str:
        return _branch_name(self.ref)


def head(store: Store) -> str | None:
    """Return the id of the current commit, or None before the first one."""
    return store.query("rev-parse", "--quiet", "--verify", "HEAD^{commit}")


def current_branch(store: Store) -> str | None:
    """Return the name of the branch that is checked out, or None with a detached HEAD."""
    ref = store.query("symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def commit_of(store: Store, revision: str) -> str:
    commit = store.query("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit or commit.startswith("^"):
        raise Refused(f"There is no commit {revision!r} here. Check the name, or run `git fetch`.")
    return commit


def operation_in_progress(store: Store) -> str | None:
    """Return the git command that has stopped halfway in this checkout, such as `rebase`."""
    git_dir = store.project.git_dir
    for name, command in _OPERATIONS.items():
        if git_dir and (git_dir / name).exists():
            return command
    return None


def is_known(store: Store, commit: str) -> bool:
    return store.query("rev-parse", "--quiet", "--verify", "--end-of-options", f"{commit}^{{commit}}") is not None


def contains(store: Store, tip: str, commit: str) -> bool:
    """Tell whether `commit` is in the history of `tip`. Only a full id counts, since it may come from a board."""
    if not re.fullmatch(r"[0-9a-f]{40,64}", commit) or not is_known(store, commit):
        return False
    return store.query("merge-base", "--is-ancestor", commit, tip) is not None


def default_branch_names(store: Store) -> list[str]:
    try:
        return _default_names(store, _branches(store))
    except Refused:
        return []


def default_branch_refs(store: Store) -> list[str]:
    """Return the refs of the default branch: the local one, and those of the team's remotes as last fetched."""
    names = default_branch_names(store)
    if not names:
        raise Refused("Cannot tell which branch is the default. Run `git remote set-head origin --auto`.")
    copies = [branch for branch in _branches(store) if branch.name in names]
    return [branch.ref for branch in copies if _is_shared(branch, copies)]


def default_base(store: Store, tip: str) -> Base:
    """Return the commit where the work left the default branch or, on that branch, where it left the upstream."""
    branches = _branches(store)
    names = _default_names(store, branches)
    for branch in branches:
        if branch.is_current and branch.name in names:
            return _upstream_base(store, tip, branch, branches)
    # Either the local or the remote copy may be stale, so the newest common commit with any of them counts.
    copies = [branch for branch in branches if branch.name in names]
    existing = {branch.ref for branch in branches}
    refs = [branch.upstream for branch in copies if branch.upstream in existing]
    refs += [branch.ref for branch in copies if _is_shared(branch, copies)]
    name = " or ".join(names)
    return Base(merge_base(store, _tips(store, tip), refs, name), name)


def _upstream_base(store: Store, tip: str, current: _Branch, branches: list[_Branch]) -> Base:
    """Return the commit where the current branch left its upstream or its copy on origin. With neither, `tip`."""
    existing = {branch.ref for branch in branches}
    for ref in (current.upstream, f"refs/remotes/origin/{current.name}"):
        if ref in existing:
            name = ref.split("/", 2)[-1]
            return Base(merge_base(store, _tips(store, tip), [ref], name), name)
    return Base(tip, "HEAD")


def named_base(store: Store, tip: str, revision: str) -> Base:
    """Return the commit where the work left `revision`."""
    return Base(merge_base(store, _tips(store, tip), [commit_of(store, revision)], revision), revision)


def commit_range(store: Store, text: str) -> tuple[str | None, str]:
    """Return the base and the last commit of `REV`, `A..B` or `A...B`. A root commit has no base."""
    if ".." in text:
        start, _, end = text.replace("...", "..").partition("..")
        last = commit_of(store, end or "HEAD")
        return merge_base(store, [last], [commit_of(store, start or "HEAD")], start or "HEAD"), last
    last = commit_of(store, text)
    # The commit object names its parent even where a shallow clone hides it.
    headers = store.git("cat-file", "commit", last).partition(b"\n\n")[0].splitlines()
    parent = next((line.split()[1].decode() for line in headers if line.startswith(b"parent ")), None)
    if parent and store.query("cat-file", "-e", parent) is None:
        raise Refused(f"This shallow clone lacks the parent of {text}. Run `git fetch --deepen 1`.")
    return parent, last


def merge_base(store: Store, tips: list[str], refs: list[str], name: str) -> str:
    """Return the newest commit that any of `tips` shares with `refs`. A refusal calls the refs `name`."""
    candidates = [store.query("merge-base", tip, *refs) for tip in tips]
    bases = [base for base in candidates if base]
    if not bases:
        raise Refused(
            f"This work shares no history with {name}. In a shallow clone, run `git fetch --unshallow`; "
            "otherwise choose the change with --base REF, --commit REV or --uncommitted."
        )
    if len(bases) == 1:
        return bases[0]
    return store.line("merge-base", "--independent", *bases).split()[0]


def messages(store: Store, base: str | None, last: str, most: int = MAX_COMMITS) -> str:
    """Return the messages of the commits after `base`, newest first."""
    span = [last]
    if base:
        span.append(f"^{base}")
    output = store.git("rev-list", f"--max-count={most}", "--encoding=UTF-8", "--format=%B", *span, "--")
    return output.decode(errors="replace").strip()


def _tips(store: Store, tip: str) -> list[str]:
    """Return `tip` and, during a merge, the commit being merged, whose changes the files hold too."""
    git_dir = store.project.git_dir
    if git_dir and (git_dir / "MERGE_HEAD").exists():
        return [tip, commit_of(store, "MERGE_HEAD")]
    return [tip]


def _branch_name(ref: str) -> str:
    """Return `NAME` for `refs/heads/NAME` or `refs/remotes/REMOTE/NAME`."""
    if ref.startswith("refs/heads/"):
        return ref.removeprefix("refs/heads/")
    return ref.split("/", 3)[-1]


def _branches(store: Store) -> list[_Branch]:
    output = store.line(
        "for-each-ref", "--format=%(refname)%00%(HEAD)%00%(upstream)%00%(symref)", "refs/heads", "refs/remotes"
    )
    rows = (line.split("\0") for line in output.splitlines())
    return [
        _Branch(ref, is_current=mark == "*", upstream=upstream, points_to=target)
        for ref, mark, upstream, target in rows
    ]


def _is_shared(branch: _Branch, copies: list[_Branch]) -> bool:
    """Tell whether a copy of the default branch is the team's.

    A colleague's fork may have this very work on its default branch, so other remotes are a last resort.
    """
    usual = ("refs/heads/", "refs/remotes/origin/", "refs/remotes/upstream/")
    return branch.ref.startswith(usual) or not any(copy.ref.startswith(usual) for copy in copies)


def _default_names(store: Store, branches: list[_Branch]) -> list[str]:
    """Return the default branch's name, or several if nothing says which of, say, main and master is stale."""
    real_branches = [branch for branch in branches if not branch.points_to]
    names = {branch.name for branch in real_branches}
    remote_names = {branch.name for branch in real_branches if branch.ref.startswith("refs/remotes/")}
    declared = [name for name in _remote_head_names(branches) if name in names]
    # A clone of a single branch says nothing about the others, whatever its HEAD is.
    is_single_branch_clone = len(remote_names) == 1 and not (declared and _fetches_every_branch(store))
    if declared and not is_single_branch_clone:
        return declared[:1]
    for usual in USUAL_DEFAULT_BRANCHES:
        if found := [name for name in usual if name in names]:
            return found
    if names and not is_single_branch_clone:
        if len(names) == 1:
            return list(names)
        first = _first_branch(store)
        if first in names:
            return [first]
    raise Refused(
        "Cannot tell which branch is the default; this clone may lack it. Name it with --base REF, "
        "or choose the change with --commit REV or --uncommitted."
    )


def _remote_head_names(branches: list[_Branch]) -> list[str]:
    """Return the branch that each remote's HEAD points to, origin's first."""
    heads = [branch for branch in branches if branch.points_to]
    heads.sort(key=lambda branch: branch.ref != "refs/remotes/origin/HEAD")
    return [_branch_name(branch.points_to) for branch in heads]


def _fetches_every_branch(store: Store) -> bool:
    return "*" in (store.query("config", "--get-regexp", r"^remote\..*\.fetch$") or "")


def _first_branch(store: Store) -> str:
    """Return the branch on which this repository began, as far as its reflog goes back."""
    entries = store.line("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--").splitlines()
    moves = [entry.split()[3] for entry in entries if entry.startswith("checkout: moving from ")]
    if moves:
        return moves[-1]
    return current_branch(store) or ""
