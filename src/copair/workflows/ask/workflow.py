"""The ask job: one turn under the read fence, or a writer's turn followed by a look at what it really did."""

from contextlib import ExitStack
from itertools import count
from typing import IO

from msgspec.structs import replace

from copair.agents.prompt import compose, instructions
from copair.agents.turn import Fence
from copair.base import records
from copair.base.errors import Exit, Failure
from copair.base.project import Project, shared_folder
from copair.base.text import count as counted
from copair.base.text import listed
from copair.git.change import changed_files, changed_paths
from copair.git.frozen import real_name
from copair.git.store import Store
from copair.git.update import without_changes_to
from copair.jobs import threads, usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.folder import GateAnswer
from copair.jobs.inbox import Inbox
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.ask import reader
from copair.workflows.ask.model import Request, Result
from copair.workflows.ask.steering import say_with_replies
from copair.workflows.review import authors
from copair.workspace import install, keys, leftovers, masks, moves
from copair.workspace.apply import ApplyResult, Candidate, apply_change
from copair.workspace.check_options import widened
from copair.workspace.checks import check_tree, checked_tree, describe_failures, find_masks
from copair.workspace.sides import trial_notices
from copair.workspace.workspaces import Workspaces, release
from copair.workspace.writer import CheckoutWriter, WorkspaceWriter, Writer, lock_checkout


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
            return _WorkspaceRounds(WorkspaceWriter(workspaces, request.start.tree), request).run()
        workspaces.locks.append(held.enter_context(lock_checkout(job, request.source)))
        return _write_in_checkout(CheckoutWriter(workspaces, request.dependencies, held), request)


def _checkout(job: Job, request: Request) -> Project:
    """Return the job's checkout where that is now or, if it was removed, the current one."""
    checkout = moves.checkout_of(request.source, job.project)
    if not checkout and request.write and not request.worktree:
        advice = f"`copair jobs show {job.id} --diff` prints what had been changed."
        raise Failure("storage", f"The worktree that the job writes in, {request.source.root}, was removed. {advice}")
    return checkout or job.project


def _answer(job: Job, request: Request, locks: list[IO[bytes]]) -> Outcome:
    with reader.fence_for(job, request) as fence:
        conversation, prompt = _open_conversation(job, request, fence, locks)
        conversation.say("turn", prompt)
    result = replace(_result(job, request, conversation), notices=[*request.notices, *trial_notices(job)])
    return Outcome(result, Exit.DONE, "answered")


def _write_in_checkout(writer: CheckoutWriter, request: Request) -> Outcome:
    job, workspaces = writer.job, writer.workspaces
    shared_folder(request.source.root)  # a sandbox can hide it only if it is there
    before = job.step("before", str, lambda _: writer.snapshot())  # not earlier: another writer may have been here
    ignored_before = job.step("before/unlisted", dict[str, str], lambda _: leftovers.fingerprints(writer.store))
    if request.checks.commands:  # what the writer builds in the checkout must not sway them
        job.once("before/copy", lambda: workspaces.base(before))
    conversation, prompt = _open_conversation(job, request, writer.fence(), writer.locks)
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
    result = _inspect(writer, request, conversation, step="snapshot", before=before)
    result = _with_keys(workspaces.store, result)
    return _outcome(replace(result, checks=checks, unlisted=ignored_changes, applied=True))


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


