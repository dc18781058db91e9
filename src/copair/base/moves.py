"""Rewrites the absolute paths in a project's records after the project has moved."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from copair.base import records
from copair.base.folders import is_plain_file
from copair.base.identity import Move, moved
from copair.base.process.locks import try_lock

_ALTERNATES = "objects/info/alternates"
# What a person or a model wrote stays as it is, even if it begins with a path.
_TEXT_FIELDS = {"answer", "output", "prompt", "question", "quote", "summary", "task", "text", "title"}
_Record = dict[str, Any]


class _Job(Struct):
    complete: bool = False


class _Reservation(Struct):
    slot: Path
    root: Path


class _Workspaces(Struct):
    reserved: dict[str, _Reservation] = {}


def follow(moves: list[Move], state: Path, record_folders: list[Path]) -> bool:
    """Update the jobs in `state`, and the records that the project itself holds in `record_folders`.

    Return False if a job was left out because it is running. Calling this again does no harm.
    """
    paths = _Paths(moves)
    for folder in record_folders:
        paths.update_records(folder.glob("*/[!.]*.json"))
    for store in (*state.glob("*/objects"), *state.glob("*/git/objects")):
        paths.update_alternates(store.parent)
    updated = [_update_job(record.parent, paths) for record in state.glob("jobs/*/job.json")]
    return all(updated)


def _update_job(job: Path, paths: "_Paths") -> bool:
    paths.update_alternates(job / "git")
    files = list(job.glob("[!.]*.json"))
    if not any(map(paths.changes, files)):
        return True
    lock = try_lock(job / "worker.lock")
    if not lock:
        return False
    with lock:
        record = records.read_if_intact(job / "job.json", _Job)
        if record and not record.complete:
            _update_steps(job, paths)
            _update_workspaces(job, paths)
        paths.update_records(files)  # last, so that an update that is cut short is made again
    return True


def _update_steps(job: Path, paths: "_Paths") -> None:
    """Update the steps' results. Their inputs may have held the old paths, and so can no longer be compared."""
    for file in job.glob("steps/**/done.json"):
        if step := records.read_if_intact(file, _Record):
            records.write(file, {**paths.inside(step), "inputs": None})


def _update_workspaces(job: Path, paths: "_Paths") -> None:
    workspaces = records.read_if_intact(job / "workspaces.json", _Workspaces) or _Workspaces()
    for reserved in workspaces.reserved.values():
        paths.update_records([reserved.slot / "contents.json"])
        paths.update_alternates(reserved.root / ".git")
    for git_dir in job.glob("worktree/*/.git"):  # of a job that 0.1.0 began
        paths.update_alternates(git_dir)


class _Paths:
    """Turns old paths into new ones."""

    def __init__(self, moves: list[Move]) -> None:
        self._moves = moves

    def inside(self, value: Any) -> Any:
        """Return a JSON value with each path in it moved."""
        if isinstance(value, str) and "\n" not in value:
            return moved(value, self._moves)
        if isinstance(value, list):
            return [self.inside(item) for item in value]
        if isinstance(value, dict):
            return value | {name: self.inside(item) for name, item in value.items() if not _is_text(name, item)}
        return value

    def changes(self, file: Path) -> bool:
        record = records.read_if_intact(file, _Record)
        return bool(self.inside(record) != record)

    def update_records(self, files: Iterable[Path]) -> None:
        for file in filter(is_plain_file, files):
            if self.changes(file):
                records.write(file, self.inside(records.read(file, _Record)))

    def update_alternates(self, repository: Path) -> None:
        file = repository / _ALTERNATES
        if not is_plain_file(file):
            return
        before = os.fsdecode(file.read_bytes()).split("\n")
        after = [moved(line, self._moves) for line in before]
        if after != before:
            records.write_bytes(file, os.fsencode("\n".join(after)))


def _is_text(name: str, value: object) -> bool:
    return name in _TEXT_FIELDS and isinstance(value, str)
