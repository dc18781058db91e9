"""The ask job: one turn under the read fence, or a writer's work in the checkout or in a workspace."""

from contextlib import ExitStack
from typing import IO

from msgspec.structs import replace

from copair.base.errors import Exit, Failure
from copair.base.project import Project
from copair.jobs import threads
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.ask import reader
from copair.workflows.ask.conversation import open_conversation
from copair.workflows.ask.in_checkout import write_in_checkout
from copair.workflows.ask.in_workspace import WorkspaceRounds
from copair.workflows.ask.model import Request
from copair.workflows.ask.results import result_of
from copair.workspace import moves
from copair.workspace.sides import trial_notices
from copair.workspace.workspaces import Workspaces, release
from copair.workspace.writer import CheckoutWriter, WorkspaceWriter, lock_checkout


def run(job: Job, request: Request) -> Outcome:
    request = replace(request, source=_checkout(job, request))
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
            return WorkspaceRounds(WorkspaceWriter(workspaces, request.start.tree), request).run()
        workspaces.locks.append(held.enter_context(lock_checkout(job, request.source)))
        return write_in_checkout(CheckoutWriter(workspaces, request.dependencies, held), request)


def _checkout(job: Job, request: Request) -> Project:
    """Return the job's checkout where that is now or, if it was removed, the current one."""
    checkout = moves.checkout_of(request.source, job.project)
    if not checkout and request.write and not request.worktree:
        advice = f"`copair jobs show {job.id} --diff` prints what had been changed."
        raise Failure("storage", f"The worktree that the job writes in, {request.source.root}, was removed. {advice}")
    return checkout or job.project


def _answer(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    with reader.fence_for(job, request) as fence:
        conversation, prompt = open_conversation(job, request, fence, locks)
        conversation.say("turn", prompt)
    result = replace(result_of(job, request, conversation), notices=[*request.notices, *trial_notices(job)])
    return Outcome(result, Exit.DONE, "answered")


ASK = Workflow(Request, run, on_end=release)
