"""Finds a project's test command, and the command that installs what a changed manifest asks for."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import PurePosixPath

from copair.base.text import decode
from copair.git.store import Store, split_paths
from copair.workspace.toolchains import names
from copair.workspace.toolchains.model import ProjectFolder
from copair.workspace.toolchains.table import TOOLCHAINS

_DEPENDENCY_KEYS = re.compile(r"(?i).*dependenc.*|requires|sources?|overrides|resolutions|workspaces|members|patch")
_PROJECT_FILES = ("GNUmakefile", "makefile", "Makefile", "CMakeLists.txt", "pytest.ini", "pytest.toml", "tox.ini")


def test_command(store: Store, tree: str, folder: str) -> tuple[str, str] | None:
    """Return the test command of the nearest project at or above `folder` that has one, with its folder.

    A folder with only test files in it, such as `tests/`, counts if no project does.
    """
    fallback = None
    for place in _upwards(folder):
        files = _project_folder(store, tree, place)
        commands = (row.test_command(files) for row in TOOLCHAINS.values() if row.test_command)
        command = next(filter(None, commands), None)
        if not command:
            continue
        if not place or any(names.is_manifest(name) or name in _PROJECT_FILES for name in files.names):
            return command, place
        fallback = (command, place)
    return fallback


def install_command(store: Store, tree: str, manifests: list[str]) -> str | None:
    """Return the command, for the project's top, that installs what these manifests ask for without any script."""
    commands = []
    for manifest in manifests:
        folder, name = posixpath.split(manifest)
        rows = [row for row in TOOLCHAINS.values() if any(fnmatch(name, pattern) for pattern in row.manifests)]
        places = {place: _project_folder(store, tree, place) for place in _upwards(folder)}
        for row in rows:
            # The members of a workspace share the lock file at its top.
            place = next((place for place, files in places.items() if files.names & set(row.lock_files)), folder)
            if row.install_command and (command := row.install_command(places[place])):
                if place:
                    command = f"(cd {shlex.quote('./' + place)} && {command})"
                commands.append(command)
                break
    return " && ".join(dict.fromkeys(commands)) or None


def changes_dependencies(store: Store, before: str, after: str, manifest: str) -> bool:
    """Tell whether an edit to a manifest changes what is to be installed, and not just a script or a setting."""
    parse = {".json": json.loads, ".toml": tomllib.loads}.get(PurePosixPath(manifest).suffix)
    if not parse:
        return True
    try:
        old, new = (_read(store, tree, manifest) for tree in (before, after))
        return list(_dependencies(parse(old) if old else {})) != list(_dependencies(parse(new) if new else {}))
    except ValueError:
        return False  # the checks will say that it is broken


def _dependencies(table: object, path: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(table, dict):
        for key, value in sorted(table.items()):
            if _DEPENDENCY_KEYS.fullmatch(key) and value:
                yield f"{path}.{key}", value
            else:
                yield from _dependencies(value, f"{path}.{key}")


def _upwards(folder: str) -> list[str]:
    path = PurePosixPath(folder)
    return ["" if place == PurePosixPath() else str(place) for place in (path, *path.parents)]


def _project_folder(store: Store, tree: str, folder: str) -> ProjectFolder:
    listing = store.git("ls-tree", "-z", "--name-only", tree, "--", f"{folder or '.'}/")
    entries = {posixpath.basename(path) for path in split_paths(listing)}

    def read(name: str) -> str:
        if name not in entries:
            return ""
        return _read(store, tree, posixpath.join(folder, name))

    return ProjectFolder(entries, read, store.root / folder)


def _read(store: Store, tree: str, path: str) -> str:
    with store.blobs() as blobs:
        blob = blobs.read_path(tree, path)
    return decode(blob.data) if blob else ""
