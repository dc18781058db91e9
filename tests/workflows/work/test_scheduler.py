"""How the scheduler records a build that has ended."""

from copair.board import edits, leases
from copair.board.model import Filter, Task
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job
from copair.workflows.work.model import Attempt
from copair.workflows.work.scheduler import Scheduler
from tests.workflows.work.helpers import Run


def crash_a_build(run, scheduler):
    attempt = Attempt("A", "Task a", JobFolder.create(run.project).id, slot=1)
    with run.board() as board:
        board.who = leases.holder_for(attempt.job)
        leases.claim_next(board, Filter(), "night", 60)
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
