"""The ask job: one turn under the read fence, or a writer's turn followed by a look at what it really did."""

from contextlib import ExitStack
from itertools import count
from typing import IO

from msgspec.structs import replace

from copair import records
from copair.agents.prompt import compose, instructions
from copair.agents.turn import Fence
from copair.ask.model import Request, Result
from copair.errors import Exit
from copair.git.change import changed_files, changed_paths
from copair.git.frozen import real_name
from copair.git.store import Store
from copair.jobs import authors, spending, threads
from copair.jobs.conversation import Conversation
from copair.jobs.fences import read_fence
from copair.jobs.folder import Work
from copair.jobs.job import Job, Outcome
from copair.project import shared_folder
from copair.text import count as counted
from copair.workspace import unlisted, worktree
from copair.workspace.checks import failures, run_checks, widened
from copair.workspace.desk import Desk, lock_checkout
from copair.workspace.landing import Offer, land
from copair.workspace.setup import prepare_worktree

__all__ = ["Request", "Result", "run"]


def run(job: Job, request: Request) -> Outcome:
    with ExitStack() as held:
        locks: list[IO[bytes]] = []
        if request.thread:
            locks.append(held.enter_context(threads.lock(job, request.thread)))
        if not request.write:
            return _answer(job, request, locks)
        if request.worktree:
            return _write_in_worktree(job, request, locks)
        locks.append(held.enter_context(lock_checkout(job, request.source)))
        return _write_in_checkout(job, request, locks)


def _answer(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    store = Store(request.source, job.folder.store)
    with read_fence(store, request.start.tree, request.withheld, request.dependencies, request.widening) as fence:
        talk, prompt = _open(job, request, fence, locks)
        talk.say("turn", prompt)
    return Outcome(_result(job, request, talk), Exit.DONE, "answered")


def _write_in_checkout(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    store = Store(request.source, job.folder.store, job.folder.store / "checkout-index", agent_wrote_here=True)
    desk = _desk(job, request, store, locks)
    shared_folder(request.source.root)  # else the sandbox would put a placeholder in a host's way
    before = job.step("before", str, lambda _: desk.snapshot().tree)  # not earlier: another writer may have been here
    unlisted_before = job.step("before/unlisted", dict[str, str], lambda _: unlisted.fingerprints(desk))
    talk, prompt = _open(job, request, desk.fence(request.speaker.agent), locks)
    with desk.writing(before):
        talk.say("turn", prompt)
    touched = job.step(
        "unlisted", list[str], lambda _: unlisted.differences(unlisted_before, unlisted.fingerprints(desk))
    )
    checks = run_checks(desk, request.checks, "checks", before)
    # After the checks, since a formatter among them changes the checkout too.
    result = _inspect(desk, request, talk, "snapshot", before)
    return _outcome(replace(result, checks=checks, unlisted=touched, applied=True))


def _write_in_worktree(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    desk, start = _desk(job, request, worktree.worktree_store(job, request.source), locks), request.start
    prepare_worktree(desk, request.checks, start.tree)
    talk, first_prompt = _open(job, request, desk.fence(request.speaker.agent), locks)
    prompt: str | None = first_prompt
    problem = ""
    set_aside: list[str] = []
    for step in (f"round-{number}" for number in count(1)):
        if prompt:
            with worktree.writing(desk, step, start.tree) as moved:
                talk.say(f"{step}/turn", prompt)
            set_aside += moved
        result = _inspect(desk, request, talk, f"{step}/snapshot", start.tree)
        tree = result.tree or start.tree
        checks = worktree.check_tree(desk, request.checks, f"{step}/checks", tree)
        result = replace(
            result, checks=checks, unlisted=set_aside, set_aside=job.folder.set_aside if set_aside else None
        )
        if tree == start.tree:
            break
        question = f"{problem}Bring these changes into your checkout?"
        so_far = _outcome(replace(result, worktree=desk.folder))
        answer = job.gate(f"{step}/gate", question, tree, so_far, failures(result.checks))
        prompt, problem = None, ""
        if answer.action == "reply":
            prompt = compose(instructions(__file__, "write-again"), answer.text)
        elif not (problem := _bring_in(desk, request, step, Offer(tree, checks))):
            result = replace(result, applied=True)
            break
    return _outcome(result)._replace(exit_code=Exit.DONE) if result.applied else _outcome(result)


def _bring_in(desk: Desk, request: Request, step: str, offer: Offer) -> str:
    """What kept it from landing, if anything."""
    if desk.job.step(f"{step}/approved", str, lambda _: desk.snapshot().tree) != offer.tree:
        return "The worktree was edited after you were asked, so nothing was brought in. "

    landed = land(desk, request.checks, f"{step}/land", request.start, offer)
    return f"Nothing was brought in. {landed.problem} " if landed.problem else ""


def _desk(job: Job, request: Request, store: Store, locks: list[IO[bytes]]) -> Desk:
    return Desk(job, request.source, store, request.dependencies, request.widening, request.checks.commands, locks)


def _open(job: Job, request: Request, fence: Fence, locks: list[IO[bytes]]) -> tuple[Conversation, str]:
    """The conversation, and the prompt with which this job enters it."""
    talk = Conversation(job, request.speaker, fence, request.patience, locks=locks)
    knows_the_rules = request.thread and threads.join(talk, request.thread, request.fresh, as_writer=request.write)
    return talk, request.follow_up if knows_the_rules else request.opening


def _inspect(desk: Desk, request: Request, talk: Conversation, step: str, before: str) -> Result:
    def look(_: object) -> str:
        after = desk.snapshot().tree
        authors.record(desk.job.project, request.speaker.agent, changed_files(desk.store, before, after))
        return after

    after = desk.job.step(step, str, look)
    records.write(desk.job.folder.work_file, Work(before, after))
    return replace(
        _result(desk.job, request, talk), changed=changed_paths(desk.store, before, after), base=before, tree=after
    )


def _result(job: Job, request: Request, talk: Conversation) -> Result:
    return Result(
        answer=talk.turns[-1].text,
        agent=request.speaker.agent,
        model=talk.turns[-1].model,
        effort=request.speaker.effort,
        thread=request.thread,
        opened=sorted({real_name(path) for path in talk.opened}),
        widened=widened(request.widening, request.checks),
        notices=request.notices,
        usage=spending.total(spending.entries(job.folder)),
        refused=[command for turn in talk.turns for command in turn.refused],
    )


def _outcome(result: Result) -> Outcome:
    if failures(result.checks):
        return Outcome(result, Exit.CHANGES_NEEDED, "checks_failing")
    return Outcome(result, Exit.DONE, f"{counted(len(result.changed or []), 'file')} changed")
