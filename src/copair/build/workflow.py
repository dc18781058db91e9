"""The build job: a worktree, a first run of the checks, a plan, the rounds, and the user's approval."""

from collections.abc import Callable
from functools import partial
from itertools import count

from msgspec.structs import replace

from copair.agents.prompt import Material
from copair.build import endings, filing, patterns
from copair.build.message import commit_message
from copair.build.model import Ending, Plan, Request, Result
from copair.build.planning import Planning
from copair.build.results import outcome_of, publish
from copair.build.rounds import Rounds, failed_checks
from copair.errors import Exit
from copair.git.change import changed_files
from copair.jobs import authors
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job, Outcome
from copair.text import listed
from copair.workspace import worktree
from copair.workspace.checks import failures
from copair.workspace.desk import Desk
from copair.workspace.landing import Landed, Offer, land
from copair.workspace.setup import prepare_worktree

__all__ = ["Request", "Result", "abandon", "converge", "run"]


def run(job: Job, request: Request) -> Outcome:
    if not (task_id := request.task_id):
        return converge(job, request, _until_approved)
    job.once("task/claim", lambda: filing.take_task(request.source, job.id, task_id))
    outcome = converge(job, request, _until_approved)
    if isinstance(result := outcome.result, Result) and result.applied:
        job.once("task/close", lambda: filing.close_task(request.source, job.id, task_id, result))
    else:
        filing.release_tasks(request.source, job.id)
    return outcome


def abandon(folder: JobFolder, request: Request) -> None:
    if request.task_id:
        filing.release_tasks(request.source, folder.id)


def converge(
    job: Job, request: Request, finish: Callable[[Desk, Rounds], Outcome], check_first: bool = True
) -> Outcome:
    """`finish` takes over once the rounds have an outcome."""
    store = worktree.worktree_store(job, request.source)
    desk = Desk(job, request.source, store, request.dependencies, request.widening, request.checks.commands, [])
    # The keepers of an earlier run hold this until whatever they ran in the worktree is gone.
    with job.lock(job.folder.path / "worktree.lock", "an earlier run to leave the worktree") as lock:
        desk.locks.append(lock)
        publish(job, request, "checks")
        prepare_worktree(desk, request.checks, request.start.tree)
        planning = Planning(job, request)
        news = _check_before_any_edit(desk, request, planning) if check_first else []
        if request.plans and not request.approved_plan:
            planning.until_approved(partial(_reason_to_stop, desk, request))
            if planning.advice:
                return outcome_of(planning.result())
        rounds = Rounds(desk, request, planning)
        rounds.news += news
        if request.fix_base and (nothing_to_fix := _review_users_change(rounds, more_to_do=bool(request.task or news))):
            return nothing_to_fix
        rounds.run(request.settings.rounds)
        return finish(desk, rounds)


def _check_before_any_edit(desk: Desk, request: Request, planning: Planning) -> list[str | Material]:
    """What the implementer should know of it."""
    checks = worktree.check_tree(desk, request.checks, "before/checks", request.start.tree)
    if not (failed := failures(checks)):
        return []
    if not request.go:
        sandbox = "If they need a database or the network, cancel and start again with --checks-outside-sandbox. "
        hint = "" if request.checks.setup else "If they lack dependencies, install those in the worktree with --setup. "
        hint += "" if request.checks.outside_sandbox else sandbox
        question = f"Before any edit, {failed} {hint}Is making them pass part of the task?"
        so_far = outcome_of(publish(desk.job, request, "checks", checks=checks, worktree=desk.folder))
        if words := desk.job.gate("before/gate", question, request.start.tree, so_far).text:
            planning.users_words.append(words)
    return [failed_checks(checks, "These checks fail before any edit. They must pass after yours:")]


def _reason_to_stop(desk: Desk, request: Request, plan: Plan, outcome: Ending) -> str | None:
    risky = patterns.risky_paths(plan.scope, request.settings.risky, desk.store.paths_in(request.start.tree))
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
    rounds.outcome = endings.after_review(rounds.critic, set(), changed)
    if rounds.outcome is None or more_to_do:
        return None
    outcome = outcome_of(
        replace(rounds.result("Nothing in your change blocks, so nothing was rewritten."), worktree=None)
    )
    return outcome._replace(exit_code=Exit.INCONCLUSIVE) if rounds.outcome == "inconclusive" else outcome


def _until_approved(desk: Desk, rounds: Rounds) -> Outcome:
    job, request, problem = desk.job, rounds.request, ""
    for step in (f"end-{number}" for number in count(1)):
        assert rounds.outcome
        so_far, objection = outcome_of(rounds.result()), endings.objection(rounds.outcome)
        question = (
            "Bring it into your checkout?" if rounds.tree != request.start.tree else "There is nothing to bring in."
        )
        answer = job.gate(f"{step}/gate", problem + question, rounds.tree, so_far, objection, True)
        problem = ""
        edited = rounds.take_in_edits(f"{step}/edits")
        if answer.action != "approve":
            if answer.text:
                rounds.tell(answer.text)
            rounds.run(answer.rounds or request.settings.rounds)
        elif edited:
            rounds.review_edits()
            problem = "The worktree had been edited, so it was checked and reviewed again. "
        elif (landed := _land(desk, request, rounds, step, answer.commit)).problem:
            problem = f"Nothing landed. {landed.problem} "
        else:
            break
    notices = ["It was merged with your own changes, and the checks were run on the result."] if landed.merged else []
    if answer.commit and not landed.commit and rounds.tree != request.start.tree:
        notices.append("No commit was made, since your checkout had uncommitted changes of its own.")
    return outcome_of(replace(rounds.result(*notices), applied=True, commit=landed.commit, worktree=None))


def _land(desk: Desk, request: Request, rounds: Rounds, step: str, commit: bool) -> Landed:
    offer = Offer(
        rounds.tree,
        rounds.offered.checks if rounds.offered else [],
        commit_message(request, rounds) if commit else None,
    )
    landed = land(desk, request.checks, f"{step}/land", request.start, offer)
    if not landed.problem:
        authors.record(
            desk.job.project, request.roles.implementer.agent, changed_files(desk.store, rounds.base, rounds.tree)
        )
    return landed
