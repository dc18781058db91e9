"""The build job: a first run of the checks, a plan, the rounds, and the user's approval."""

from collections.abc import Callable
from functools import partial
from itertools import count

from msgspec.structs import replace

from copair.agents.prompt import Material
from copair.base.errors import Exit
from copair.base.text import listed
from copair.git import patterns
from copair.git.change import changed_files
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.build import board_tasks, stop_reasons
from copair.workflows.build.commit_messages import commit_message
from copair.workflows.build.model import Plan, Request, Result, StopReason
from copair.workflows.build.planning import Planning
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.build.rounds import Rounds, failed_checks
from copair.workflows.review import authors
from copair.workspace import git_hooks, install
from copair.workspace.apply import ApplyResult, Candidate, apply_change
from copair.workspace.checks import check_tree, failures
from copair.workspace.diagnosis import before_any_edit, tolerating
from copair.workspace.workspaces import Workspaces, release


def run(job: Job, request: Request) -> Outcome:
    if not (task_id := request.task_id):
        return converge(job, request, _until_approved)
    job.once("task/claim", lambda: board_tasks.take_task(request.source, job.id, task_id))
    outcome = converge(job, request, _until_approved)
    if isinstance(result := outcome.result, Result) and result.applied:
        job.once("task/close", lambda: board_tasks.close_task(request.source, job.id, task_id, result))
    else:
        board_tasks.release_tasks(request.source, job.id)
    return outcome


def abandon(folder: JobFolder, request: Request) -> None:
    if request.task_id:
        board_tasks.release_tasks(request.source, folder.id)


def converge(job: Job, request: Request, finish: Callable[[Rounds], Outcome], check_first: bool = True) -> Outcome:
    """Plan and build. `finish` takes over once the rounds have an outcome."""
    start = request.start
    with Workspaces(job, request.source, (start.head, start.branch), request.checks, request.permissions) as workspaces:
        publish(job, request, "checks")
        install.run_setup(workspaces, start.tree)
        planning = Planning(job, request)
        news = _check_before_any_edit(workspaces, request, planning) if check_first else []
        planning.request = request = replace(request, checks=workspaces.checks)
        if request.plans and not request.approved_plan:
            planning.until_approved(partial(_reason_to_stop, workspaces.store, request))
            if planning.advice:
                return outcome_of(planning.result())
        rounds = Rounds(workspaces, request, planning)
        rounds.news += news
        if request.fix_base and (nothing_to_fix := _review_users_change(rounds, more_to_do=bool(request.task or news))):
            return nothing_to_fix
        rounds.run(request.settings.rounds)
        return finish(rounds)


def _check_before_any_edit(workspaces: Workspaces, request: Request, planning: Planning) -> list[str | Material]:
    """Run the checks on the user's own files, and return what the implementer should know of any that fail."""
    job, tree = workspaces.job, request.start.tree
    results = check_tree(workspaces, "before/checks", tree)
    if not failures(results):
        return []
    tolerates = request.checks.detected
    if not tolerates and not request.go:
        question = f"{before_any_edit(workspaces, results)} Is making that pass part of the task?"
        so_far = outcome_of(publish(job, request, "checks", workspaces.state.notices, checks=results))
        answer = job.gate("before/gate", question, tree, so_far, takes_tolerate=True)
        tolerates = answer.tolerate
        if answer.text:
            planning.users_words.append(answer.text)
    if tolerates:
        tolerating(workspaces, results)
        return [failed_checks(results, "These checks fail before any edit. They need not pass, but break no more:")]
    return [failed_checks(results, "These checks fail before any edit. They must pass after yours:")]


def _reason_to_stop(store: Store, request: Request, plan: Plan, outcome: StopReason) -> str | None:
    risky = patterns.risky_paths(plan.scope, request.settings.risky, store.paths_in(request.start.tree))
    reasons = {
        "is risky": plan.risky,
        "has questions": plan.questions,
        "may change any file": patterns.matches_everything(plan.scope),
        f"may change {listed(risky, 3)}, which the settings call risky": risky,
        "was not agreed": outcome != "converged",
    }
    found = [reason for reason, holds in reasons.items() if holds]
    return f"The plan {' and '.join(found)}. Build it?" if found and not request.go else None


