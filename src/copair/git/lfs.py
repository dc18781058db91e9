"""Finds the content that a Git LFS pointer stands for. It never downloads, and does not need git-lfs."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from copair.base.errors import Refused
from copair.git.inner_store import repository_in
from copair.git.store import Store

_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*")


class Pointer(NamedTuple):
    digest: str
    size: int


def parse_pointer(data: bytes) -> Pointer | None:
    match = _POINTER.fullmatch(data)
    if not match:
        return None
    return Pointer(match[1].decode(), int(match[2]))


class LfsObjects:
    """The LFS objects of a project, and of the repositories inside it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._storage_by_folder: dict[Path, Path | None] = {}

    def read(self, pointer: Pointer, path: str) -> bytes | None:
        """Return the content for the pointer at `path`, from LFS's storage or else from the working file."""
        digest = pointer.digest
        storages = filter(None, map(self._storage, Path(path).parents))
        files = [storage / "objects" / digest[:2] / digest[2:4] / digest for storage in storages]
        working_file = self._store.root / path
        if not working_file.is_symlink():
            files.append(working_file)
        for file in files:
            with suppress(OSError):
                if file.is_file() and file.stat().st_size == pointer.size:
                    data = file.read_bytes()
                    if hashlib.sha256(data).hexdigest() == digest:
                        return data
        return None

    def _storage(self, folder: Path) -> Path | None:
        if folder not in self._storage_by_folder:
            self._storage_by_folder[folder] = self._find_storage(folder)
        return self._storage_by_folder[folder]

    def _find_storage(self, folder: Path) -> Path | None:
        """Return where the repository at `folder`, if there is one, keeps its LFS objects."""
        store, name = self._store, "lfs"
        if folder == Path():
            git_dir = store.project.common_dir
            name = store.query("config", "--type=path", "lfs.storage") or name
        else:
            try:
                git_dir = repository_in(store, str(folder)).common_dir
            except Refused:
                return None
        return git_dir / name if git_dir else None
