"""Finds which of a project's secret values its ordinary source holds too.

The answer for the current commit is cached, so that only the files which differ from it are searched.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from copair.base import records
from copair.base.errors import Failure
from copair.base.homes import private_folder
from copair.base.secrets import is_secret_file
from copair.base.text import storable
from copair.git import revisions
from copair.git.store import Store, split_paths

MAX_VALUES = 300
# With more changed files than this, the whole tree is searched, since their names have to fit on a command line.
MAX_CHANGED_FILES = 200


class _Matches(Struct):
    tree: str
    by_path: dict[str, list[str]]
    """The values in each file that has any. No secret file is among these."""


def found_in(store: Store, tree: str, values: set[str], carried: list[str]) -> set[str]:
    """Return the values that are in a file of `tree`, other than the secret and the `carried` ones."""
    shortest = sorted(values, key=lambda value: (len(value), value))[:MAX_VALUES]
    wanted = [value for value in shortest if "\0" not in value]
    if not wanted:
        return set()
    search = _Search(store, wanted, carried)
    matches = search.in_tree(tree, known=search.in_head())
    return {value for found in matches.by_path.values() for value in found}


class _Search:
    def __init__(self, store: Store, values: list[str], carried: list[str]) -> None:
        self._store = store
        self._values = values
        self._carried = carried

    def in_head(self) -> _Matches | None:
        """Return the matches in the current commit, and cache them."""
        head = revisions.head(self._store)
        if not head:
            return None
        key = records.digest(ascii([self._values, sorted(self._carried)]))
        file = private_folder(self._store.project.cache / "source-values") / f"{key}.json"
        known = records.read_if_intact(file, _Matches)
        if known and known.tree == head:
            return known
        matches = self.in_tree(head, known)
        records.write(file, matches, durable=False)
        return matches

    def in_tree(self, tree: str, known: _Matches | None) -> _Matches:
        """Return the matches in a tree, going on from those in another where that is possible."""
        changed = self._changed_paths(known.tree, tree) if known else None
        if not known or changed is None or len(changed) > MAX_CHANGED_FILES:
            return _Matches(tree, self._grep(tree, paths=()))
        stale = set(map(storable, changed))
        by_path = {path: found for path, found in known.by_path.items() if path not in stale}
        if changed:  # to git, no paths are all paths
            by_path |= self._grep(tree, changed)
        return _Matches(tree, by_path)

    def _changed_paths(self, earlier: str, tree: str) -> list[str] | None:
        """Return the paths that differ, or None if `earlier` has been collected as garbage."""
        options = ["-r", "-z", "--name-only", "--no-renames"]
        offline = {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone would try to fetch it
        with suppress(Failure):
            return split_paths(self._store.git("diff-tree", *options, earlier, tree, "--", env=offline))
        return None

    def _grep(self, tree: str, paths: Sequence[str]) -> dict[str, list[str]]:
        self._store.fetch_files_of(tree)
        options = ["--fixed-strings", "--only-matching", "-I", "-z", "--no-color", "--no-line-number", "--no-column"]
        patterns = [word for value in self._values for word in ("-e", value)]
        output = self._store.query("grep", *options, *patterns, tree, "--", *paths) or ""
        by_path: dict[str, list[str]] = {}
        for name, value in dict.fromkeys(re.findall(r"([^\0]*)\0([^\n]*)\n?", output)):
            path = name.removeprefix(f"{tree}:")
            if not is_secret_file(path) and path not in self._carried:
                by_path.setdefault(storable(path), []).append(storable(value))
        return by_path
