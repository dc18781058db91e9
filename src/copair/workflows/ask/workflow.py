"""The ask job: one turn under the read fence, or a writer's turn followed by a look at what it really did."""

from contextlib import ExitStack
from itertools import count
from typing import IO

from msgspec.structs import replace

from copair.agents.prompt import compose, instructions
from copair.agents.turn import Fence
from copair.base import records
from copair.base.errors import Exit
from copair.base.project import shared_folder
from copair.base.text import count as counted
from copair.base.text import listed
from copair.git.change import changed_files, changed_paths
from copair.git.frozen import real_name
from copair.git.store import Store
from copair.git.update import without_changes_to
from copair.jobs import threads, usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.folder import GateAnswer, WorkSoFar
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.ask.model import Request, Result
from copair.workflows.review import authors
from copair.workspace import install, leftovers, masks
from copair.workspace.apply import Candidate, apply_change
from copair.workspace.check_options import widened
from copair.workspace.checks import check_tree, checked_tree, failures, find_masks
from copair.workspace.read_fence import read_fence
from copair.workspace.workspaces import Workspaces, release
from copair.workspace.writer import CheckoutWriter, WorkspaceWriter, Writer, lock_checkout


def run(job: Job, request: Request) -> Outcome:
    with ExitStack() as held:
        locks: list[IO[bytes]] = []
        if request.thread:
            locks.append(held.enter_context(threads.lock(job, request.thread)))
        if not request.write:
            return _answer(job, request, locks)
        head = request.start.head, request.start.branch
        workspaces = held.enter_context(Workspaces(job, request.source, head, request.checks, request.permissions))
        workspaces.locks += locks
        if request.worktree:
            return _write_in_workspace(WorkspaceWriter(workspaces, request.start.tree), request)
        workspaces.locks.append(held.enter_context(lock_checkout(job, request.source)))
        return _write_in_checkout(CheckoutWriter(workspaces, request.dependencies, held), request)


