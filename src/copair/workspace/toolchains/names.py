"""Tells what a file or a folder is from its name, by the table of toolchains."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Collection, Iterable

from copair.workspace.toolchains.model import Toolchain
from copair.workspace.toolchains.table import TOOLCHAINS

_ROWS = list(TOOLCHAINS.values())
_DOCUMENT_AND_DATA_ENDINGS = (
    *(".md", ".txt", ".org", ".rtf", ".pdf", ".doc", ".docx", ".odt", ".ppt", ".pptx", ".eml", ".mbox"),
    *(".csv", ".tsv", ".xls", ".xlsx", ".ods", ".jsonl", ".ndjson", ".parquet", ".log", ".har"),
    *(".sql", ".dump", ".bak", ".db", ".db-wal", ".sqlite", ".sqlite-wal", ".sqlite3", ".sqlite3-wal"),
)


def matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    """Return a test of whether a name matches any of these shell patterns."""
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)").match


def _matcher(column: Callable[[Toolchain], Iterable[str]]) -> Callable[[str], object]:
    return matcher(pattern for row in _ROWS for pattern in column(row))


is_dependency_folder = _matcher(lambda row: row.dependency_folders)
is_build_folder = _matcher(lambda row: (*row.build_folders, *row.package_folders))
is_package_folder = _matcher(lambda row: row.package_folders)
is_tool_folder = _matcher(lambda row: row.tool_folders)
is_report = _matcher(lambda row: row.reports)
is_not_copied = _matcher(lambda row: row.not_copied)
is_lock_file = _matcher(lambda row: row.lock_files)
is_manifest = _matcher(lambda row: (*row.manifests, *row.lock_files))
_is_generated = _matcher(lambda row: (*row.generated, *row.lock_files))
_DEPENDENCY_MARKERS = {row.dependency_marker for row in _ROWS if row.dependency_marker}
_BUILD_MARKERS = {row.build_marker: row for row in _ROWS if row.build_marker}
_GENERATED_FROM = [
    (source, ending) for row in _ROWS for source, endings in row.generated_from.items() for ending in endings
]


def holds_dependencies(name: str, contents: Collection[str]) -> bool:
    """Tell whether a folder with this name and these entries holds installed packages."""
    return bool(is_dependency_folder(name)) or any(marker in contents for marker in _DEPENDENCY_MARKERS)


def build_tool(contents: Collection[str]) -> Toolchain | None:
    """Return the toolchain whose build folder has these entries, if any."""
    return next((row for marker, row in _BUILD_MARKERS.items() if marker in contents), None)


def compilers_of(paths: Iterable[str]) -> list[Toolchain]:
    """Return the toolchains that build something from any of these files."""
    file_names = {posixpath.basename(path) for path in paths}
    return [row for row in _ROWS if any(map(matcher(row.compiles), file_names))]


def is_generated(path: str, source_files: Collection[str]) -> bool:
    """Tell whether a file that git ignores was made by a build, going by its name or the source file beside it."""
    if _is_generated(posixpath.basename(path)):
        return True
    pairs = ((source, ending) for source, ending in _GENERATED_FROM if path.endswith(ending))
    return any(path.removesuffix(ending) + source in source_files for source, ending in pairs)


def is_document_or_data(name: str) -> bool:
    """Tell whether a file is of a kind in which people keep notes and records, compressed or not."""
    return re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", name.lower()).endswith(_DOCUMENT_AND_DATA_ENDINGS)
