"""Reads a change: what the reviewer is shown of each file, and which files are skipped, and why."""

import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.base.secrets import mask_file
from copair.base.text import count, listed, split_lines, storable
from copair.git.change import ChangedFile, Version, renamed_secrets
from copair.git.lines import Edit, LineDiffer
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.git.trees import edited_tree
from copair.workflows.review.change import deletions, skip_rules
from copair.workflows.review.change.generated import generated_files
from copair.workflows.review.change.headings import shown_path, skipped_rows, what_happened
from copair.workflows.review.change.listing import leaves_gaps, numbered_diff, numbered_file
from copair.workflows.review.change.notebooks import LEFT_OUT, is_notebook
from copair.workflows.review.change.repositories import concerns, with_inner_files
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.change.texts import FileTexts, TextReader
from copair.workflows.review.evidence import Evidence, Touched

# What a sign, a number and a bar add to each line of a diff.
_ROW_BYTES = 6


class FileDiff(NamedTuple):
    path: str
    heading: str
    body: str
    has_gaps: bool = False
    """Whether the file was edited, and has lines that `body` leaves out."""


@dataclass
class ChangeContents:
    scope: Scope
    """The change as the reviewer gets it. Its trees hold the files of submodules and LFS, and no pictures."""
    file_diffs: list[FileDiff] = field(default_factory=list)
    reviewed: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    touched: dict[str, Touched] = field(default_factory=dict)
    masked: list[str] = field(default_factory=list)
    guessed: list[str] = field(default_factory=list)
    """The files whose encoding had to be guessed, each with the guess."""
    without_pictures: list[str] = field(default_factory=list)
    deleted_folder: str | None = None
    size: int = 0

    def file_list(self) -> str:
        """Return the reviewer's list of every file in the change."""
        return "\n".join([*(file_diff.heading for file_diff in self.file_diffs), *skipped_rows(self.skipped)])

    def evidence(self, original: Scope, withheld: list[str]) -> Evidence:
        shown = {original.base_tree: self.scope.base_tree, original.tree: self.scope.tree}
        return Evidence(
            base_tree=original.base_tree,
            tree=original.tree,
            touched=self.touched,
            withheld=list(dict.fromkeys([*withheld, *renamed_secrets(self.scope.entries)])),
            whole_files=original.whole_files,
            shown_trees={tree: derived for tree, derived in shown.items() if derived != tree},
            deleted_folder=self.deleted_folder,
        )

    def notices(self) -> list[str]:
        notices = []
        if self.masked:
            notices.append(f"Keys were masked in {listed(self.masked)}. If they are real, keep them out of git.")
        if self.guessed:
            names = listed(self.guessed, len(self.guessed))
            notices.append(f"The encoding of {names} had to be guessed, so letters outside ASCII may be wrong.")
        if self.without_pictures:
            names = listed(self.without_pictures, len(self.without_pictures))
            notices.append(f"The pictures in {names} were left out, since a reviewer reads only text.")
        return notices


def read_change(
    store: Store, scope: Scope, *, excludes: list[str], max_bytes: int, trusted: str | None = None
) -> ChangeContents:
    """Return what to show of a change. Stop early, with a `size` over `max_bytes`, if there is more than that.

    `trusted` is the version of the project that says which files are generated. Without one, none is.
    """
    is_excluded = skip_rules.exclusion_matcher(excludes)
    contents = ChangeContents(with_inner_files(store, scope, is_excluded))
    if trusted == scope.base_tree:
        trusted = contents.scope.base_tree
    scope = contents.scope
    entries = [entry for entry in scope.entries if any(scope.includes(version.path) for version in entry.versions)]
    with store.blobs() as blobs, tempfile.TemporaryDirectory(dir=store.folder) as scratch:
        generated = {}
        if trusted:
            # A file that the user has named is read, whatever wrote it.
            unnamed = [entry for entry in entries if entry.path not in scope.paths]
            generated = generated_files(store, blobs, trusted, unnamed)
        reader, differ = TextReader(store, blobs), LineDiffer(Path(scratch))
        sorting = _Sorting(store, scope.tree, reader, differ)
        for entry in entries:
            sorting.add(entry, skip_rules.skipped_by_name(entry, is_excluded, generated))
            if sorting.added_size > max_bytes:
                break
        only_listed = deletions.only_listed(sorting.deleted_sizes)
        edits = differ.edits()
        # Each file is read again, so that a large change is never in memory all at once.
        for number, entry in enumerate(sorting.readable):
            if entry.new or entry.path not in only_listed:
                texts = reader.read(entry)
                if isinstance(texts, Skipped):  # what LFS held was a pointer again
                    sorting.skipped.append(texts)
                else:
                    _add_file_diff(contents, texts, edits=edits.get(number, []))
            if contents.size > max_bytes:
                break
    contents.size = max(contents.size, sorting.added_size)
    left_out = {skipped.file: skipped for skipped in scope.left_out if concerns(scope, skipped.file)}
    contents.skipped = [*left_out.values(), *(skipped for skipped in sorting.skipped if skipped.file not in left_out)]
    added = sorting.replaced
    if only_listed:
        added += _list_deleted(store, contents, [entry for entry in sorting.readable if not entry.new], only_listed)
    contents.scope = replace(scope, tree=edited_tree(store, scope.tree, add=added))
    contents.skipped.sort(key=lambda skipped: skipped.file)
    contents.skipped = [skip_rules.as_reported(skipped, is_excluded) for skipped in contents.skipped]
    return contents


