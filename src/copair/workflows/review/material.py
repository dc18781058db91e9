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
from copair.git.change import Entry, Version
from copair.git.lines import Edit, LineDiffer
from copair.git.snapshot import Skipped
from copair.git.store import LINK_MODE, MAX_FILE_BYTES, SUBMODULE_MODE, Blobs, Store
from copair.workflows.review.evidence import Touched
from copair.workflows.review.listing import numbered_diff, numbered_file
from copair.workflows.review.scope import Scope

LOCK_FILES = frozenset(
    {
        *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "go.work.sum"),
        *("packages.lock.json", "gradle.lockfile", "Package.resolved", ".terraform.lock.hcl", "pylock.toml"),
    }
)


class FileDiff(NamedTuple):
    path: str
    heading: str
    body: str


@dataclass
class ChangeContents:
    file_diffs: list[FileDiff] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    touched: dict[str, Touched] = field(default_factory=dict)
    masked: list[str] = field(default_factory=list)
    size: int = 0


def read_change(store: Store, scope: Scope, excludes: list[str], most_bytes: int) -> ChangeContents:
    """Stops early, with a `size` over `most_bytes`, if there is more to show than that."""
    is_excluded = _matcher(excludes)
    left_out = {skipped.file for skipped in scope.left_out}
    reading = ChangeContents(skipped=[skipped for skipped in scope.left_out if scope.includes(skipped.file)])
    entries = [e for e in scope.entries if any(scope.includes(v.path) for v in e.versions)]
    with store.blobs() as blobs, tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        differ = LineDiffer(Path(scratch))
        readable: list[Entry] = []
        for entry in entries:
            found = _skipped_by_name(entry, is_excluded) or _texts(blobs, entry)
            if isinstance(found, Skipped):
                reading.skipped += [found] if found.file not in left_out else []
            elif skipped := _stray_link(store, scope.tree, entry, found[1]):
                reading.skipped.append(skipped)
            else:
                if entry.old and entry.new:
                    differ.add(len(readable), *map(split_lines, found))
                readable.append(entry)
        edits = differ.edits()
        # Each file is read again, so that a large change is never in memory all at once.
        for number, entry in enumerate(readable):
            texts = _texts(blobs, entry)
            assert not isinstance(texts, Skipped)
            _add_file_diff(reading, entry, *texts, edits.get(number, []), scope.whole_files)
            if reading.size > most_bytes:
                break
    reading.skipped = [_reported(skipped, is_excluded) for skipped in sorted(reading.skipped, key=lambda s: s.file)]
    return reading


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise Refused(f"review.exclude takes patterns as in .gitignore. {error}.") from error


def _reported(skipped: Skipped, is_excluded: Callable[[str], bool]) -> Skipped:
    """To exclude a nested repository or a submodule is to say that it need not be read."""
    if not skipped.by_rule and is_excluded(skipped.file + "/"):
        return Skipped(storable(skipped.file), "excluded")
    return Skipped(storable(skipped.file), skipped.reason, skipped.by_rule)


def _skipped_by_name(entry: Entry, is_excluded: Callable[[str], bool]) -> Skipped | None:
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


def _texts(blobs: Blobs, entry: Entry) -> tuple[str, str] | Skipped:
    """The old and the new text. Text that replaces a binary file is read as if it were all new."""

    def read(version: Version | None) -> str | Skipped:
        if version is None:
            return ""
        data, too_large = blobs.read(version.object_id)
        if is_binary(text := decode(data)):
            return Skipped(entry.path, "binary")
        return Skipped(entry.path, f"over {MAX_FILE_BYTES // 10**6} MB", by_rule=not entry.new) if too_large else text

    old, new = read(entry.old), read(entry.new)
    if isinstance(new, Skipped):
        return new
    if isinstance(old, Skipped):
        return ("", new) if entry.new and old.by_rule else old
    return old, new


def _stray_link(store: Store, tree: str, entry: Entry, target: str) -> Skipped | None:
    """A new link that leads nowhere in the project. Its target is all there is to it, and the file list shows that."""
    if entry.old or not entry.new or entry.new.mode != LINK_MODE:
        return None
    destination = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), target))
    if not destination.startswith(("/", "..")) and store.git("ls-tree", tree, "--", destination):
        return None
    return Skipped(entry.path, f"link to {one_line(mask(target), 200)}, which is not in the project")


def _add_file_diff(
    reading: ChangeContents, entry: Entry, old: str, new: str, edits: list[Edit], whole_file: bool
) -> None:
    path = storable(entry.path)
    masked_old, masked_new = mask(old), mask(new)
    if (masked_old, masked_new) != (old, new):
        reading.masked.append(path)
    old_lines, new_lines = split_lines(masked_old), split_lines(masked_new)
    if not (entry.old and entry.new):
        edits = [Edit(range(len(old_lines)), range(len(new_lines)))]
    body = "\n".join(numbered_file(new_lines) if whole_file else numbered_diff(old_lines, new_lines, edits))
    what = "whole file" if whole_file else ", ".join(_what_happened(entry, old, new))
    reading.file_diffs.append(FileDiff(path, f"{shown_path(path)} ({what})", body))
    reading.size += len(body)
    reading.touched[path] = Touched(
        old_path=storable(entry.old.path) if entry.old else None,
        old_object=entry.old.object_id if entry.old else None,
        new_object=entry.new.object_id if entry.new else None,
        removed=[(edit.old.start + 1, edit.old.stop) for edit in edits if edit.old],
        added=[(edit.new.start + 1, edit.new.stop) for edit in edits if edit.new],
    )


def shown_path(path: str) -> str:
    return printable(path).replace("\n", "\\n")


def _what_happened(entry: Entry, old: str, new: str) -> list[str]:
    """Including what the numbered lines cannot show."""
    link = ["symbolic link"] if entry.versions[-1].mode == LINK_MODE else []
    if not (entry.old and entry.new):
        return ["added" if entry.new else "deleted", *link]
    facts = [f"renamed from {shown_path(entry.old.path)}" if entry.old.path != entry.new.path else "modified", *link]
    if entry.old.mode != entry.new.mode:
        facts.append(f"mode {entry.old.mode} to {entry.new.mode}")
    if ("\r\n" in old) != ("\r\n" in new):
        facts.append("line endings now CRLF" if "\r\n" in new else "line endings now LF")
    if old.endswith("\n") != new.endswith("\n") and old and new:
        facts.append("final newline added" if new.endswith("\n") else "final newline removed")
    return facts
