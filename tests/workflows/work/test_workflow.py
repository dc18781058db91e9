"""When a run builds tasks, and how it reads the stored result of an answer."""

from types import SimpleNamespace

import pytest

from copair.base import records
from copair.jobs.folder import GateAnswer, JobFolder, Limits, Record
from copair.jobs.job import Job
from copair.workflows.work.workflow import _act_on, _AnswerResult, _should_build_tasks


@pytest.mark.parametrize(
    ("gate", "took_effect", "builds"),
    [
        ("new", True, True),
        ("new", False, False),
        ("asked", True, True),
        ("asked", False, True),
        ("answered", True, False),
        ("answered", False, False),
    ],
)
def test_tasks_are_built_unless_an_answer_or_its_failure_comes_first(tmp_path, gate, took_effect, builds):
    folder = JobFolder(tmp_path)
    if gate != "new":
        (folder.steps / "end-2/gate").mkdir(parents=True)
    if gate == "answered":
        records.write(folder.answer_file("end-2/gate"), GateAnswer("approve"))
    assert _should_build_tasks(folder, "end-2", _AnswerResult(took_effect)) == builds


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("", _AnswerResult(True)),
        ("Nothing landed. Switch back. ", _AnswerResult(False, "Nothing landed. Switch back.")),
        (_AnswerResult(False, "Nothing was applied."), _AnswerResult(False, "Nothing was applied.")),
    ],
)
def test_a_stored_result_is_read_whether_or_not_the_first_release_wrote_it(tmp_path, stored, expected):
    folder = JobFolder(tmp_path)
    records.write(folder.record_file, Record("job", "work", "", root=str(tmp_path), created=0, limits=Limits()))
    job = Job(folder, project=None)
    job.step("end-1/act", type(stored), lambda _: stored)
    workspaces = SimpleNamespace(job=job)
    assert _act_on(workspaces, None, step="end-1", answer=GateAnswer("approve"), result=None) == expected
