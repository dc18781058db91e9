"""When a task's build stays off the branch, and what it keeps when it finds itself there."""

from types import SimpleNamespace

from msgspec.structs import replace

from copair.base import records
from copair.jobs.job import Job
from copair.workflows.build.model import Result
from copair.workflows.work import attempts, child
from copair.workflows.work.model import Target
from tests.jobs.helpers import new_folder
from tests.workflows.work.helpers import Run, sh

WITH_KEY = Result("", {}, True, "build", "high", outcome="converged", keys=["a.txt"])


def test_a_key_is_not_pushed_and_the_report_says_why(tmp_path):
    request = SimpleNamespace(target=Target("night", "tip", remote="origin"))
    rounds = SimpleNamespace(outcome="converged", result=lambda: WITH_KEY)
    result = child._until_joined(request, rounds).result
    assert not result.applied
    assert "key to a.txt" in attempts.reason_for_block(new_folder(tmp_path).stored(), result)


def test_a_build_that_had_joined_before_it_died_keeps_its_record(tmp_path):
    folder = new_folder(tmp_path)
    records.write(folder.handoff_file, WITH_KEY)
    result = child._result_if_joined(Job(folder, project=None), None, "commit")
    assert result == replace(WITH_KEY, applied=True, commit="commit")


def test_a_task_whose_commit_was_reverted_is_built_again(repo):
    run = Run()
    run.integrate("a")
    request = SimpleNamespace(task_id="A", earlier_commit=sh("git rev-parse night"))
    sh("git switch -q night; git revert --no-edit HEAD")
    assert child._joined_already(Job(run.folder, run.project), run.store, request, "night") is None
