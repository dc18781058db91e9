"""Reads a change: what the reviewer is shown of each file, and which files are skipped, and why."""

import posixpath
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from copair.base.errors import Refused
from copair.base.secrets import is_secret_file, mask
from copair.base.text import decode, is_binary, one_line, printable, split_lines, storable
from copair.git.change import ChangedFile, Version
from copair.git.lines import Edit, LineDiffer
from copair.git.snapshot import Skipped
from copair.git.store import LINK_MODE, MAX_FILE_BYTES, SUBMODULE_MODE, Blobs, Store
from copair.workflows.review.evidence import Touched
from copair.workflows.review.listing import numbered_diff, numbered_file
from copair.workflows.review.scope import Scope

LOCK_FILES = {
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "go.sum",
    "go.work.sum",
    "packages.lock.json",
    "gradle.lockfile",
    "Package.resolved",
    ".terraform.lock.hcl",
    "pylock.toml",
}


class FileDiff(NamedTuple):
    path: str
    heading: str
    body: str


class _Texts(NamedTuple):
    old: str
    new: str


@dataclass
class ChangeContents:
    file_diffs: list[FileDiff] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    touched: dict[str, Touched] = field(default_factory=dict)
    masked: list[str] = field(default_factory=list)
    size: int = 0


def read_change(store: Store, scope: Scope, *, excludes: list[str], max_bytes: int) -> ChangeContents:
    """Return what to show of a change. Stop early, with a `size` over `max_bytes`, if there is more than that."""
    is_excluded = _matcher(excludes)
    left_out = {skipped.file for skipped in scope.left_out}
    contents = ChangeContents(skipped=[skipped for skipped in scope.left_out if scope.includes(skipped.file)])
    entries = [entry for entry in scope.entries if any(scope.includes(version.path) for version in entry.versions)]
    with store.blobs() as blobs, tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        differ = LineDiffer(Path(scratch))
        readable: list[ChangedFile] = []
        for entry in entries:
            texts = _skipped_by_name(entry, is_excluded) or _read_texts(blobs, entry)
            if isinstance(texts, Skipped):
                if texts.file not in left_out:
                    contents.skipped.append(texts)
            elif link := _skipped_link(store, scope.tree, entry, target=texts.new):
                contents.skipped.append(link)
            else:
                if entry.old and entry.new:
                    differ.add(len(readable), split_lines(texts.old), split_lines(texts.new))
                readable.append(entry)
        edits = differ.edits()
        # Each file is read again, so that a large change is never in memory all at once.
        for number, entry in enumerate(readable):
            texts = _read_texts(blobs, entry)
            assert not isinstance(texts, Skipped)
            _add_file_diff(contents, entry, texts, edits=edits.get(number, []), whole_file=scope.whole_files)
            if contents.size > max_bytes:
                break
    contents.skipped.sort(key=lambda skipped: skipped.file)
    contents.skipped = [_reported(skipped, is_excluded) for skipped in contents.skipped]
    return contents


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise Refused(f"review.exclude takes patterns as in .gitignore. {error}.") from error


def _reported(skipped: Skipped, is_excluded: Callable[[str], bool]) -> Skipped:
    """Return a skipped file as the result lists it. An excluded nested repository or submodule need not be read."""
    if not skipped.by_rule and is_excluded(skipped.file + "/"):
        return Skipped(storable(skipped.file), "excluded")
    return Skipped(storable(skipped.file), skipped.reason, skipped.by_rule)


def _skipped_by_name(entry: ChangedFile, is_excluded: Callable[[str], bool]) -> Skipped | None:
    paths = [version.path for version in entry.versions]
    if any(map(is_secret_file, paths)):
        return Skipped(entry.path, "secret")
    # To move a file into an excluded folder is still a change to the file that it was.
    if all(map(is_excluded, paths)):
        return Skipped(entry.path, "excluded")
    if all(path.endswith(".lock") or posixpath.basename(path) in LOCK_FILES for path in paths):
        return Skipped(entry.path, "lock file")
    if any(version.mode == SUBMODULE_MODE for version in entry.versions):
        return Skipped(entry.path, "submodule", by_rule=False)
    return None


def _read_texts(blobs: Blobs, entry: ChangedFile) -> _Texts | Skipped:
    """Return the old and the new text. Text that replaces a binary file is read as if it were all new."""

    def read(version: Version | None) -> str | Skipped:
        if version is None:
            return ""
        data, too_large = blobs.read(version.object_id)
        text = decode(data)
        if is_binary(text):
            return Skipped(entry.path, "binary")
        if too_large:
            was_deleted = entry.new is None
            return Skipped(entry.path, f"over {MAX_FILE_BYTES // 10**6} MB", by_rule=was_deleted)
        return text

    old, new = read(entry.old), read(entry.new)
    if isinstance(new, Skipped):
        return new
    if not isinstance(old, Skipped):
        return _Texts(old, new)
    if entry.new and old.by_rule:
        return _Texts("", new)
    return old


def _skipped_link(store: Store, tree: str, entry: ChangedFile, *, target: str) -> Skipped | None:
    """Skip a new link that leads nowhere in the project. The list of files shows its target, which is all it holds."""
    if entry.old or not entry.new or entry.new.mode != LINK_MODE:
        return None
    destination = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), target))
    if not destination.startswith(("/", "..")) and store.git("ls-tree", tree, "--", destination):
        return None
    return Skipped(entry.path, f"link to {one_line(mask(target), 200)}, which is not in the project")


def _add_file_diff(
    contents: ChangeContents, entry: ChangedFile, texts: _Texts, *, edits: list[Edit], whole_file: bool
) -> None:
    path = storable(entry.path)
    masked = _Texts(mask(texts.old), mask(texts.new))
    if masked != texts:
        contents.masked.append(path)
    old_lines, new_lines = split_lines(masked.old), split_lines(masked.new)
    if not (entry.old and entry.new):
        edits = [Edit(range(len(old_lines)), range(len(new_lines)))]
    if whole_file:
        body = "\n".join(numbered_file(new_lines))
        description = "whole file"
    else:
        body = "\n".join(numbered_diff(old_lines, new_lines, edits))
        description = ", ".join(_what_happened(entry, texts))
    contents.file_diffs.append(FileDiff(path, f"{shown_path(path)} ({description})", body))
    contents.size += len(body)
    contents.touched[path] = Touched(
        old_path=storable(entry.old.path) if entry.old else None,
        old_object=entry.old.object_id if entry.old else None,
        new_object=entry.new.object_id if entry.new else None,
        removed=[(edit.old.start + 1, edit.old.stop) for edit in edits if edit.old],
        added=[(edit.new.start + 1, edit.new.stop) for edit in edits if edit.new],
    )


def shown_path(path: str) -> str:
    return printable(path).replace("\n", "\\n")


def _what_happened(entry: ChangedFile, texts: _Texts) -> list[str]:
    """Describe the change to a file, including what its numbered lines cannot show."""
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
        facts += _line_ending_changes(texts.old, texts.new)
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