@dataclass
class _Sorting:
    """Sorts changed files into those that can be shown and those that are skipped."""

    store: Store
    tree: str
    reader: TextReader
    differ: LineDiffer
    readable: list[ChangedFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    replaced: list[Version] = field(default_factory=list)
    """The files that the reviewer's folder is to hold in another form than git does."""
    deleted_sizes: dict[str, int] = field(default_factory=dict)
    added_size: int = 0
    """The length of the new files, all of which would be shown."""

    def add(self, entry: ChangedFile, skipped: Skipped | None) -> None:
        texts = skipped or self.reader.read(entry)
        if isinstance(texts, Skipped):
            self.skipped.append(texts)
            return
        old, new = texts.old.text, texts.new.text
        if texts.entry.new and texts.entry.new != entry.new:
            self.replaced.append(texts.entry.new)
        if is_notebook(entry.path) and texts.entry.old == texts.entry.new and LEFT_OUT in new:
            self.skipped.append(Skipped(entry.path, "only its pictures changed"))
        elif link := skip_rules.skipped_link(self.store, self.tree, entry, target=new):
            self.skipped.append(link)
        else:
            if entry.old and entry.new:
                self.differ.add(len(self.readable), split_lines(old), split_lines(new))
            elif entry.old:
                self.deleted_sizes[entry.path] = len(old) + _ROW_BYTES * old.count("\n")
            else:
                self.added_size += len(new)
            self.readable.append(texts.entry)


def _list_deleted(
    store: Store, contents: ChangeContents, deleted: list[ChangedFile], only_listed: set[str]
) -> list[Version]:
    """Tell the reviewer of the deleted files that are not shown, and return the copies that it can open."""
    folder = contents.deleted_folder = deletions.free_folder(store, contents.scope.tree)
    versions = [entry.versions[0] for entry in deleted]
    for version in versions:
        if version.path in only_listed:
            path = storable(version.path)
            contents.skipped.append(Skipped(path, "deleted, and only listed"))
            contents.touched[path] = Touched(path, version.object_id, None, removed=[(1, sys.maxsize)], added=[])
    paths = sorted(map(storable, only_listed))
    body = (
        f"They include {shown_path(listed(paths))}. To read one, open {folder}/PATH, a folder that is no part of the "
        "project. Check that nothing still needs them. To report one, give its own path and the side `old`."
    )
    # Even a change that only deletes gets a reviewer, since what is left may depend on what is gone.
    contents.file_diffs.append(FileDiff(paths[0], f"{count(len(paths), 'deleted file')}, only listed", body))
    return [version._replace(path=f"{folder}/{version.path}") for version in versions]


def _add_file_diff(contents: ChangeContents, texts: FileTexts, *, edits: list[Edit]) -> None:
    entry = texts.entry
    path = storable(entry.path)
    names = [version.path for version in entry.versions]
    old, new = mask_file(texts.old.text, *names), mask_file(texts.new.text, *names)
    if (old, new) != (texts.old.text, texts.new.text):
        contents.masked.append(path)
    if guess := next((side for side in (texts.new, texts.old) if side.is_guess), None):
        contents.guessed.append(f"{path} ({guess.encoding})")
    if is_notebook(path) and (LEFT_OUT in old or LEFT_OUT in new):
        contents.without_pictures.append(path)
    old_lines, new_lines = split_lines(old), split_lines(new)
    if not (entry.old and entry.new):
        edits = [Edit(range(len(old_lines)), range(len(new_lines)))]
    if contents.scope.whole_files:
        body = "\n".join(numbered_file(new_lines))
        description = "whole file"
    else:
        body = "\n".join(numbered_diff(old_lines, new_lines, edits))
        description = ", ".join(what_happened(texts))
    contents.file_diffs.append(
        FileDiff(path, f"{shown_path(path)} ({description})", body, leaves_gaps(edits, len(new_lines)))
    )
    contents.reviewed.append(path)
    contents.size += len(body)
    contents.touched[path] = Touched(
        old_path=storable(entry.old.path) if entry.old else None,
        old_object=entry.old.object_id if entry.old else None,
        new_object=entry.new.object_id if entry.new else None,
        removed=[(edit.old.start + 1, edit.old.stop) for edit in edits if edit.old],
        added=[(edit.new.start + 1, edit.new.stop) for edit in edits if edit.new],
    )