class _WorkspaceRounds:
    """A writer's turns in a workspace, each followed by a gate, until the user's approval is applied."""

    def __init__(self, writer: WorkspaceWriter, request: Request) -> None:
        self._writer = writer
        self._request = request
        self._job = writer.job
        self._workspaces = writer.workspaces
        self._inbox = Inbox(writer.job, request.takes_replies)
        self._start_tree = request.start.tree
        self._next_prompt: str | None = None
        """None if the user's last answer calls for no turn."""
        self._preface = ""
        """What the next gate says before its question: why the last answer had no effect."""
        self._installed_for = request.start.tree
        """The tree whose dependencies the user need not be asked about again."""
        self._leftovers: list[str] = []

    def run(self) -> Outcome:
        writer, request = self._writer, self._request
        install.run_setup(self._workspaces, self._start_tree)
        conversation, self._next_prompt = _open_conversation(self._job, request, writer.fence(), writer.locks)
        for step in (f"round-{number}" for number in count(1)):
            result = self._write(conversation, step)
            if offer := self._install_offer(result):
                self._ask_to_install(step, offer, result)
                continue
            result = _with_keys(self._workspaces.store, self._with_checks(step, result))
            tree = self._tree_of(result)
            if tree == self._start_tree:
                return _outcome(result)
            answer = self._ask(
                f"{step}/gate",
                "Apply these changes to your checkout?",
                result,
                objection=keys.objection(result.keys, other=describe_failures(result.checks)),
                is_last=True,
            )
            if answer.action == "reply":
                self._set_aside_users_files(f"{step}/gate")
                self._next_prompt = _reply_prompt(answer)
                continue
            applied = self._apply(step, Candidate(tree, result.checks))
            if applied.succeeded:
                self._set_aside_users_files(f"{step}/gate", applied=tree)
                return _outcome(replace(self._with_leftovers(result), applied=True))._replace(exit_code=Exit.DONE)
            self._set_aside_users_files(f"{step}/gate")
            self._preface = f"Nothing was applied. {applied.problem} "
        raise AssertionError

    def _write(self, conversation: Conversation, step: str) -> Result:
        """Give the writer a turn, if there is a prompt for it, and return what the workspace then holds."""
        writer = self._writer
        if self._next_prompt:
            conversation.fence = writer.fence()
            with writer.writing(self._start_tree):
                say_with_replies(conversation, self._inbox, f"{step}/turn", self._next_prompt)
            self._next_prompt = None
            self._leftovers = writer.set_aside_leftovers(f"{step}/set-aside", after_turn=True)
        result = _inspect(writer, self._request, conversation, step=f"{step}/snapshot", before=self._start_tree)
        return self._with_leftovers(result)

    def _set_aside_users_files(self, gate: str, applied: str | None = None) -> None:
        self._leftovers = self._writer.set_aside_leftovers(f"{gate}/set-aside", applied=applied)

    def _with_leftovers(self, result: Result) -> Result:
        unlisted = self._writer.unlisted(self._leftovers)
        return replace(result, unlisted=unlisted, set_aside=self._job.folder.set_aside if unlisted else None)

    def _install_offer(self, result: Result) -> install.InstallOffer | None:
        if not self._request.checks.detects_install:
            return None
        return install.offer_for(self._workspaces, self._installed_for, self._tree_of(result))

    def _ask_to_install(self, step: str, offer: install.InstallOffer, result: Result) -> None:
        tree = self._tree_of(result)
        answer = self._ask(f"{step}/setup-gate", offer.question, result)
        self._set_aside_users_files(f"{step}/setup-gate")
        if answer.action != "approve":
            self._next_prompt = _reply_prompt(answer)
            self._installed_for = tree
            return
        installed = install.install(self._writer, f"{step}/setup", offer.command, tree)
        if installed.succeeded:
            self._installed_for = installed.tree
        else:
            self._preface = f"{installed.problem}\n"

    def _with_checks(self, step: str, result: Result) -> Result:
        """Return the result with its checks, and with whatever those have rewritten."""
        start, tree = self._start_tree, self._tree_of(result)
        checks = check_tree(self._workspaces, f"{step}/checks", tree, base=start)
        rewritten = checked_tree(checks, tree)
        if tree not in (start, rewritten):
            self._job.once(f"{step}/rewritten", lambda: self._writer.apply(tree, rewritten))
            result = replace(result, tree=rewritten, changed=changed_paths(self._workspaces.store, start, rewritten))
        return replace(result, checks=checks, notices=[*self._request.notices, *self._workspaces.state.notices])

    def _ask(
        self, step: str, question: str, result: Result, objection: str | None = None, is_last: bool = False
    ) -> GateAnswer:
        so_far = _outcome(replace(result, worktree=self._workspaces.writer_folder))
        if not self._job.folder.answer_file(step).exists():  # the result is deleted when the job goes on
            records.write(self._job.folder.handoff_file, so_far.result)
        answer = self._job.gate(
            step, self._preface + question, self._tree_of(result), so_far, objection=objection, is_last=is_last
        )
        self._preface = ""
        return answer

    def _apply(self, step: str, candidate: Candidate) -> ApplyResult:
        """Apply the work to the checkout, if the workspace still holds what the user approved."""
        writer, job = self._writer, self._job
        if job.step(f"{step}/approved", str, lambda _: writer.snapshot()) != candidate.tree:
            return ApplyResult(problem="The workspace was edited after you were asked.")
        applied = apply_change(self._workspaces, f"{step}/land", self._request.start, candidate)
        if rewritten := applied.rewritten:
            job.once(f"{step}/land/rewritten", lambda: writer.apply(candidate.tree, rewritten))
        return applied

    def _tree_of(self, result: Result) -> str:
        return result.tree or self._start_tree


def _reply_prompt(answer: GateAnswer) -> str:
    return compose(instructions(__file__, "write-again"), answer.text)


def _open_conversation(job: Job, request: Request, fence: Fence, locks: list[IO[bytes]]) -> tuple[Conversation, str]:
    """Return the conversation, and the prompt with which this job enters it."""
    conversation = Conversation(job, request.model_choice, fence, request.timeouts, locks=locks)
    if request.thread:
        knows_the_rules = threads.join(conversation, request.thread, request.fresh, as_writer=request.write)
        if knows_the_rules:
            return conversation, request.follow_up
    return conversation, request.opening


def _inspect(writer: Writer, request: Request, conversation: Conversation, *, step: str, before: str) -> Result:
    """Return the result with the files that really changed, whatever the writer's answer says."""
    job, store = writer.job, writer.workspaces.store

    def take_snapshot(_: object) -> str:
        after = writer.snapshot_of_work()
        authors.record(job.project, request.model_choice.agent, changed_files(store, before, after))
        return after

    after = job.step(step, str, take_snapshot)
    return replace(
        _result(job, request, conversation),
        changed=changed_paths(store, before, after),
        base=before,
        tree=after,
        notices=[*request.notices, *writer.workspaces.state.notices],
    )


def _with_keys(store: Store, result: Result) -> Result:
    assert result.base
    assert result.tree
    paths = keys.files_with_new_keys(store, result.base, result.tree)
    return replace(result, keys=paths, notices=[*keys.warnings(paths), *result.notices])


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
    if describe_failures(result.checks):
        return Outcome(result, Exit.CHANGES_NEEDED, "checks_failing")
    return Outcome(result, Exit.DONE, f"{counted(len(result.changed or []), 'file')} changed")


ASK = Workflow(Request, run, on_end=release)
