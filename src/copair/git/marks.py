"""The marks in the index that keep git from looking at a file: assume-unchanged and skip-worktree."""

import os
import posixpath
import re
from functools import cache
from pathlib import Path

from copair.git.store import Store, join_paths

_ASSUME_UNCHANGED = "assume-unchanged"
_SKIP_WORKTREE = "skip-worktree"


def clear(store: Store, index: dict[str, str], listing: bytes) -> dict[str, str]:
    """Clear the marks in a copy of the index, and return the name of each one that the user had set, by path.

    `listing` is the output of `ls-files -v --stage -z`. People mark a file to keep a local password out of git, but
    the marks of a sparse checkout or of `core.ignoreStat` are git's own.
    """
    assumed, skipped = [], []
    for tag, path in re.findall(rb"\0([hsS]) [^\t]+\t([^\0]+)", b"\0" + listing):
        if tag.islower():
            assumed.append(os.fsdecode(path))
        if tag != b"h":
            skipped.append(os.fsdecode(path))
    by_user: dict[str, str] = {}
    for mark, paths, setting in (
        (_ASSUME_UNCHANGED, assumed, "core.ignoreStat"),
        (_SKIP_WORKTREE, _existing(store.root, skipped), "core.sparseCheckout"),
    ):
        if paths:
            store.git("update-index", f"--no-{mark}", "-z", "--stdin", stdin=join_paths(paths), env=index)
            if not _is_enabled(store, setting):
                by_user |= dict.fromkeys(paths, mark)
    return by_user


def restore(store: Store, index: dict[str, str], marks: dict[str, str]) -> None:
    """Set the marks that `clear` returned again."""
    for mark in set(marks.values()):
        paths = [path for path in marks if marks[path] == mark]
        store.git("update-index", f"--{mark}", "-z", "--stdin", stdin=join_paths(paths), env=index)


def _existing(root: Path, paths: list[str]) -> list[str]:
    """Return the paths that are on disk. A sparse checkout may lack a great many, mostly as whole folders."""

    @cache
    def has_folder(folder: str) -> bool:
        return os.path.lexists(root / folder)

    return [path for path in paths if has_folder(posixpath.dirname(path)) and os.path.lexists(root / path)]


def _is_enabled(store: Store, setting: str) -> bool:
    """Tell whether the user has enabled a setting that the store overrides. The last value is the store's own."""
    values = store.line("config", "--type=bool", "--get-all", setting).split()
    return values[-2:-1] == ["true"]
