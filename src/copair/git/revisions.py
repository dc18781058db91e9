"""Which commit a change is measured from."""

import re
from typing import NamedTuple

from copair.base.errors import Refused
from copair.git.store import Store

USUAL_DEFAULT_BRANCHES = (("main", "master", "trunk", "mainline"), ("develop", "development", "dev", "default"))
MAX_COMMITS = 100


class Base(NamedTuple):
    commit: str
    name: str


class _Branch(NamedTuple):
    ref: str
    current: bool
    upstream: str
    points_to: str

    @property
    def name(self) -> str:
        return self.ref.split("/", 2 if self.ref.startswith("refs/heads/") else 3)[-1]


def head(store: Store) -> str | None:
    return store.query("rev-parse", "--quiet", "--verify", "HEAD^{commit}")


def commit_of(store: Store, revision: str) -> str:
    commit = store.query("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit or commit.startswith("^"):
        raise Refused(f"There is no commit {revision!r} here. Check the name, or run `git fetch`.")
    return commit


def is_known(store: Store, commit: str) -> bool:
    return store.query("rev-parse", "--quiet", "--verify", "--end-of-options", f"{commit}^{{commit}}") is not None


def contains(store: Store, tip: str, commit: str) -> bool:
    """`commit` may have come from a board, so only a full id counts."""
    is_id = re.fullmatch(r"[0-9a-f]{40,64}", commit) and is_known(store, commit)
    return bool(is_id) and store.query("merge-base", "--is-ancestor", commit, tip) is not None


def default_branch_names(store: Store) -> list[str]:
    try:
        return _default_names(store, _branches(store))
    except Refused:
        return []


def default_branch_refs(store: Store) -> list[str]:
    """The local one and those of the team's remotes, as last fetched."""
    if not (names := default_branch_names(store)):
        raise Refused("Cannot tell which branch is the default. Run `git remote set-head origin --auto`.")
    copies = [branch for branch in _branches(store) if branch.name in names]
    return [branch.ref for branch in copies if _is_shared(branch, copies)]


def default_base(store: Store, tip: str) -> Base:
    """Where the work left the default branch or, on that branch, where it left the upstream."""
    branches = _branches(store)
    names = _default_names(store, branches)
    name = next((b.name for b in branches if b.current and b.name in names), None)
    existing = {branch.ref for branch in branches}
    copies = [b for b in branches if b.name in ([name] if name else names)]
    upstreams = [b.upstream for b in copies if b.upstream in existing]
    if name:
        refs = upstreams or [b.ref for b in copies if b.ref == f"refs/remotes/origin/{name}"]
        if not refs:
            return Base(tip, "HEAD")
        name = refs[0].split("/", 2)[-1]
    else:
        # Either the local or the remote copy may be stale, so the newest common commit with any of them counts.
        refs = [*upstreams, *(b.ref for b in copies if _is_shared(b, copies))]
        name = " or ".join(names)
    return Base(merge_base(store, _tips(store, tip), refs, name), name)


def named_base(store: Store, tip: str, revision: str) -> Base:
    return Base(merge_base(store, _tips(store, tip), [commit_of(store, revision)], revision), revision)


def commit_range(store: Store, text: str) -> tuple[str | None, str]:
    """The base and the last commit of `REV`, `A..B` or `A...B`."""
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
    found = [base for tip in tips if (base := store.query("merge-base", tip, *refs))]
    if not found:
        raise Refused(
            f"This work shares no history with {name}. In a shallow clone, run `git fetch --unshallow`; "
            "otherwise choose the change with --base REF, --commit REV or --uncommitted."
        )
    return found[0] if len(found) == 1 else store.line("merge-base", "--independent", *found).split()[0]


def messages(store: Store, base: str | None, last: str, most: int = MAX_COMMITS) -> str:
    """The messages of the commits after `base`, newest first."""
    span = [last, f"^{base}"] if base else [last]
    output = store.git("rev-list", f"--max-count={most}", "--encoding=UTF-8", "--format=%B", *span, "--")
    return output.decode(errors="replace").strip()


def _tips(store: Store, tip: str) -> list[str]:
    """In the middle of a merge, the files also hold what is being merged."""
    merging = store.project.git_dir and (store.project.git_dir / "MERGE_HEAD").exists()
    return [tip, commit_of(store, "MERGE_HEAD")] if merging else [tip]


def _branches(store: Store) -> list[_Branch]:
    output = store.line(
        "for-each-ref", "--format=%(refname)%00%(HEAD)%00%(upstream)%00%(symref)", "refs/heads", "refs/remotes"
    )
    rows = (line.split("\0") for line in output.splitlines())
    return [_Branch(ref, mark == "*", upstream, target) for ref, mark, upstream, target in rows]


def _is_shared(branch: _Branch, copies: list[_Branch]) -> bool:
    """A colleague's fork may have this very work on its default branch, so other remotes are a last resort."""
    usual = ("refs/heads/", "refs/remotes/origin/", "refs/remotes/upstream/")
    return branch.ref.startswith(usual) or not any(copy.ref.startswith(usual) for copy in copies)


def _default_names(store: Store, branches: list[_Branch]) -> list[str]:
    """More than one where nothing says which of main and master is the stale one."""
    names = {branch.name for branch in branches if not branch.points_to}
    remote = {b.name for b in branches if b.ref.startswith("refs/remotes/") and not b.points_to}
    remote_heads = sorted((b for b in branches if b.points_to), key=lambda b: b.ref != "refs/remotes/origin/HEAD")
    declared = [name for b in remote_heads if (name := b.points_to.split("/", 3)[-1]) in names]
    # A clone of a single branch says nothing about the others, whatever its HEAD is.
    one_branch_fetched = len(remote) == 1 and not (declared and _fetches_every_branch(store))
    if declared and not one_branch_fetched:
        return declared[:1]
    for usual in USUAL_DEFAULT_BRANCHES:
        if found := [name for name in usual if name in names]:
            return found
    if (
        not one_branch_fetched
        and (first := _first_branch(store) if len(names) > 1 else min(names, default="")) in names
    ):
        return [first]
    raise Refused(
        "Cannot tell which branch is the default; this clone may lack it. Name it with --base REF, "
        "or choose the change with --commit REV or --uncommitted."
    )


def _fetches_every_branch(store: Store) -> bool:
    return "*" in (store.query("config", "--get-regexp", r"^remote\..*\.fetch$") or "")


def _first_branch(store: Store) -> str:
    """The branch on which this repository began, as far as its reflog goes back."""
    entries = store.line("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--").splitlines()
    moves = [entry.split()[3] for entry in entries if entry.startswith("checkout: moving from ")]
    return moves[-1] if moves else store.query("symbolic-ref", "--quiet", "--short", "HEAD") or ""
