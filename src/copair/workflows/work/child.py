"""One task's build within a run. In place of a last gate, converged work joins the integration branch."""

import os
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents.prompt import Material
from copair.base import records
from copair.base.secrets import mask_patch
from copair.board import leases
from copair.git import revisions
from copair.git.change import changed_files, patch
from copair.git.store import Store
from copair.git.update import merge
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.build import board_tasks
from copair.workflows.build.briefing import failed_checks
from copair.workflows.build.commit_messages import commit_message
from copair.workflows.build.model import Result
from copair.workflows.build.results import outcome_of, publish
from copair.workflows.build.rounds import Rounds
from copair.workflows.build.workflow import converge
from copair.workflows.review import authors
from copair.workflows.work import branch, history, questions
from copair.workflows.work.lease import board_as, despite_lost_connections, heartbeat
from copair.workflows.work.model import TaskRequest as Request
from copair.workspace.checks import CheckResult, check_tree, checked_tree, describe_failures
from copair.workspace.workspaces import release

MAX_TIMES_SENT_BACK = 3
MAX_PATCH_CHARACTERS = 100_000


class _Integrated(NamedTuple):
    commit: str


class _SentBack(NamedTuple):
    """The work cannot join the branch as it now is, so the implementer goes on from `tree`, on top of `tip`."""

    tip: str
    tree: str
    news: list[str | Material]


def run(job: Job, request: Request) -> Outcome:
    return despite_lost_connections(job, request.timeouts.retry_seconds, partial(_build, job, request))


def _build(job: Job, request: Request) -> Outcome:
    assert request.task_id
    questions.wait_while_paused(job)
    os.environ["COPAIR_SLOT"] = str(request.slot)
    with heartbeat(job, request.task_id, request.lease_seconds):
        store = Store(request.source, job.folder.store)
        if commit := _joined_already(job, store, request, request.target.first_tip):
            return outcome_of(_result_if_joined(job, request, commit))
        # The run has checked the branch, and each task that joined it since was checked there.
        return converge(job, request, partial(_until_joined, request), check_first=False)


def _result_if_joined(job: Job, request: Request, commit: str) -> Result:
    """Return the result of a build whose task is on the branch already. What the build had recorded stays in it."""
    earlier = records.read_optional(job.folder.handoff_file, Result)
    if earlier:
        return replace(earlier, applied=True, commit=commit, worktree=None)
    notice = "An earlier worker had put it on the branch already."
    return publish(job, request, "build", [notice], applied=True, commit=commit)


def _until_joined(request: Request, rounds: Rounds) -> Outcome:
    for number in range(1, MAX_TIMES_SENT_BACK + 2):
        if rounds.outcome != "converged":
            return outcome_of(rounds.result())
        if request.target.remote and rounds.result().keys:  # a push would publish them before anybody is asked
            return outcome_of(rounds.result())
        joined = _join(request, rounds, f"join-{number}")
        if isinstance(joined, _Integrated):
            return outcome_of(replace(rounds.result(), applied=True, commit=joined.commit, worktree=None))
        if number <= MAX_TIMES_SENT_BACK:
            rounds.rebase(f"join-{number}/rebase", rounds.store.tree_of(joined.tip), joined.tree)
            rounds.news += joined.news
            rounds.run(request.settings.rounds)
    rounds.outcome = "unmergeable"
    return outcome_of(rounds.result())


def _join(request: Request, rounds: Rounds, name: str) -> _Integrated | _SentBack:
    """Merge the work with the branch's tip, check the result, and put it on the branch."""
    job, store, target = rounds.job, rounds.store, request.target
    lock_file = job.project.state / "locks" / f"branch-{records.digest(target.name)[:16]}"
    with job.lock(lock_file, f"its turn to join {target.name}"):
        for step in (f"{name}/try-{number}" for number in count(1)):  # another machine may be quicker
            tip = job.step(f"{step}/tip", str, lambda _: branch.tip(store, target))
            if commit := _joined_already(job, store, request, tip):
                return _Integrated(commit)
            tree, conflicts = merge(store, rounds.request.start.tree, store.tree_of(tip), rounds.tree)
            if conflicts:
                return _SentBack(tip, tree, _about_conflicts(rounds, conflicts))
            assert rounds.offered
            checks = rounds.offered.checks
            if tree != rounds.tree:
                checks = check_tree(rounds.workspaces, f"{step}/checks", tree, store.tree_of(tip))
            if describe_failures(checks):
                explanation = "Other work has joined the branch, and is now in your folder. With it, these checks fail:"
                return _SentBack(tip, tree, [failed_checks(checks, explanation)])
            rewritten = checked_tree(checks, tree)
            if tree not in (rounds.tree, rewritten):
                explanation = (
                    "Other work has joined the branch, and the checks have rewritten the result. Look it over."
                )
                return _SentBack(tip, rewritten, [explanation])
            rounds.rerun_scripts(step, tree)
            if rounds.ledger.blocking():
                explanation = "Other work has joined the branch, and is now in your folder. With it, a fault is back."
                return _SentBack(tip, tree, [explanation])
            job.report(step, f"joining {target.name}", milestone=True)
            if commit := _advance(request, rounds, step, tip=tip, tree=tree, checks=checks):
                return _Integrated(commit)
    raise AssertionError


def _advance(
    request: Request, rounds: Rounds, step: str, *, tip: str, tree: str, checks: list[CheckResult]
) -> str | None:
    """Commit `tree` on the branch and return the commit, or None if another worker has moved the branch first."""
    job, store, task_id = rounds.job, rounds.store, request.task_id or ""
    message = commit_message(request, rounds, request.title, [f"Task: {task_id}", history.job_trailer(job.id)])
    commit = job.step(f"{step}/commit", str, lambda _: branch.make_commit(store, tree, [tip], message))
    # The board is updated first. If this worker dies next, whoever takes over can tell whether the branch has moved.
    with board_as(job, job.id) as board, board.writing():
        task = leases.renew(board, task_id, request.lease_seconds)
        board.update(task, "offer", commit_id=commit, job=job.id, evidence=board_tasks.evidence(job.id, checks, commit))
        board_tasks.file_findings(board, job.id, board_tasks.unfinished(rounds.ledger.all()), task_id)
    if not branch.advance(store, request.target, tip, commit):
        return None
    with board_as(job, job.id) as board:
        leases.mark_integrated(board, task_id, commit)
    if author := request.roles.author:
        authors.record(job.project, author, changed_files(store, store.tree_of(tip), tree))
    return commit


def _joined_already(job: Job, store: Store, request: Request, tip: str) -> str | None:
    """Return the task's commit if a worker that died had put it on the branch, and tell the board so."""
    assert request.task_id
    with board_as(job, job.id) as board:
        for commit in (request.earlier_commit, board.get(request.task_id).commit_id):
            if commit and revisions.contains(store, tip, commit) and not history.was_undone(store, tip, commit):
                leases.mark_integrated(board, request.task_id, commit)
                return commit
    return None


def _about_conflicts(rounds: Rounds, conflicts: list[str]) -> list[str | Material]:
    own = patch(rounds.store, rounds.base, rounds.tree, binary=False).decode(errors="replace")
    return [
        Material(
            "conflicts",
            "\n".join(conflicts),
            "Other work has joined the branch, and is now in your folder. It conflicts with yours in these files, "
            "which hold only the other work. Make your change to them again, and keep what the other work does:",
        ),
        Material("patch", mask_patch(own[:MAX_PATCH_CHARACTERS]), "Your change as it was:"),
    ]


TASK_BUILD = Workflow(Request, run, on_end=release)
