"""Reads guidance and settings from a commit, following its symbolic links as the file system would."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file
from copair.base.text import MAX_SETTINGS_BYTES, as_text
from copair.config.project_files import DiskFiles
from copair.git.store import LINK_MODE, Blobs, Store, is_under, split_paths

MAX_LINKS = 5
_FOLDERS_PER_COMMAND = 500


class CommitFiles:
    """The `ProjectFiles` of a commit."""

    def __init__(self, store: Store, blobs: Blobs, commit: str) -> None:
        self._store = store
        self._blobs = blobs
        self._commit = commit
        self._link_targets: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        real = self.real_path(path)
        if is_secret_file(path) or is_secret_file(real):
            return None
        if _is_outside(real):
            return DiskFiles(self._store.root).read(real) if self._is_in_linked_claude_folder(real) else None
        blob = self._blobs.read_path(self._commit, real)
        if blob is None or self._link_target(real) is not None:  # the links form a loop
            return None
        name = f"{real} in the base of the change"
        if blob.too_large:
            raise Refused(f"{name} is over {MAX_SETTINGS_BYTES:,} bytes, which is the limit.")
        return as_text(blob.data, name)

    def files_below(self, folders: Iterable[str]) -> list[str]:
        found: list[str] = []
        visited: set[str] = set()
        pending = list(folders)
        while pending:
            batch, pending = pending[:_FOLDERS_PER_COMMAND], pending[_FOLDERS_PER_COMMAND:]
            named_as = {real: folder for folder in batch if (real := self.real_path(folder)) not in visited}
            visited |= set(named_as)
            outside = [real for real in named_as if _is_outside(real)]
            found += DiskFiles(self._store.root).files_below(filter(self._is_in_linked_claude_folder, outside))
            inside = [real for real in named_as if real not in outside and self._blobs.has_folder(self._commit, real)]
            for mode, path in self._entries(inside):
                real = next(real for real in named_as if is_under(path, real))
                found.append(posixpath.join(named_as[real], posixpath.relpath(path, real)))
                if mode == LINK_MODE:  # it may lead to a folder
                    pending.append(found[-1])
        return sorted(found)

    def real_path(self, path: str) -> str:
        for _ in range(MAX_LINKS):
            resolved = self._through_first_link(path)
            if resolved == path:
                break
            path = resolved
        return path

    def _through_first_link(self, path: str) -> str:
        if _is_outside(path):
            return path
        parts = path.split("/")
        for end in range(1, len(parts) + 1):
            target = self._link_target("/".join(parts[:end]))
            if target is not None:
                return posixpath.normpath(posixpath.join("", *parts[: end - 1], target, *parts[end:]))
        return path

    def _link_target(self, path: str) -> str | None:
        if path not in self._link_targets:
            self._link_targets[path] = None
            blob = self._blobs.read_path(self._commit, path)
            if blob and b"\n" not in blob.data and self._entries([path])[0][0] == LINK_MODE:
                self._link_targets[path] = os.fsdecode(blob.data)
        return self._link_targets[path]

    def _entries(self, paths: list[str]) -> list[tuple[str, str]]:
        """Return the mode and the path of each file at or below `paths`."""
        if not paths:
            return []
        lines = split_paths(self._store.git("ls-tree", "-r", "-z", self._commit, "--", *paths))
        return [(line.partition(" ")[0], line.partition("\t")[2]) for line in lines]

    def _is_in_linked_claude_folder(self, real: str) -> bool:
        """Tell whether a path lies in the base's linked `.claude`, and out of the reach of the change."""
        root = self._store.root
        on_disk = Path(os.path.realpath(root / real))
        return is_under(real, self.real_path(".claude")) and not on_disk.is_relative_to(root)


def _is_outside(path: str) -> bool:
    return path.startswith(("/", "../")) or path == ".."