def _review_users_change(rounds: Rounds, more_to_do: bool) -> Outcome | None:
    """The job's outcome, if that leaves nothing to do."""
    changed = rounds.critic.review("before/review", 0, rounds.base)
    rounds.outcome = stop_reasons.after_review(rounds.critic, set(), changed)
    if rounds.outcome is None or more_to_do:
        return None
    outcome = outcome_of(
        replace(rounds.result("Nothing in your change blocks, so nothing was rewritten."), worktree=None)
    )
    return outcome._replace(exit_code=Exit.INCONCLUSIVE) if rounds.outcome == "inconclusive" else outcome


def _until_approved(rounds: Rounds) -> Outcome:
    job, request = rounds.job, rounds.request
    preface, message, hooks_cleared = "", "", None
    for step in (f"end-{number}" for number in count(1)):
        assert rounds.outcome
        so_far, objection = outcome_of(rounds.result()), stop_reasons.objection(rounds.outcome)
        question = (
            "Bring it into your checkout?" if rounds.tree != request.start.tree else "There is nothing to bring in."
        )
        answer = job.gate(f"{step}/gate", preface + question, rounds.tree, so_far, objection, takes_rounds=True)
        preface, message = "", answer.message or message
        edited = rounds.take_in_edits(f"{step}/edits")
        if answer.action != "approve":
            if answer.text:
                rounds.tell(answer.text)
            rounds.run(answer.rounds or request.settings.rounds)
        elif edited:
            rounds.review_edits()
            preface = "The workspace had been edited, so it was checked and reviewed again. "
        elif answer.commit and hooks_cleared != rounds.tree and (preface := _warning_about_hooks(rounds, step)):
            hooks_cleared = rounds.tree
        elif (applied := _land(rounds, step, message if answer.commit else None)).rewritten:
            rounds.review_rewrite(f"{step}/rewritten", applied.rewritten)
            preface = f"Nothing landed. {applied.problem} That version has now been checked and reviewed. "
        elif applied.problem:
            preface = f"Nothing landed. {applied.problem} "
        else:
            break
    notices = ["It was merged with your own changes, and the checks were run on the result."] if applied.merged else []
    if answer.commit and not applied.commit and rounds.tree != request.start.tree:
        notices.append("No commit was made, since your checkout had uncommitted changes of its own.")
    return outcome_of(replace(rounds.result(*notices), applied=True, commit=applied.commit, worktree=None))


def _warning_about_hooks(rounds: Rounds, step: str) -> str:
    """Return what to tell the user before a commit would run hooks that the change has touched."""
    start = rounds.request.start
    touched = rounds.job.step(
        f"{step}/hooks",
        list[str],
        lambda _: git_hooks.touched_by(rounds.store, start.tree, rounds.tree) if start.clean else [],
    )
    if not touched:
        return ""
    return (
        f"Nothing landed yet. The change touches {listed(touched)}, which your git hooks would run outside the "
        "sandbox. Approve again to let them, or with --no-commit to run no hook. "
    )


def _land(rounds: Rounds, step: str, message: str | None) -> ApplyResult:
    """Bring the work in. An empty `message` stands for copair's own, and None for no commit."""
    request = rounds.request
    full_message = None if message is None else commit_message(request, rounds, given=message)
    offer = Candidate(rounds.tree, rounds.offered.checks if rounds.offered else [], full_message)
    applied = apply_change(rounds.workspaces, f"{step}/land", request.start, offer)
    if not applied.problem:
        entries = changed_files(rounds.store, rounds.base, rounds.tree)
        authors.record(rounds.job.project, request.roles.implementer.agent, entries)
    return applied


BUILD = Workflow(Request, run, on_cancel=abandon, on_end=release)
