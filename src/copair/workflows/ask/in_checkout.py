"""`ask --write`: a writer's turn in the user's own checkout, followed by a look at what it really did."""

from msgspec.structs import replace

from copair.base.project import shared_folder
from copair.base.text import listed
from copair.git.update import without_changes_to
from copair.jobs.inbox import Inbox
from copair.jobs.job import Outcome
from copair.workflows.ask.conversation import open_conversation, say_with_replies
from copair.workflows.ask.model import Request
from copair.workflows.ask.results import outcome_of, result_of_writer, with_keys
from copair.workspace import leftovers, masks
from copair.workspace.checks import check_tree, checked_tree, find_masks
from copair.workspace.workspaces import Workspaces
from copair.workspace.writer import CheckoutWriter


def write_in_checkout(writer: CheckoutWriter, request: Request) -> Outcome:
    job, workspaces = writer.job, writer.workspaces
    shared_folder(request.source.root)  # a sandbox can hide it only if it is there
    before = job.step("before", str, lambda _: writer.snapshot())  # not earlier: another writer may have been here
    ignored_before = job.step("before/unlisted", dict[str, str], lambda _: leftovers.fingerprints(writer.store))
    if request.checks.commands:  # what the writer builds in the checkout must not sway them
        job.once("before/copy", lambda: workspaces.base(before))
    conversation, prompt = open_conversation(job, request, writer.fence(), writer.locks)
    guard = masks.guarding_ignored_files(writer.store, workspaces.secrets, job.folder.set_aside)
    with writer.writing(before), guard as put_back:
        say_with_replies(conversation, Inbox(job, request.takes_replies), "turn", prompt)
    if put_back:
        _note_put_back(workspaces, put_back)
    ignored_changes = job.step(
        "unlisted", list[str], lambda _: leftovers.differences(ignored_before, leftovers.fingerprints(writer.store))
    )
    written = job.step("written", str, lambda _: writer.snapshot_of_work())
    checks = check_tree(workspaces, "checks", written, before)
    after = checked_tree(checks, written)
    if find_masks(workspaces, before, written):
        after = job.step("masks", str, lambda _: _without_masks(writer, before, written))
    if after != written:
        job.once("rewritten", lambda: writer.apply(written, after))
    result = result_of_writer(writer, request, conversation, step="snapshot", before=before)
    result = with_keys(workspaces.store, result)
    return outcome_of(replace(result, checks=checks, unlisted=ignored_changes, applied=True))


def _without_masks(writer: CheckoutWriter, before: str, written: str) -> str:
    """Return the tree without the edits to files that have gained a mask. Those versions are set aside."""
    workspaces = writer.workspaces
    paths = masks.files_with_masks(
        writer.store, before, written, secrets=workspaces.secrets, is_wanted=workspaces.checks.allows_mask
    )
    leftovers.keep_copies(writer.store.root, paths, writer.job.folder.set_aside)
    _note_put_back(workspaces, paths)
    return without_changes_to(writer.store, before, written, paths)


def _note_put_back(workspaces: Workspaces, paths: list[str]) -> None:
    notice = f"{listed(paths)} was put back as it was. The writer's version is in {workspaces.job.folder.set_aside}."
    workspaces.add_notices(notice)
