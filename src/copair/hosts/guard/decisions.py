"""The guard's decisions. A reviewer that cannot answer never blocks, and is never taken for a pass."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents.hook_events import HookAnswer, HookEvent
from copair.agents.prompt import Material, compose, instructions
from copair.base import records
from copair.base.errors import Failure
from copair.base.project import Project
from copair.base.text import as_text, count, one_line, read_text, storable
from copair.git import revisions
from copair.git.snapshot import Skipped
from copair.git.update import with_file
from copair.hosts.guard import switch
from copair.hosts.guard.switch import Watch
from copair.workflows.review.model import Result

MOST_BLOCKS_IN_A_ROW = 3
MOST_TIMEOUTS_IN_A_ROW = 2
MOST_FINDINGS_SHOWN = 6
MAX_PLAN_BYTES = 400_000
PLAN_FILE = "PLAN-UNDER-REVIEW.md"


class SessionChange(NamedTuple):
    base: str
    tree: str
    dependencies: list[str]
    left_out: list[Skipped]
    is_plan: bool = False


RunReview = Callable[[SessionChange], tuple[str, Result]]
"""The job's id and its result."""


class _Judgement(NamedTuple):
    answer: HookAnswer
    passed: bool = False
    failure: Failure | None = None


def at_session_start(project: Project, event: HookEvent) -> None:
    if not switch.recall(project, event.session_id):
        switch.remember(project, event.session_id, Watch(switch.take_snapshot(project).tree))


def at_stop(project: Project, event: HookEvent, run_review: RunReview) -> HookAnswer:
    watch, now = _watch(project, event), switch.take_snapshot(project)
    if now.tree in (watch.passed, watch.seen):
        switch.remember(project, event.session_id, replace(watch, blocks=0))
        ignored = watch.blocks and now.tree != watch.passed
        return HookAnswer(
            notice="The review's findings were not acted on, so this change has not passed." if ignored else None
        )
    change = SessionChange(watch.passed, now.tree, now.dependencies, now.left_out)
    answer, passed, failure = _judge(run_review, change, watch.blocks, "change")
    watch, retry = _after(watch, answer, failure)
    watch = replace(
        watch,
        passed=now.tree if passed else watch.passed,
        seen=None if retry else now.tree,
        blocks=watch.blocks + 1 if answer.go_on else 0,
    )
    switch.remember(project, event.session_id, watch)
    return answer


def at_plan(project: Project, event: HookEvent, run_review: RunReview) -> HookAnswer:
    if not ((setting := switch.current(project)) and setting.plans):
        return HookAnswer()
    if not (plan := _plan_in(event)).strip():
        return HookAnswer(notice="The plan was not reviewed: Claude Code did not say what it is.")
    watch, key = _watch(project, event), records.digest(plan)
    if key == watch.plan_seen:
        switch.remember(project, event.session_id, replace(watch, plan_blocks=0))
        return HookAnswer(notice="The plan is unchanged, and has not passed its review." if watch.plan_blocks else None)
    now = switch.take_snapshot(project)
    tree = with_file(switch.store_of(project), now.tree, PLAN_FILE, plan.encode())
    change = SessionChange(now.tree, tree, now.dependencies, left_out=[], is_plan=True)
    answer, _, failure = _judge(run_review, change, watch.plan_blocks, "plan")
    watch, retry = _after(watch, answer, failure)
    blocks = watch.plan_blocks + 1 if answer.go_on else 0
    switch.remember(project, event.session_id, replace(watch, plan_seen=None if retry else key, plan_blocks=blocks))
    return answer


def _plan_in(event: HookEvent) -> str:
    if plan := event.tool_input.get("plan"):
        return as_text(storable(str(plan)).encode(), "The plan", MAX_PLAN_BYTES)
    file = Path(str(event.tool_input.get("planFilePath")))
    return read_text(file, MAX_PLAN_BYTES) if file.suffix == ".md" and file.exists() else ""


def _after(watch: Watch, answer: HookAnswer, failure: Failure | None) -> tuple[Watch, bool]:
    """Also whether to try the same review again. A slow reviewer must not hold up every stop that follows."""
    timeouts = watch.timeouts + 1 if failure and failure.kind == "timeout" else 0
    retry = failure is not None and timeouts < MOST_TIMEOUTS_IN_A_ROW
    return replace(watch, timeouts=timeouts, last=answer.notice or ""), retry


def _watch(project: Project, event: HookEvent) -> Watch:
    if known := switch.recall(project, event.session_id) or switch.recall(project, switch.EARLIER_SESSIONS):
        return known
    store = switch.store_of(project)
    return Watch(store.tree_of(revisions.head(store)))


def _judge(run_review: RunReview, change: SessionChange, blocks_so_far: int, subject: str) -> _Judgement:
    try:
        job, result = run_review(change)
    except Failure as failure:
        return _Judgement(HookAnswer(notice=f"This {subject} was not reviewed. {failure.message}"), failure=failure)
    report = f"`copair jobs show {job}` has the review."
    if result.verdict == "inconclusive":
        return _Judgement(
            HookAnswer(notice=f"The review of this {subject} was inconclusive, which is not a pass. {report}")
        )
    if result.verdict != "changes_needed":
        return _Judgement(
            HookAnswer(notice=f"This {subject} passed its review. {report}" if result.verdict == "pass" else None), True
        )
    blocking = [finding for finding in result.findings if finding.blocks(result.fail_on)]
    found = count(len(blocking), "blocking finding")
    if blocks_so_far >= MOST_BLOCKS_IN_A_ROW:
        return _Judgement(
            HookAnswer(
                notice=f"The guard gave up after {blocks_so_far} tries: this {subject} still has {found}. {report}"
            )
        )
    shown = [
        f"{f.severity}: {one_line(f.title, 150)} ({one_line(f.place, 150)})\nQuote: {one_line(f.quote, 200)}\n"
        f"Scenario: {one_line(f.scenario, 500)}\nFix: {one_line(f.fix, 250)}"
        for f in blocking[:MOST_FINDINGS_SHOWN]
    ]
    prompt = compose(instructions(__file__, "blocked"), Material("findings", "\n\n".join(shown)), report)
    return _Judgement(HookAnswer(go_on=prompt, notice=f"The review of this {subject} has {found}. {report}"))
