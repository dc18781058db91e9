"""Finds the changed files that no person writes. Only the base has a say, so that a change cannot hide itself."""

import posixpath
from collections import Counter
from pathlib import PurePosixPath

from copair.git.change import ChangedFile, attributes
from copair.git.store import Blob, Blobs, Store

_REASON_BY_ATTRIBUTE = {
    "linguist-generated": "marked as generated in the base",
    "gitlab-generated": "marked as generated in the base",
    "linguist-vendored": "marked as vendored in the base",
}
_MINIFIED = "already minified in the base"
_BUNDLE_SUFFIXES = (".js", ".mjs", ".cjs", ".css", ".js.map", ".mjs.map", ".cjs.map", ".css.map")
_MIN_BUNDLE_BYTES = 2000
_MIN_AVERAGE_LINE_BYTES = 250
_MAX_STATEMENT_BYTES = 200


def generated_files(store: Store, blobs: Blobs, base: str, entries: list[ChangedFile]) -> dict[str, str]:
    """Return the reason for each file that `base` marks as generated or vendored, or holds minified."""
    marks = _marks(store, blobs, base, [version.path for entry in entries for version in entry.versions])
    reasons = {}
    for entry in entries:
        # To move a file into a marked folder is still a change to the file that it was.
        if all(version.path in marks for version in entry.versions):
            reasons[entry.path] = marks[entry.path]
        elif _stays_minified(blobs, base, entry):
            reasons[entry.path] = _MINIFIED
    for path in _renamed_bundles(blobs, entries, reasons):
        reasons[path] = _MINIFIED
    return reasons


def _renamed_bundles(blobs: Blobs, entries: list[ChangedFile], reasons: dict[str, str]) -> list[str]:
    """Return each new bundle that takes the place of a deleted one. Bundlers put a hash of the content in the name."""

    def place_of(path: str) -> tuple[str, str]:
        return posixpath.dirname(path), PurePosixPath(path).suffix

    vacant = Counter(
        place_of(entry.path) for entry in entries if not entry.new and reasons.get(entry.path) == _MINIFIED
    )
    found = []
    for entry in entries:
        if entry.old or not entry.new or entry.path in reasons or not vacant[place_of(entry.path)]:
            continue
        if _is_minified(entry.path, blobs.read(entry.new.object_id)):
            vacant[place_of(entry.path)] -= 1
            found.append(entry.path)
    return found


def _marks(store: Store, blobs: Blobs, base: str, paths: list[str]) -> dict[str, str]:
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    files = (blobs.read_path(base, str(folder / ".gitattributes")) for folder in folders)
    if not any(name.encode() in file.data for file in files if file for name in _REASON_BY_ATTRIBUTE):
        return {}  # most reviews end here, and start no process
    return {
        path: _REASON_BY_ATTRIBUTE[name]
        for path, values in attributes(store, paths, list(_REASON_BY_ATTRIBUTE), tree=base).items()
        for name, value in values.items()
        if value in ("set", "true")
    }


def _stays_minified(blobs: Blobs, base: str, entry: ChangedFile) -> bool:
    if not all(version.path.endswith(_BUNDLE_SUFFIXES) for version in entry.versions):
        return False
    old_path = entry.versions[0].path
    if not _is_minified(old_path, blobs.read_path(base, old_path)):
        return False
    return entry.new is None or _is_minified(entry.path, blobs.read(entry.new.object_id))


def _is_minified(path: str, blob: Blob | None) -> bool:
    """Tell whether a file is long lines of statements. Source with a long string or table in it is not."""
    if blob is None or len(blob.data) < _MIN_BUNDLE_BYTES:
        return False
    data = blob.data
    if len(data) / (data.count(b"\n") + 1) < _MIN_AVERAGE_LINE_BYTES:
        return False
    if ".min." in posixpath.basename(path) or path.endswith(".map"):
        return True
    statements = data.count(b";") + data.count(b"){") + data.count(b"}.")
    return statements * _MAX_STATEMENT_BYTES > len(data)
