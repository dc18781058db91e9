"""Decides which deleted files are only listed, and where the reviewer can open them."""

import posixpath
from collections import Counter

from copair.git.store import Store

MASS_FILES = 10
MAX_SHOWN_BYTES = 40_000
MAX_SHOWN_BYTES_OF_A_FEW = 200_000
_FOLDER = ".deleted"


def only_listed(sizes: dict[str, int]) -> set[str]:
    """Return the deleted files that are not to be shown, given the size of each one's diff.

    The folders that lost least are still shown, so that one module does not vanish among a heap of fixtures.
    """
    if len(sizes) < MASS_FILES and sum(sizes.values()) <= MAX_SHOWN_BYTES_OF_A_FEW:
        return set()
    size_by_folder: Counter[str] = Counter()
    for path, size in sizes.items():
        size_by_folder[posixpath.dirname(path)] += size
    room = MAX_SHOWN_BYTES
    shown_folders = set()
    for folder, size in reversed(size_by_folder.most_common()):
        room -= size
        if room >= 0:
            shown_folders.add(folder)
    return {path for path in sizes if posixpath.dirname(path) not in shown_folders}


def free_folder(store: Store, tree: str) -> str:
    """Return a name for the folder of deleted files that `tree` does not use."""
    folder = _FOLDER
    while store.git("ls-tree", tree, "--", folder):
        folder += "_"
    return folder
