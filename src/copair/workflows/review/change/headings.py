"""Words what happened to each file, for its heading and for the reviewer's list of files."""

import posixpath
from collections import Counter, defaultdict

from copair.base.text import count, printable
from copair.git.snapshot import Skipped
from copair.git.store import LINK_MODE
from copair.workflows.review.change.texts import FileTexts

MAX_ROWS_PER_REASON = 400


def skipped_rows(skipped: list[Skipped]) -> list[str]:
    """Return a row for each skipped file or, where too many share a reason, for each of their folders."""
    paths_by_reason = defaultdict(list)
    for entry in skipped:
        paths_by_reason[entry.reason].append(entry.file)
    return [
        f"{shown_path(name)} (not shown: {reason})"
        for reason, paths in paths_by_reason.items()
        for name in _files_or_folders(paths)
    ]


def _files_or_folders(paths: list[str]) -> list[str]:
    if len(paths) <= MAX_ROWS_PER_REASON:
        return paths
    folders = Counter(map(posixpath.dirname, paths))
    if len(folders) > MAX_ROWS_PER_REASON:
        folders = Counter(posixpath.dirname(path).partition("/")[0] for path in paths)
    return [f"{count(files, 'file')} in {folder or '.'}/" for folder, files in folders.items()]


def shown_path(path: str) -> str:
    return printable(path).replace("\n", "\\n")


def what_happened(texts: FileTexts) -> list[str]:
    """Describe the change to a file, including what its numbered lines cannot show."""
    entry = texts.entry
    if entry.old is None:
        facts = ["added"]
    elif entry.new is None:
        facts = ["deleted"]
    elif entry.old.path != entry.new.path:
        facts = [f"renamed from {shown_path(entry.old.path)}"]
    else:
        facts = ["modified"]
    if entry.versions[-1].mode == LINK_MODE:
        facts.append("symbolic link")
    if entry.old and entry.new:
        if entry.old.mode != entry.new.mode:
            facts.append(f"mode {entry.old.mode} to {entry.new.mode}")
        if texts.old.text and texts.old.encoding != texts.new.encoding:
            facts.append(f"encoding {texts.old.encoding} to {texts.new.encoding}")
        facts += _line_ending_changes(texts.old.text, texts.new.text)
    return facts


def _line_ending_changes(old: str, new: str) -> list[str]:
    changes = []
    if "\r\n" in new and "\r\n" not in old:
        changes.append("line endings now CRLF")
    if "\r\n" in old and "\r\n" not in new:
        changes.append("line endings now LF")
    if old and new.endswith("\n") and not old.endswith("\n"):
        changes.append("final newline added")
    if new and old.endswith("\n") and not new.endswith("\n"):
        changes.append("final newline removed")
    return changes
