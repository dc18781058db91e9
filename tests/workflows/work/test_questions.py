"""A task's question waits while the run goes on, and an answer continues its build."""

import shlex

import pytest

from copair.base import records
from copair.base.errors import Failure
from copair.board import edits, leases
from copair.board.model import Task
from copair.jobs.job import Job
from copair.workflows.work import questions
from copair.workflows.work.attempts import reference_to
from copair.workflows.work.model import Attempt
from tests.night import add_tasks, is_writing, night, run_work, states, statuses, task_of
from tests.pair import pair, turns_of, work
from tests.workflows.work.helpers import Run
from tests.world import eventually


def asking(name):
    return pair([work({f"{name}.txt": "before the question\n"}, wider_scope=["more.md"]), work()])


def test_questions_are_answered_during_the_run_and_after_it_and_one_is_left(world, committed):
    add_tasks(world, "a", "b", "c", d="b")
    usual = night(a=asking("a"), b=asking("b"), c=asking("c"))
    answers = []

    def script(request):
        if is_writing(request, "b") and not answers:  # B has the only slot, so A must wait for it
            waiting = next(job for job in world.jobs("list").json if job["gate"])
            answers.append(world.copair("reply", waiting["job"], "LEAVE IT", "--background"))
        return usual(request)

    world.script(script)
    run = run_work(world, "--parallel", "1", "--scope", "*.txt")
    assert [answer.code for answer in answers] == [0]
    assert states(run) == {"A": "integrated", "B": "blocked", "C": "blocked"}
    assert "Answer B, C first" in run.json["gate"]["question"]
    _, second, third = (item["attempt"]["job"] for item in run.result["items"])

    report = world.copair("jobs", "show", run.job).out
    (command,) = [line for line in report.splitlines() if f"copair approve {second}" in line]
    assert "INTEGRATED" in world.copair(*shlex.split(command)[1:]).out
    later = world.jobs("wait", run.job)
    assert states(later) == {"A": "integrated", "B": "integrated", "C": "blocked", "D": "integrated"}
    turns = turns_of(world, "implementer")
    assert [task_of(turn) for turn in turns] == ["a", "b", "a", "c", "b", "d"]
    assert "LEAVE IT" in turns[2].prompt

    assert f"copair jobs show {third} --diff" in world.copair("approve", run.job).out
    assert statuses(world) == {"A": "done", "B": "done", "C": "backlog", "D": "done"}
    assert world.path("b.txt").read_text() == "before the question\n"
    assert "+before the question" in world.copair("jobs", "show", third, "--diff").out
    assert "is cancelled" in world.copair("approve", third).err
    assert f"The run {run.job} is done" in world.copair("jobs", "resume", third).err
    eventually(lambda: not world.processes())


def test_a_build_that_was_left_at_its_plan_offers_no_diff(repo):
    run = Run()
    build = run.new_job("build", parent=run.folder.id)
    records.write(run.folder.attempts_file, [Attempt("A", "A task", build.id, slot=1, state="blocked", paused=True)])
    run.folder.update(state="done")
    with pytest.raises(Failure, match="had written nothing"):
        questions.wait_while_paused(Job(build, run.project))


def test_a_task_is_reclaimed_only_from_the_block_of_its_own_build(repo):
    run = Run()
    own, other = (Attempt(name, "A task", job="build", slot=1) for name in "AB")
    with run.board() as board:
        board.who = leases.holder_for("build")
        for attempt, reason in ((own, "Needs input." + reference_to(own)), (other, "Ask legal.")):
            edits.add(board, Task(attempt.task, attempt.title))
            edits.block(board, attempt.task, reason)
        assert questions.reclaim_task(board, run.request, own)
        assert questions.reclaim_task(board, run.request, own)  # as after a crash
        assert not questions.reclaim_task(board, run.request, other)
        assert board.get("B").blocked == "Ask legal."
