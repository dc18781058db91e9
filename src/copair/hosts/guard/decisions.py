"""Decides whether a session may stop, or leave plan mode.

A reviewer's silence neither blocks the session nor counts as a pass. What it proved earlier still blocks.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents.hook_events import HookAnswer, HookEvent
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import as_text, read_text, storable
from copair.git import revisions
from copair.git.snapshot import Skipped
from copair.git.update import with_file
from copair.hosts.guard import fingerprints, own_work, sessions, switch
from copair.hosts.guard.sessions import GuardedSession
from copair.hosts.guard.verdicts import GuardDecision, decision_on
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result

MAX_TIMEOUTS_IN_A_ROW = 2
MAX_PLAN_BYTES = 400_000
PLAN_FILE = "PLAN-UNDER-REVIEW.md"


class SessionChange(NamedTuple):
    base: str
    tree: str
    dependencies: list[str]
    left_out: list[Skipped]
    is_plan: bool = False
    earlier: Sequence[Finding] = ()
    """The findings of earlier reviews of this change whose scripts are to be run again."""
    scripts_only: bool = False
    """Whether to run those scripts, and ask no reviewer."""

    @property
    def subject(self) -> str:
        return "plan" if self.is_plan else "change"


RunReview = Callable[[SessionChange], tuple[str, Result]]
"""Reviews a change, and returns the job's id and its result."""


def at_session_start(project: Project, event: HookEvent) -> None:
    if not sessions.load(project, event.session_id):
        sessions.begin(project, event.session_id)


def at_stop(project: Project, event: HookEvent, run_review: RunReview) -> HookAnswer:
    """Review what the session has written since its start or its last pass."""
    session = sessions.load_or_default(project, event.session_id)
    store, now = sessions.store_of(project), sessions.take_snapshot(project)
    work = own_work.since(store, session.position, passed=session.passed, tree=now.tree)
    prints = fingerprints.of_left_out(store, now)
    edited = fingerprints.changed(store, session.left_out, prints, passed=session.passed)
    left_out = [*(skipped for skipped in now.left_out if skipped.file in edited), *work.left_out]

    def as_passed(session: GuardedSession) -> GuardedSession:
        return replace(session, passed=now.tree, position=work.position, left_out=prints, open_findings=[])

    if work.tree == work.base and not left_out:
        sessions.save(project, event.session_id, replace(as_passed(session), seen=None, blocks=0))
        return HookAnswer()
    if (work.tree, prints) == (session.seen, session.seen_left_out):
        sessions.save(project, event.session_id, replace(session, blocks=0))
        if session.blocks:
            return HookAnswer(notice="The review's findings were not acted on, so this change has not passed.")
        return HookAnswer()
    change = SessionChange(
        base=work.base, tree=work.tree, dependencies=now.dependencies, left_out=left_out, earlier=session.open_findings
    )
    decision = decide(run_review, change, session.blocks)
    session = _after_review(session, decision)
    session = replace(
        session,
        seen=None if _should_review_again(session, decision) else work.tree,
        seen_left_out=prints,
        blocks=_blocks_in_a_row(session.blocks, decision),
        open_findings=list(decision.open_findings),
    )
    if decision.passed:
        session = as_passed(session)
    sessions.save(project, event.session_id, session)
    if decision.answer.notice and (command := revisions.operation_in_progress(store)):
        notice = f"{decision.answer.notice} The checkout is in the middle of `git {command}`."
        return HookAnswer(go_on=decision.answer.go_on, notice=notice)
    return decision.answer


def at_plan(project: Project, event: HookEvent, run_review: RunReview) -> HookAnswer:
    """Review the plan with which Claude Code is about to leave plan mode, if the guard is on for plans."""
    setting = switch.current(project)
    if not (setting and setting.plans):
        return HookAnswer()
    plan = _plan_in(event)
    if not plan.strip():
        return HookAnswer(notice="The plan was not reviewed: Claude Code did not say what it is.")
    session = sessions.load_or_default(project, event.session_id)
    digest = records.digest(plan)
    if digest == session.plan_seen:
        sessions.save(project, event.session_id, replace(session, plan_blocks=0))
        if session.plan_blocks:
            return HookAnswer(notice="The plan is unchanged, and has not passed its review.")
        return HookAnswer()
    now = sessions.take_snapshot(project)
    tree = with_file(sessions.store_of(project), now.tree, PLAN_FILE, plan.encode())
    change = SessionChange(base=now.tree, tree=tree, dependencies=now.dependencies, left_out=[], is_plan=True)
    decision = decide(run_review, change, session.plan_blocks)
    session = _after_review(session, decision)
    session = replace(
        session,
        plan_seen=None if _should_review_again(session, decision) else digest,
        plan_blocks=_blocks_in_a_row(session.plan_blocks, decision),
    )
    sessions.save(project, event.session_id, session)
    return decision.answer


def decide(run_review: RunReview, change: SessionChange, blocks_so_far: int) -> GuardDecision:
    """Review a change, and turn the verdict into the hook's answer."""
    from copair.workflows.review.recall.earlier import worth_carrying  # a stop with nothing to review need not load it

    try:
        job, result = run_review(change)
    except Failure as failure:
        answer = HookAnswer(notice=f"This {change.subject} was not reviewed. {failure.message}")
        if failure.kind != "timeout" and (proved := _answer_of_scripts(run_review, change, blocks_so_far)):
            answer = HookAnswer(go_on=proved.go_on, notice=f"{answer.notice} {proved.notice}")
        return GuardDecision(answer, failure=failure, open_findings=change.earlier)
    return decision_on(job, result, change.subject, blocks_so_far)._replace(open_findings=worth_carrying(result))


def _answer_of_scripts(run_review: RunReview, change: SessionChange, blocks_so_far: int) -> HookAnswer | None:
    """Run the earlier findings' scripts without a reviewer. Return an answer if a proved finding still blocks."""
    if not any(finding.is_proved for finding in change.earlier):
        return None
    with suppress(Failure):  # the user is told in any case that the change has not passed
        job, result = run_review(change._replace(scripts_only=True))
        if result.verdict == "changes_needed":
            return decision_on(job, result, change.subject, blocks_so_far).answer
    return None


def _plan_in(event: HookEvent) -> str:
    plan = event.tool_input.get("plan")
    if plan:
        return as_text(storable(str(plan)).encode(), "The plan", MAX_PLAN_BYTES)
    file = Path(str(event.tool_input.get("planFilePath")))
    if file.suffix == ".md" and file.exists():
        return read_text(file, MAX_PLAN_BYTES)
    return ""


def _after_review(session: GuardedSession, decision: GuardDecision) -> GuardedSession:
    timeouts = 0
    if decision.failure and decision.failure.kind == "timeout":
        timeouts = session.timeouts + 1
    return replace(session, timeouts=timeouts, last_notice=decision.answer.notice or "")


def _should_review_again(session: GuardedSession, decision: GuardDecision) -> bool:
    """Return whether to repeat a failed review. A slow reviewer must not hold up every stop that follows."""
    if decision.answer.go_on:  # a session that disagrees may stop, as after any other block
        return False
    return decision.failure is not None and session.timeouts < MAX_TIMEOUTS_IN_A_ROW


def _blocks_in_a_row(blocks_so_far: int, decision: GuardDecision) -> int:
    if decision.answer.go_on:
        return blocks_so_far + 1
    return 0
