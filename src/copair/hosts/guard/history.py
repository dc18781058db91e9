"""Works out what each commit would hold without the work that was committed here during a session."""

from collections.abc import Iterable
from typing import NamedTuple

from copair.git.reflog import Move
from copair.git.store import Store
from copair.git.update import merge


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    authorship: str
    """The author, date and subject, which a rebase or a cherry-pick keeps."""


class History:
    """The commits that lead to `tips` and that no review has covered. Those that `moves` made are the session's."""

    def __init__(self, store: Store, moves: list[Move], tips: list[str], reviewed: list[str]) -> None:
        self.store = store
        self.conflicts: set[str] = set()
        """The files in which what git brought could not be merged without help."""
        made = [move for move in moves if not move.is_checkout]
        tips = [*tips, *(move.new for move in made)]
        self._commits = _commits(store, tips, without=reviewed)
        self._own = self._own_moves(made)
        self._originals: dict[str, _Commit] = {}
        if self._own:
            self._originals = {commit.authorship: commit for commit in _commits(store, reviewed, tips).values()}
        self._nearest_own: dict[str, set[str]] = {}
        for commit in self._commits.values():
            self._nearest_own[commit.id] = {commit.id}
            if commit.id not in self._own:
                self._nearest_own[commit.id] = set().union(*map(self.nearest_own, commit.parents))
        self._trees: dict[str | None, str] = {}

    def nearest_own(self, commit: str | None) -> set[str]:
        """Return the session's newest commits in the history of `commit`."""
        return self._nearest_own.get(commit or "", set())

    def without_own_work(self, commit: str | None) -> str:
        """Return the tree of `commit` as it would be if the session had written nothing."""
        while commit and commit in self._own and self._is_plain(commit):
            commit = self._own[commit].old
        if commit not in self._trees:
            self._trees[commit] = self._compute(commit)
        return self._trees[commit]

    def take_out(self, commit: str, tree: str) -> str:
        """Return `tree` without the session's work in `commit`. A file in conflict goes back to before that work."""
        return merge(self.store, self.store.tree_of(commit), self.without_own_work(commit), tree).tree

    def merged(self, tree: str, commit: str, other: str) -> str:
        """Return `tree`, which stands for `commit`, with what merging `other` brings."""
        base = self.store.query("merge-base", commit, other)
        return self.combine(self.without_own_work(base), local=tree, incoming=self.without_own_work(other))

    def picked(self, tree: str, commit: str) -> str:
        """Return `tree` with what picking `commit` brings."""
        parent = self.store.query("rev-parse", "--quiet", "--verify", f"{commit}^")
        return self.combine(self.without_own_work(parent), local=self.without_own_work(commit), incoming=tree)

    def combine(self, base: str, *, local: str, incoming: str) -> str:
        """Merge two trees. A file in conflict is taken from `incoming`, so that its resolution shows as a change."""
        result = merge(self.store, base, incoming, local)
        self.conflicts.update(result.conflicts)
        return result.tree

    def _own_moves(self, made: list[Move]) -> dict[str, Move]:
        """Return the move that made each of the session's commits. A clean copy of another's commit is not one."""
        made = [move for move in made if move.new in self._commits]
        written = {self._commits[move.new].authorship for move in made if not move.is_clean_pick}
        own: dict[str, Move] = {}
        for move in made:
            if move.new not in own and self._commits[move.new].authorship in written and not self._goes_back(move, own):
                own[move.new] = move
        return own

    def _goes_back(self, move: Move, own: dict[str, Move]) -> bool:
        """Tell whether a move only returned to an earlier commit, as `git update-ref` can."""
        if move.old in self._commits[move.new].parents:
            return False
        earlier, pending = set(), [move.old]
        while pending:
            commit = pending.pop()
            if commit and commit in self._commits and commit not in earlier:
                earlier.add(commit)
                pending += self._commits[commit].parents
                if commit in own:
                    pending.append(own[commit].old)
        return move.new in earlier

    def _is_plain(self, commit: str) -> bool:
        """Tell whether all that one of the session's commits changed is the session's writing."""
        details = self._commits[commit]
        is_amendment = self._own[commit].old not in details.parents
        return is_amendment or (len(details.parents) == 1 and details.authorship not in self._originals)

    def _compute(self, commit: str | None) -> str:
        if not commit or commit not in self._own:
            tree = self.store.tree_of(commit)
            nearest = self.nearest_own(commit)
            for own in reversed([own for own in self._commits if own in nearest]):
                tree = self.take_out(own, tree)
            return tree
        details = self._commits[commit]
        first, *others = details.parents
        tree = self.without_own_work(first)
        if not others:
            return self.picked(tree, self._originals[details.authorship].id)
        for other in others:
            tree = self.merged(tree, first, other)
        return tree


def _commits(store: Store, tips: Iterable[str], without: Iterable[str]) -> dict[str, _Commit]:
    """Return the commits that lead to `tips` and not to `without`, parents first."""
    names = "".join(f"{name}\n" for name in (*tips, *(f"^{commit}" for commit in without)))
    options = ["--topo-order", "--reverse", "--ignore-missing", "--no-commit-header", "--format=%H%x00%P%x00%ae %at %s"]
    output = store.line("rev-list", *options, "--stdin", stdin=names.encode())
    rows = (line.split("\0", 2) for line in output.split("\n") if line)
    return {commit: _Commit(commit, parents.split(), authorship) for commit, parents, authorship in rows}
