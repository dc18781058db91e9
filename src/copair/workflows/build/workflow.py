"""The build job: a first run of the checks, a plan, the rounds, and the user's approval."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from copair.agents.prompt import Material
from copair.base.errors import Exit
from copair.base.text import listed
from copair.git import patterns
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.build import board_tasks
from copair.workflows.build.approval import Approval
from copair.workflows.build.briefing import failed_checks
from copair.workflows.build.model import Plan, Request, Result, StopReason
from copair.workflows.build.planner import Planner
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.build.rounds import Rounds
from copair.workspace import install
from copair.workspace.checks import CheckResult, check_start, checked_tree, describe_failures
from copair.workspace.diagnosis import before_any_edit, tolerating
from copair.workspace.workspaces import Workspaces, release

RISKY_PATHS_SHOWN = 3


def run(job: Job, request: Request) -> Outcome:
    request = request.in_checkout_of(job)
    task_id = request.task_id
    if not task_id:
        return converge(job, request, _ask_for_approval)
    job.once("task/claim", lambda: board_tasks.claim_task(request.source, job.id, task_id))
    outcome = converge(job, request, _ask_for_approval)
    result = outcome.result
    if isinstance(result, Result) and result.applied:
        job.once("task/close", lambda: board_tasks.close_task(request.source, job.id, task_id, result))
    else:
        board_tasks.release_tasks(request.source, job.id)
    return outcome


def converge(job: Job, request: Request, finish: Callable[[Rounds], Outcome], check_first: bool = True) -> Outcome:
    """Plan and build. `finish` takes over once the rounds have an outcome."""
    start = request.start
    with Workspaces(job, request.source, (start.head, start.branch), request.checks, request.permissions) as workspaces:
        if not job.folder.handoff_file.exists():
            publish(job, request, "checks")
        install.run_setup(workspaces, start.tree)
        planner = Planner(job, request)
        first_results = check_start(workspaces, start.tree) if check_first else []
        failing_checks = _settle_failing_checks(workspaces, request, planner, first_results)
        request = replace(request, checks=workspaces.checks)  # Some of them may now be tolerated.
        planner.request = request

        if request.needs_plan and not request.approved_plan:
            planner.run(partial(_question_about_plan, workspaces.store, request))
            if planner.advice:
                return outcome_of(planner.result())

        rounds = Rounds(workspaces, request, planner)
        rounds.news += failing_checks
        rounds.suite.remember(checked_tree(first_results, start.tree), first_results)
        nothing_blocked = False
        if request.fix_base:
            rounds.outcome = rounds.critic.review("before/review", round_number=0, tree=rounds.base)
            nothing_blocked = bool(rounds.outcome) and not request.task and not failing_checks
            if nothing_blocked and not rounds.ledger.awaiting_author():
                return _nothing_to_fix(rounds)
        rounds.run(request.settings.rounds)
        if nothing_blocked and rounds.outcome == "converged" and rounds.tree == rounds.base:
            return _nothing_to_fix(rounds)
        return finish(rounds)


def _settle_failing_checks(
    workspaces: Workspaces, request: Request, planner: Planner, results: list[CheckResult]
) -> list[Material]:
    """Decide whether checks that fail before any edit must pass, and return what the implementer should know."""
    job, tree = workspaces.job, request.start.tree
    if not describe_failures(results):
        return []
    tolerate = request.checks.detected
    if not tolerate and not request.go:
        question = f"{before_any_edit(workspaces, results)} Is making that pass part of the task?"
        step = "before/gate"
        so_far = publish(job, request, "checks", notices=workspaces.state.notices, next_step=step, checks=results)
        answer = job.gate(step, question, tree=tree, so_far=outcome_of(so_far), takes_tolerate=True)
        tolerate = answer.tolerate
        if answer.text:
            planner.user_replies.append(answer.text)
    if tolerate:
        tolerating(workspaces, results)
        return [failed_checks(results, "These checks fail before any edit. They need not pass, but break no more:")]
    return [failed_checks(results, "These checks fail before any edit. They must pass after yours:")]


def _question_about_plan(store: Store, request: Request, plan: Plan, outcome: StopReason) -> str | None:
    """Return what to ask the user before the plan is built, or None if it can be built without asking."""
    if request.go:
        return None
    reasons = []
    if plan.risky:
        reasons.append("is risky")
    if plan.questions:
        reasons.append("has questions")
    if patterns.matches_everything(plan.scope):
        reasons.append("may change any file")
    if risky := patterns.risky_paths(plan.scope, request.settings.risky, store.paths_in(request.start.tree)):
        reasons.append(f"may change {listed(risky, RISKY_PATHS_SHOWN)}, which the settings call risky")
    if outcome != "converged":
        reasons.append("was not agreed")
    if not reasons:
        return None
    return f"The plan {' and '.join(reasons)}. Build it?"


def _nothing_to_fix(rounds: Rounds) -> Outcome:
    result = rounds.result("Nothing in your change blocks, so nothing was rewritten.")
    outcome = outcome_of(replace(result, worktree=None))
    if rounds.outcome == "inconclusive":
        return outcome._replace(exit_code=Exit.INCONCLUSIVE)
    return outcome


def _ask_for_approval(rounds: Rounds) -> Outcome:
    return Approval(rounds).ask_until_applied()


def _release_task(folder: JobFolder, request: Request) -> None:
    if request.task_id:
        board_tasks.release_tasks(request.source, folder.id)


BUILD = Workflow(Request, run, on_cancel=_release_task, on_end=release)
