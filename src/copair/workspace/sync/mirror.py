"""Makes a copy match an inventory. Only what differs by stat, on either side, is removed and copied."""

import marshal
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from copair.base import records
from copair.base.folders import delete
from copair.base.secrets import mask
from copair.base.text import SAMPLE_BYTES
from copair.workspace.sync import files
from copair.workspace.sync.inventory import Folder, Inventory, Role, signature
from copair.workspace.sync.relocation import Relocation

MANIFEST_VERSION = 1
READ_WHOLE_UP_TO_BYTES = 4_000_000
CLONED_FROM_BYTES = 16_000
LONG_AGO_NS = 86_400 * 10**9
BACKDATED_BY_NS = 20 * 365 * 86_400 * 10**9
_LIBRARY_SOURCE = (".js", ".mjs", ".cjs", ".ts", ".map", ".py")

Entries = dict[str, int]


class Mirror:
    """A copy, and a manifest of how both sides stood when each of its files was written."""

    def __init__(self, root: Path, manifest: Path) -> None:
        self.root = root
        self._manifest = manifest
        self._settings: tuple[str, list[bytes], bool] | None = None
        self._folders: dict[str, tuple[Entries, Entries]] = {}
        self.rewritten: set[str] = set()
        """The files that differ from their originals."""
        self.aged: set[str] = set()
        """The binaries that hold the checkout's path, and were given an old time so that they are rebuilt."""
        with suppress(FileNotFoundError, EOFError, ValueError, TypeError):
            version, *contents = marshal.loads(manifest.read_bytes())
            if version == MANIFEST_VERSION:
                self._settings, self._folders, self.rewritten, self.aged = contents

    def update(self, inventory: Inventory, copier: "Copier", only: Callable[[str], bool] | None = None) -> bool:
        """Make the copy match the inventory, or just the paths that `only` accepts.

        Tell whether the original had changed since the last update.
        """
        if not only and self._settings != copier.settings:
            self._settings, self._folders = copier.settings, {}
        if self.root.is_symlink() or not self.root.is_dir():
            delete(self.root)
            self.root.mkdir(parents=True)
        self.root.chmod(0o755)
        had_changed = was_written = False
        for path, folder in inventory.folders.items():
            copier.on_tick()
            original, copied = self._folders.get(path, ({}, {}))
            present = self._entries(path)
            if present is not None and (folder.entries != original or present != copied):
                had_changed |= folder.entries != original
                was_written |= self._update_folder(path, folder, present, copier, only)
        if was_written or had_changed:
            if not only:
                self._folders = {path: sides for path, sides in self._folders.items() if path in inventory.folders}
            contents = (MANIFEST_VERSION, self._settings, self._folders, self.rewritten, self.aged)
            records.write_bytes(self._manifest, marshal.dumps(contents))
        return had_changed

    def changes(self, enters: Callable[[str, Entries], bool], path: str = "") -> Iterator[str]:
        """Yield the files that were added or changed since they were copied, in the folders that `enters` accepts."""
        present = self._entries(path) or {}
        if path and not enters(path, present):
            return
        copied = self._folders.get(path, ({}, {}))[1]
        for name, value in present.items():
            child = f"{path}/{name}" if path else name
            if value < 0 and name != ".git":
                yield from self.changes(enters, child)
            elif value >= 0 and value != copied.get(name):
                yield child

    def was_copied(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self._folders.get(folder, ({}, {}))[0]

    def is_untouched(self, path: str) -> bool:
        """Tell whether a file was copied, and has not changed since."""
        folder, _, name = path.rpartition("/")
        try:
            return self._folders[folder][1][name] == signature(os.lstat(f"{self.root}/{path}"))
        except (KeyError, OSError):
            return False

    def _entries(self, path: str) -> Entries | None:
        """Return what is in a folder of the copy, in the form of `Folder.entries`, or None if it is not there."""
        entries = {}
        try:
            with os.scandir(f"{self.root}/{path}") as found:
                for entry in found:
                    info = entry.stat(follow_symlinks=False)
                    is_folder = entry.is_dir(follow_symlinks=False)
                    entries[entry.name] = -(info.st_mode & 0o777 or 1) if is_folder else signature(info)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        return entries

    def _update_folder(
        self, path: str, folder: Folder, present: Entries, copier: "Copier", only: Callable[[str], bool] | None
    ) -> bool:
        """Update one folder's own entries, and tell whether that changes the manifest."""
        prefix = f"{path}/" if path else ""
        before = self._folders.get(path, ({}, {}))
        original, copied = dict(before[0]), dict(before[1])
        for name in present.keys() | original.keys() | folder.entries.keys():
            wanted, found = folder.entries.get(name), present.get(name)
            is_current = wanted == original.get(name) and found == copied.get(name)
            if is_current or (only and not only(prefix + name)):
                continue
            target = f"{self.root}/{prefix}{name}"
            stays_a_folder = wanted is not None and found is not None and wanted < 0 and found < 0
            if found is not None and not stays_a_folder:
                delete(target)
            self.rewritten.discard(prefix + name)
            self.aged.discard(prefix + name)
            original.pop(name, None)
            copied.pop(name, None)
            if wanted is not None and wanted < 0:
                os.makedirs(target, exist_ok=True)
                os.chmod(target, -wanted)
                original[name] = copied[name] = wanted
            elif wanted is not None and copier.copy(self, prefix + name, folder.roles.get(name, folder.role), folder):
                original[name], copied[name] = wanted, signature(os.lstat(target))
        self._folders[path] = original, copied
        return (original, copied) != before


class Copier:
    """Copies one file in the way that its role asks for."""

    def __init__(
        self,
        origin: Path,
        relocation: Relocation,
        on_tick: Callable[[], None],
        can_clone: bool = False,
        masks_keys: bool = False,
        prebuilt: Path | None = None,
    ) -> None:
        self.on_tick = on_tick
        self.settings = (str(origin), relocation.needles, masks_keys)
        """If these change, nothing that was copied before can be kept."""
        self.unreadable: list[str] = []
        self._origin = origin
        self._relocation = relocation
        self._can_clone = can_clone
        self._masks_keys = masks_keys
        self._prebuilt = prebuilt

    def copy(self, mirror: Mirror, path: str, role: Role, folder: Folder) -> bool:
        """Copy a file, and tell whether it was still there to be read."""
        source, target = f"{self._prebuilt if role == Role.PREBUILT else self._origin}/{path}", f"{mirror.root}/{path}"
        if role == Role.LENT:
            os.symlink(source, target)
            return True
        try:
            descriptor = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            return False
        except PermissionError:
            self.unreadable.append(path)
            return False
        except OSError:
            link = os.readlink(source)
            os.symlink(link if role == Role.SOURCE else self._relocation.of_text(link), target)
            return True
        try:
            self._copy_contents(mirror, path, role, folder, descriptor, source)
        finally:
            os.close(descriptor)
        return True

    def _copy_contents(self, mirror: Mirror, path: str, role: Role, folder: Folder, opened: int, source: str) -> None:
        info, target = os.fstat(opened), f"{mirror.root}/{path}"
        is_searched = role not in (Role.SOURCE, Role.PREBUILT) and not path.endswith(".pyc")
        data = os.read(opened, info.st_size) if info.st_size <= READ_WHOLE_UP_TO_BYTES else None
        holds_path = is_searched and self._holds_path(path, role, opened, data)
        if data is None and holds_path and b"\0" not in os.read(opened, SAMPLE_BYTES):
            data = Path(source).read_bytes()
        text = data
        mtime = info.st_mtime_ns
        if holds_path and data is not None and b"\0" not in data:
            text = self._relocation.of_bytes(data)
        elif holds_path and role != Role.DEPENDENCY and not folder.is_backdated:
            mtime = LONG_AGO_NS
            mirror.aged.add(path)
        if folder.is_backdated and role != Role.PREBUILT:
            mtime = max(mtime - BACKDATED_BY_NS, LONG_AGO_NS)
        # People export keys in a virtual environment's `activate`, and generators copy them into source.
        if self._masks_keys and text and (role == Role.GENERATED or "bin/activate" in path) and b"\0" not in text:
            text = os.fsencode(mask(os.fsdecode(text)))
        if text != data:
            mirror.rewritten.add(path)
        if text is None or (self._can_clone and text == data and info.st_size >= CLONED_FROM_BYTES):
            files.copy(source, target)
            os.utime(target, ns=(mtime, mtime))
        else:
            _write(target, text, info.st_mode & 0o777, mtime)

    def _holds_path(self, path: str, role: Role, opened: int, data: bytes | None) -> bool:
        is_library = role == Role.DEPENDENCY and path.endswith(_LIBRARY_SOURCE) and "editable" not in path
        if is_library and self._relocation.is_ambiguous:
            return False
        if data is not None:
            return self._relocation.occurs_in(data)
        if role == Role.DEPENDENCY:  # a large file there is a program or a library, which is never rewritten
            return False
        with mmap.mmap(opened, 0, access=mmap.ACCESS_READ) as mapped:
            return any(mapped.find(needle) >= 0 for needle in self._relocation.needles)


def _write(path: str, data: bytes, mode: int, mtime: int) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        os.fchmod(descriptor, mode)
        os.utime(descriptor, ns=(mtime, mtime))
    finally:
        os.close(descriptor)
