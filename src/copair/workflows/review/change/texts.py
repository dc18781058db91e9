"""Reads both versions of a changed file as text: with its content for an LFS pointer, and a notebook's pictures out."""

from typing import NamedTuple

from copair.base.text import Decoded, decode_with_encoding, is_binary
from copair.git.change import ChangedFile, Version
from copair.git.lfs import LfsObjects, parse_pointer
from copair.git.snapshot import MAX_UNTRACKED_BYTES, Skipped
from copair.git.store import MAX_FILE_BYTES, Blob, Blobs, Store
from copair.workflows.review.change.notebooks import is_notebook, without_pictures

_NO_TEXT = Decoded("", "utf_8")
_TOO_LARGE = f"over {MAX_FILE_BYTES // 10**6} MB"


class FileTexts(NamedTuple):
    entry: ChangedFile
    """The file, with the objects that hold these very texts."""
    old: Decoded
    new: Decoded


class _Side(NamedTuple):
    version: Version | None
    decoded: Decoded


class TextReader:
    """Reads changed files, and writes to the store each text that differs from what git holds."""

    def __init__(self, store: Store, blobs: Blobs) -> None:
        self._store = store
        self._blobs = blobs
        self._lfs = LfsObjects(store)

    def read(self, entry: ChangedFile) -> FileTexts | Skipped:
        """Return the old and the new text. Text that replaces a binary file is read as if it were all new."""
        new = self._read_side(entry, entry.new)
        if isinstance(new, Skipped):
            return new
        old = self._read_side(entry, entry.old)
        if isinstance(old, Skipped):
            if not (entry.new and old.by_rule):
                return old
            old = _Side(entry.old, _NO_TEXT)
        return FileTexts(ChangedFile(old.version, new.version), old.decoded, new.decoded)

    def _read_side(self, entry: ChangedFile, version: Version | None) -> _Side | Skipped:
        if version is None:
            return _Side(None, _NO_TEXT)
        stored = self._blobs.read(version.object_id)
        blob = self._content(version, stored)
        if isinstance(blob, str):
            return Skipped(entry.path, blob)
        decoded = decode_with_encoding(blob.data)
        if is_binary(decoded.text):
            return Skipped(entry.path, "binary")
        data = blob.data
        if is_notebook(version.path) and (text := without_pictures(decoded.text)) != decoded.text:
            decoded = Decoded(text, decoded.encoding)
            data = text.encode()
        if blob.too_large or len(data) > MAX_FILE_BYTES:
            return Skipped(entry.path, _TOO_LARGE, by_rule=entry.new is None)
        if data != stored.data:
            version = version._replace(object_id=self._store.line("hash-object", "-w", "--stdin", stdin=data))
        return _Side(version, decoded)

    def _content(self, version: Version, stored: Blob) -> Blob | str:
        """Return what a file really holds, or why that cannot be had. A notebook may be large, for its pictures."""
        notebook = is_notebook(version.path)
        if pointer := parse_pointer(stored.data):
            if pointer.size > (MAX_UNTRACKED_BYTES if notebook else MAX_FILE_BYTES):
                return f"in Git LFS, and {_TOO_LARGE}"
            data = self._lfs.read(pointer, version.path)
            if data is None:
                return "in Git LFS, and not downloaded; `git lfs fetch` gets it"
            return Blob(data, too_large=False)
        if notebook and stored.too_large:
            return Blob(self._store.git("cat-file", "blob", version.object_id), too_large=False)
        return stored