def _answer(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    store = Store(request.source, job.folder.store)
    with read_fence(store, request.start.tree, request.withheld, request.dependencies, request.permissions) as fence:
        conversation, prompt = _open(job, request, fence, locks)
        conversation.say("turn", prompt)
    return Outcome(_result(job, request, conversation), Exit.DONE, "answered")


def _write_in_checkout(writer: CheckoutWriter, request: Request) -> Outcome:
    job, workspaces = writer.job, writer.workspaces
    shared_folder(request.source.root)  # a sandbox can hide it only if it is there
    before = job.step("before", str, lambda _: writer.snapshot())  # not earlier: another writer may have been here
    unlisted_before = job.step("before/unlisted", dict[str, str], lambda _: leftovers.fingerprints(writer.store))
    if request.checks.commands:  # what the writer builds in the checkout must not sway them
        job.once("before/copy", lambda: workspaces.base(before))
    conversation, prompt = _open(job, request, writer.fence(), writer.locks)
    guard = masks.guarding_ignored_files(writer.store, workspaces.secrets, job.folder.set_aside)
    with writer.writing(before), guard as put_back:
        conversation.say("turn", prompt)
    if put_back:
        _note_put_back(workspaces, put_back)
    touched = job.step(
        "unlisted", list[str], lambda _: leftovers.differences(unlisted_before, leftovers.fingerprints(writer.store))
    )
    written = job.step("written", str, lambda _: writer.snapshot_of_work())
    checks = check_tree(workspaces, "checks", written, before)
    after = checked_tree(checks, written)
    if find_masks(workspaces, before, written):
        after = job.step("masks", str, lambda _: _without_masks(writer, before, written))
    if after != written:
        job.once("rewritten", lambda: writer.apply(written, after))
    result = _inspect(writer, request, conversation, "snapshot", before)
    return _outcome(replace(result, checks=checks, unlisted=touched, applied=True))


def _without_masks(writer: CheckoutWriter, before: str, written: str) -> str:
    """Return the tree without the edits to files that have gained a mask. Those versions are set aside."""
    workspaces = writer.workspaces
    paths = masks.files_with_masks(writer.store, before, written, workspaces.secrets, workspaces.checks.allows_mask)
    leftovers.keep_copies(writer.store.root, paths, writer.job.folder.set_aside)
    _note_put_back(workspaces, paths)
    return without_changes_to(writer.store, before, written, paths)


def _note_put_back(workspaces: Workspaces, paths: list[str]) -> None:
    notice = f"{listed(paths)} was put back as it was. The writer's version is in {workspaces.job.folder.set_aside}."
    workspaces.update(notices=[*workspaces.state.notices, notice])


def _write_in_workspace(writer: WorkspaceWriter, request: Request) -> Outcome:
    job, workspaces, start = writer.job, writer.workspaces, request.start
    install.run_setup(workspaces, start.tree)
    conversation, first_prompt = _open(job, request, writer.fence(), writer.locks)
    prompt: str | None = first_prompt
    problem, installed_for = "", start.tree
    unlisted: list[str] = []
    for step in (f"round-{number}" for number in count(1)):
        if prompt:
            conversation.fence = writer.fence()
            with writer.writing(start.tree):
                conversation.say(f"{step}/turn", prompt)
            unlisted = job.step(f"{step}/set-aside", list[str], lambda _: writer.set_aside_leftovers())
        result = _inspect(writer, request, conversation, f"{step}/snapshot", start.tree)
        result = replace(result, unlisted=unlisted, set_aside=job.folder.set_aside if unlisted else None)
        tree = result.tree or start.tree
        if offer := request.checks.detects_install and install.offer_for(workspaces, installed_for, tree):
            answer = job.gate(f"{step}/setup-gate", problem + offer.question, tree, _at_gate(writer, result))
            prompt, problem, installed_for = _after_offer_to_install(writer, step, answer, offer, tree, installed_for)
            continue
        result = _checked(writer, request, step, result)
        if result.tree == start.tree or not result.tree:
            break
        question = f"{problem}Bring these changes into your checkout?"
        answer = job.gate(f"{step}/gate", question, result.tree, _at_gate(writer, result), failures(result.checks))
        prompt, problem = None, ""
        if answer.action == "reply":
            prompt = compose(instructions(__file__, "write-again"), answer.text)
        elif not (problem := _bring_in(writer, request, step, Candidate(result.tree, result.checks))):
            result = replace(result, applied=True)
            break
    return _outcome(result)._replace(exit_code=Exit.DONE) if result.applied else _outcome(result)


def _after_offer_to_install(
    writer: WorkspaceWriter, step: str, answer: GateAnswer, offer: install.InstallOffer, tree: str, installed_for: str
) -> tuple[str | None, str, str]:
    """Return the writer's next prompt, what went wrong, and the tree whose dependencies need no more asking."""
    if answer.action != "approve":
        return compose(instructions(__file__, "write-again"), answer.text), "", tree
    installed = install.install(writer, f"{step}/setup", offer.command, tree)
    return (None, f"{installed.problem}\n", installed_for) if installed.problem else (None, "", installed.tree)


def _checked(writer: WorkspaceWriter, request: Request, step: str, result: Result) -> Result:
    """Return the result with its checks, and with whatever those have rewritten."""
    start, tree = request.start.tree, result.tree or request.start.tree
    checks = check_tree(writer.workspaces, f"{step}/checks", tree, start)
    if tree != start and (rewritten := checked_tree(checks, tree)) != tree:
        writer.job.once(f"{step}/rewritten", lambda: writer.apply(tree, rewritten))
        records.write(writer.job.folder.work_file, WorkSoFar(start, rewritten))
        result = replace(result, tree=rewritten, changed=changed_paths(writer.workspaces.store, start, rewritten))
    return replace(result, checks=checks, notices=[*request.notices, *writer.workspaces.state.notices])


def _at_gate(writer: WorkspaceWriter, result: Result) -> Outcome:
    return _outcome(replace(result, worktree=writer.workspaces.writer_folder))


def _bring_in(writer: WorkspaceWriter, request: Request, step: str, offer: Candidate) -> str:
    """Apply the work to the checkout, and return what kept it from landing, if anything did."""
    if writer.job.step(f"{step}/approved", str, lambda _: writer.snapshot()) != offer.tree:
        return "The workspace was edited after you were asked, so nothing was brought in. "
    applied = apply_change(writer.workspaces, f"{step}/land", request.start, offer)
    if rewritten := applied.rewritten:
        writer.job.once(f"{step}/land/rewritten", lambda: writer.apply(offer.tree, rewritten))
    return f"Nothing was brought in. {applied.problem} " if applied.problem else ""


def _open(job: Job, request: Request, fence: Fence, locks: list[IO[bytes]]) -> tuple[Conversation, str]:
    """The conversation, and the prompt with which this job enters it."""
    conversation = Conversation(job, request.model_choice, fence, request.timeouts, locks=locks)
    knows_the_rules = request.thread and threads.join(
        conversation, request.thread, request.fresh, as_writer=request.write
    )
    return conversation, request.follow_up if knows_the_rules else request.opening


def _inspect(writer: Writer, request: Request, conversation: Conversation, step: str, before: str) -> Result:
    job, store = writer.job, writer.workspaces.store

    def look(_: object) -> str:
        after = writer.snapshot_of_work()
        authors.record(job.project, request.model_choice.agent, changed_files(store, before, after))
        return after

    after = job.step(step, str, look)
    records.write(job.folder.work_file, WorkSoFar(before, after))
    return replace(
        _result(job, request, conversation),
        changed=changed_paths(store, before, after),
        base=before,
        tree=after,
        notices=[*request.notices, *writer.workspaces.state.notices],
    )


def _result(job: Job, request: Request, conversation: Conversation) -> Result:
    return Result(
        answer=conversation.turns[-1].text,
        agent=request.model_choice.agent,
        model=conversation.turns[-1].model,
        effort=request.model_choice.effort,
        thread=request.thread,
        opened=sorted({real_name(path) for path in conversation.opened}),
        widened=widened(request.permissions, request.checks),
        notices=request.notices,
        usage=usage_log.total(usage_log.entries(job.folder)),
        refused=[command for turn in conversation.turns for command in turn.refused],
    )


def _outcome(result: Result) -> Outcome:
    if failures(result.checks):
        return Outcome(result, Exit.CHANGES_NEEDED, "checks_failing")
    return Outcome(result, Exit.DONE, f"{counted(len(result.changed or []), 'file')} changed")


ASK = Workflow(Request, run, on_end=release)
