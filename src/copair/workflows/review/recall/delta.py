"""Writes the prompts of a follow-up, which show only what the last review of the same change has not read."""

from typing import NamedTuple

from msgspec.structs import replace

from copair.agents.prompt import Material, instructions
from copair.base.errors import Failure
from copair.base.text import count, listed, storable
from copair.git.change import ChangedFile, changed_files, changed_files_in_store
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.workflows.review.assignments import assignments_for
from copair.workflows.review.change import parts
from copair.workflows.review.change.headings import shown_path, skipped_rows
from copair.workflows.review.change.material import FileDiff, read_change
from copair.workflows.review.model import Assignment, Request, Result
from copair.workflows.review.prepare import MEASURED_BYTES, Prepared

CHANGING_MATERIAL = ("commits", "files")
MAX_UNCHANGED_NAMED = 12


class LastReview(NamedTuple):
    folder: JobFolder
    request: Request
    result: Result


def assignments_since(store: Store, last: LastReview, prepared: Prepared) -> list[Assignment]:
    """Return the assignments of a follow-up, or none if the whole change is to be sent."""
    request = prepared.request
    commits = _new_commit_messages(last.request.commit_messages, request.commit_messages)
    if last.request.evidence.as_shown("new") == request.evidence.as_shown("new") and not commits:
        return []  # the last result is reused, unless it leaves something to be asked again
    try:
        file_diffs = _file_diffs(store, last, prepared)
    except (Failure, OSError):  # the last job's objects are gone
        return []
    if file_diffs is None:
        return []
    texts = {"commits": commits, "files": _file_list(file_diffs, last, request)}
    briefing = [_with_text(section, texts) for section in prepared.briefing]
    briefing.append(instructions(__file__, "follow-up"))
    code_parts = parts.split(file_diffs, parts.room_for_code(briefing, prepared.part_bytes))
    if not code_parts:
        code_parts = [parts.Part(pieces=["No file that is shown to you has changed since the last review."])]
    assignments = assignments_for(
        briefing, code_parts, prepared.lens, part_bytes=prepared.part_bytes, whole_files=request.evidence.whole_files
    )
    if len(assignments) > len(request.assignments):
        return []
    return assignments


def _file_diffs(store: Store, last: LastReview, prepared: Prepared) -> list[FileDiff] | None:
    """Return each file against the version that the last review read or, if it read none, against the base.

    Return None if there is too much to show.
    """
    contents, evidence = prepared.contents, last.request.evidence
    its_store = Store(store.project, last.folder.store)
    its_entries = changed_files_in_store(its_store, evidence.as_shown("old"), evidence.as_shown("new"))
    read = {storable(entry.path): entry for entry in its_entries}
    read = {path: read[path] for path in last.result.coverage.reviewed if path in read}
    entries = contents.scope.entries
    if prepared.request.evidence.shown_trees:
        entries = changed_files(store, contents.scope.base_tree, contents.scope.tree)
    present = {storable(entry.path): entry for entry in entries}
    paths = {storable(version.path) for entry in entries for version in entry.versions}
    unchanged, edited = set(), []
    for path, then in read.items():
        now = present.get(path)
        if path not in paths:
            edited.append(ChangedFile(then.new, then.old))
        elif now == then:
            unchanged.add(path)
        elif now and now.old == then.old and now.new and then.new and path in contents.reviewed:
            edited.append(ChangedFile(then.new, now.new))
    store.take_from(its_store, [entry.old.object_id for entry in edited if entry.old])
    scope = replace(contents.scope, entries=edited, left_out=[], paths=())
    edits = read_change(store, scope, excludes=[], max_bytes=MEASURED_BYTES)
    if edits.size > MEASURED_BYTES or edits.deleted_folder:
        return None
    since = [file_diff._replace(heading=f"{file_diff.heading} since the last review") for file_diff in edits.file_diffs]
    settled = unchanged | {file_diff.path for file_diff in since}
    return [*since, *(file_diff for file_diff in contents.file_diffs if file_diff.path not in settled)]


def _new_commit_messages(before: str, now: str) -> str:
    """Return the messages that were added. After an amend or a squash, that is all of them."""
    return now.removesuffix(before).strip()


def _file_list(file_diffs: list[FileDiff], last: LastReview, request: Request) -> str:
    shown = {file_diff.path for file_diff in file_diffs}
    rows = [file_diff.heading for file_diff in file_diffs]
    rows += skipped_rows([entry for entry in request.coverage.skipped if entry not in last.result.coverage.skipped])
    if unchanged := [shown_path(path) for path in request.coverage.reviewed if path not in shown]:
        rows.append(f"{count(len(unchanged), 'file')} as last reviewed: {listed(unchanged, MAX_UNCHANGED_NAMED)}")
    return "\n".join(rows)


def _with_text(section: str | Material, texts: dict[str, str]) -> str | Material:
    if isinstance(section, Material) and section.name in texts:
        return section._replace(text=texts[section.name])
    return section
