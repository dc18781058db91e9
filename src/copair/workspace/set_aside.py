"""Keeps and names what was written in a workspace and cannot be applied, before the workspace is used again."""

import os
import posixpath
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from msgspec import Struct

from copair.base import records
from copair.base.text import listed, storable
from copair.git import snapshot
from copair.jobs.folder import JobFolder
from copair.workspace import leftovers
from copair.workspace.sync.inventory import signature
from copair.workspace.workspace import Workspace

# More changes than this in one folder of dependencies or build output come from running the tool.
MAX_EDITS_BY_HAND = 200
PATHS_SHOWN = 20
_NOTICE_START = "Not part of the change, and so kept in"


class _OutputAuthors(Struct, frozen=True):
    """Who made the files that look like a build's output. Only the user's are worth keeping."""

    writer: dict[str, int] = {}
    """The signature of each as the writer's last turn left it."""
    user: set[str] = set()


def save(workspace: Workspace, job: JobFolder, in_tree: Collection[str], after_turn: bool = False) -> list[str]:
    """Copy what was written and is not `in_tree` to the job's folder, and return its paths. This runs no git.

    Output that has changed since the last call is the user's, unless a writer's turn has just ended.
    """
    found = leftovers.in_workspace(workspace, in_tree)
    paths = sorted([*found.work, *_users_output(workspace, job, found.output, after_turn=after_turn)])
    leftovers.keep_copies(workspace.root, paths, job.set_aside)
    return paths


def names_of(workspace: Workspace, paths: list[str]) -> list[str]:
    """Return the paths with a new repository, or a folder that is ignored as a whole, standing for all in it."""
    if not paths:
        return []
    repositories = [posixpath.dirname(path) for path in paths if path.endswith("/.git")]
    folders = [f"{path}/" for path in repositories if not workspace.mirror.was_copied(path)]
    folders += [entry for entry in snapshot.ignored_paths(workspace.store) if entry.endswith("/")]
    named = (next((folder for folder in folders if path.startswith(folder)), path) for path in paths)
    return [storable(path) for path in dict.fromkeys(named)]


def notices(job: JobFolder, names: list[str]) -> list[str]:
    """Return the notice that says where these paths are kept, if there are any."""
    if not names:
        return []
    notice = f"{_NOTICE_START} {job.set_aside}: {listed(names, PATHS_SHOWN)}."
    if ".git" in names:
        notice += " That .git has the commits that were made in the workspace, and `git fetch` can take them from it."
    return [f"{notice} Ignored, secret and very large files, and nested repositories, cannot be applied."]


def add_to_results(job: JobFolder, names: list[str]) -> None:
    """Name what was set aside in the results that a job had written before it was cancelled."""
    for file in (job.result_file, job.handoff_file):
        if result := records.read_optional(file, dict[str, Any]):
            unlisted = sorted({*result.get("unlisted", []), *names})
            others = [notice for notice in result["notices"] if not notice.startswith(_NOTICE_START)]
            result |= {"unlisted": unlisted, "set_aside": job.set_aside, "notices": [*others, *notices(job, unlisted)]}
            records.write(file, result)


def _users_output(workspace: Workspace, job: JobFolder, output: dict[str, str | None], after_turn: bool) -> list[str]:
    file = job.path / "output-authors.json"
    authors = records.read_optional(file, _OutputAuthors) or _OutputAuthors()
    signatures = {}
    for path in output:
        with suppress(FileNotFoundError):  # a build may still be running
            signatures[storable(path)] = signature(os.lstat(workspace.root / path))
    by_writer = authors.writer
    if after_turn:
        by_writer = {path: value for path, value in signatures.items() if path not in authors.user}
    changed = [path for path in output if signatures.get(storable(path)) != by_writer.get(storable(path))]
    changes_in = Counter(output[path] for path in changed)
    by_user = [path for path in changed if not output[path] or changes_in[output[path]] <= MAX_EDITS_BY_HAND]
    if output:
        records.write(file, _OutputAuthors(by_writer, set(map(storable, by_user))))
    return by_user
