"""Tells installed dependencies from the project's own files, even where they share a folder."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from copair.base.folders import is_dir
from copair.git.store import Store, is_under

_VIRTUALENV_MARKER = "pyvenv.cfg"
# What venv, virtualenv and uv put in an environment, and the files in which people keep its keys.
_VIRTUALENV_PART = (
    r"(?:lib(?:64)?/(?:python|pypy)\d[^/]*|Lib/site-packages|include/(?:site|python\d[^/]*))(?=/|$)"
    r"|(?:bin|Scripts)/(?:(?i:(?:pre|post)?(?:de)?activate)(?:_this)?(?:\.\w+)?|(?:python|pypy|pip)[\d.]*w?(?:\.exe)?)$"
    r"|(?:lib64|pyvenv\.cfg|pip\.conf|CACHEDIR\.TAG|\.lock)$"
)


def installed_folders(root: Path, ignored: list[str], untracked: list[str]) -> list[str]:
    """Return the untracked folders that hold dependencies, whether or not they are ignored."""
    folders = set()
    for entry in (*ignored, *untracked):
        above, found, _ = f"/{entry}/".partition("/node_modules/")
        if found:
            folders.add(f"{above}/node_modules"[1:])
        elif f"/{entry}".endswith(f"/{_VIRTUALENV_MARKER}"):
            folders.add(posixpath.dirname(entry) or ".")
    for entry in ignored:
        if entry.endswith("/") and (_is_virtualenv(root / entry) or Path(entry).name == "vendor"):
            folders.add(entry.rstrip("/"))
    return sorted(folders)


def among(store: Store, untracked: list[str], installed: list[str], index: dict[str, str]) -> dict[str, str]:
    """Return the untracked paths that were installed, each with the folder or file by which it is to be named."""
    found: dict[str, str] = {}
    for folder in installed:
        paths = [path for path in untracked if is_under(path, folder)]
        if not paths:
            continue
        parts: dict[str, str] = {}
        holds_source = bool(store.git("ls-files", "--", folder, env=index))
        if _is_virtualenv(store.root / folder):
            recorded = _installed_outside_libraries(store.root / folder)
            parts = {path: part for path in paths if (part := _virtualenv_part(store.root, folder, path, recorded))}
            holds_source |= folder == "." or len(parts) < len(paths)
        if not holds_source:
            parts = dict.fromkeys(paths, folder)
        found = parts | found
    return found


def source_filter(root: Path) -> Callable[[str, str], bool]:
    """Return a test of whether a path in a folder is source that only shares that folder with a virtual environment."""
    recorded, is_virtualenv = cache(_installed_outside_libraries), cache(_is_virtualenv)

    def is_source(path: str, folder: str) -> bool:
        return is_virtualenv(root / folder) and not _virtualenv_part(root, folder, path, recorded(root / folder))

    return is_source


def readable_folders(root: Path, installed: list[str]) -> list[str]:
    """Return the dependency folders that an agent may read.

    Of a virtual environment, that is only the libraries: people export keys in its activate script.
    """
    folders = []
    for path in installed:
        folder = root / path
        if _is_virtualenv(folder):
            folders.append(folder / "lib")
        elif folder != root:
            folders.append(folder)
    if active := os.environ.get("VIRTUAL_ENV"):
        folders.append(Path(active).resolve() / "lib")
    return sorted({str(folder) for folder in folders if is_dir(folder) and folder.resolve() == folder})


def _is_virtualenv(folder: Path) -> bool:
    return os.path.lexists(folder / _VIRTUALENV_MARKER)


def _virtualenv_part(root: Path, folder: str, path: str, recorded: set[Path]) -> str | None:
    """Return the part of the virtual environment in `folder` that a path belongs to, if any."""
    prefix = f"{folder}/".removeprefix("./")
    if part := re.match(_VIRTUALENV_PART, path.removeprefix(prefix)):
        return prefix + part[0]
    if root / path in recorded:
        return path
    return None


def _installed_outside_libraries(virtualenv: Path) -> set[Path]:
    """Return the scripts and data files that the environment's packages record as theirs."""
    files: set[Path] = set()
    for record in virtualenv.glob("lib/*/site-packages/*.dist-info/RECORD"):
        with suppress(OSError):
            for path in re.findall(rb"(?m)^\.\./[^,\n]+", record.read_bytes()):
                files.add(Path(os.path.normpath(record.parent.parent / os.fsdecode(path))))
    return files
