"""Finds the files whose names on disk differ from the index only in case, which git overlooks under core.ignoreCase."""

import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from copair.git.store import Store


def is_ignored(store: Store) -> bool:
    return store.query("config", "--type=bool", "core.ignoreCase") == "true"


def renamed(root: Path, paths: list[str]) -> dict[str, str]:
    """Return the path on disk for each of `paths` that is there in another case."""
    on_disk = _paths_on_disk(root, paths)
    return {path: on_disk[path] for path in paths if on_disk.get(path, path) != path}


def restore(root: Path, paths: list[str]) -> None:
    """Rename files and folders on disk to the case that they have in `paths`."""
    for path, found in _paths_on_disk(root, paths).items():
        name = posixpath.basename(found)
        if name != posixpath.basename(path):
            (root / path).with_name(name).rename(root / path)


def _paths_on_disk(root: Path, paths: list[str]) -> dict[str, str]:
    """Return how each path and each folder above one is spelled on disk, a folder before what is in it.

    Names that `paths` has in two cases are taken as they are, since one file or folder on disk may stand for both.
    """
    names_in = _names_by_folder(paths)
    on_disk = {"": ""}
    folders = [""]
    for folder in folders:
        entries = _entries(root / on_disk[folder])
        unknown = {name.lower(): name for name in entries.keys() - names_in[folder]}
        twins = _in_two_cases(names_in[folder])
        for name in names_in[folder]:
            found = name
            if name not in entries and name.lower() not in twins:
                found = unknown.get(name.lower(), name)
            if found not in entries:
                continue
            path = posixpath.join(folder, name)
            on_disk[path] = posixpath.join(on_disk[folder], found)
            if path in names_in and entries[found].is_dir(follow_symlinks=False):
                folders.append(path)
    return on_disk


def _names_by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    names_in: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        while path:
            path, name = posixpath.split(path)
            if name in names_in[path]:
                break
            names_in[path].add(name)
    return names_in


def _in_two_cases(names: set[str]) -> set[str]:
    return {name for name, count in Counter(map(str.lower, names)).items() if count > 1}


def _entries(folder: Path) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}
