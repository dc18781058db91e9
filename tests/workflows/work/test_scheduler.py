"""How the scheduler records a build that has ended."""

import pytest

from copair.board import edits, leases
from copair.board.model import Filter, Task
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job
from copair.workflows.work.model import Attempt
from copair.workflows.work.scheduler import Scheduler
from tests.workflows.work.helpers import Run, sh


def crash_a_build(run, scheduler, offered=None):
    attempt = Attempt("A", "Task a", JobFolder.create(run.project).id, slot=1)
    with run.board() as board:
        board.who = leases.holder_for(attempt.job)
        task = leases.claim_next(board, Filter(), "night", 60)
        if offered:
            with board.writing():
                board.update(task, "offer", commit_id=offered, job=attempt.job)
    scheduler.attempts.append(attempt)
    scheduler._record_outcome(attempt)
    return attempt


def test_the_third_crash_blocks_a_task_and_a_replay_finds_it_blocked(repo):
    run = Run()
    with run.board() as board:
        edits.add(board, Task("A", "Task a"))
    scheduler = Scheduler(Job(run.folder, run.project), run.request)
    attempts = [crash_a_build(run, scheduler) for _ in range(3)]
    assert [attempt.state for attempt in attempts] == ["lost", "lost", "blocked"]

    not_stored = Attempt("A", "Task a", attempts[-1].job, slot=1)
    scheduler._record_outcome(not_stored)
    assert (not_stored.state, not_stored.reason) == ("blocked", attempts[-1].reason)


@pytest.mark.parametrize(("branch_at", "state"), [("built", "integrated"), ("main", "blocked")])
def test_the_third_crash_does_not_block_a_task_whose_commit_has_reached_the_branch(repo, branch_at, state):
    run = Run()
    with run.board() as board:
        edits.add(board, Task("A", "Task a"))
    sh("git switch -qc built; echo a > a.txt; git add a.txt; git commit -qm 'Task a'; git switch -q main")
    sh(f"git branch night {branch_at}")
    scheduler = Scheduler(Job(run.folder, run.project), run.request)
    for _ in range(2):
        crash_a_build(run, scheduler)
    assert crash_a_build(run, scheduler, offered=sh("git rev-parse built")).state == state
    assert (run.statuses["A"] == "integrated") == (state == "integrated")
