"""Steps, gates and working time."""

import os
import time

import pytest

from copair.base import records
from copair.base.errors import Exit
from copair.base.process.locks import try_lock
from copair.base.project import Project
from copair.jobs.folder import Gate, GateAnswer, Limits
from copair.jobs.job import AtGate, Job, Outcome, Stop
from tests.jobs.helpers import LIMIT, new_folder
from tests.pair import GUARDED, approve, build, pair, work
from tests.world import finding, review


def test_a_step_whose_inputs_changed_refuses_the_resume(world):
    world.script(review(finding(quote="not there")), LIMIT)
    job = world.review().job
    request = world.job_folder(job) / "request.json"
    request.write_text(request.read_text().replace("total = sum", "total = max"))
    assert "other inputs" in world.jobs("resume", job).error["message"]


SO_FAR = Outcome("the result so far", Exit.WAITING, "waiting")


def new_job(parent, **fields):
    return Job(new_folder(parent, **fields), Project(parent))


def stop_at_gate(job, step="end-1/gate", question="Apply?", tree="tree-1", **options):
    with pytest.raises(AtGate) as stopped:
        job.gate(step, question, tree, SO_FAR, **options)
    return stopped.value


@pytest.mark.parametrize(
    "options", [{}, {"objection": "A check failed."}, {"takes_rounds": True}, {"takes_tolerate": True}], ids=str
)
def test_an_unanswered_gate_stops_the_job_with_its_question(tmp_path, options):
    stopped = stop_at_gate(new_job(tmp_path), **options)
    assert stopped.gate == Gate(stopped.gate.id, "end-1/gate", "Apply?", **options)
    assert stopped.outcome == SO_FAR


@pytest.mark.parametrize(
    ("change", "keeps_id"),
    [({}, True), ({"question": "Reworded?"}, True), ({"tree": "tree-2"}, False), ({"step": "end-2/gate"}, False)],
    ids=str,
)
def test_a_gates_id_changes_only_with_its_step_or_its_tree(tmp_path, change, keeps_id):
    job = new_job(tmp_path)
    assert (stop_at_gate(job, **change).gate.id == stop_at_gate(job).gate.id) is keeps_id


def test_two_jobs_at_the_same_step_and_tree_have_different_gates(tmp_path):
    assert stop_at_gate(new_job(tmp_path)).gate.id != stop_at_gate(new_job(tmp_path)).gate.id


def test_an_answer_passes_its_own_gate_and_no_other(tmp_path):
    job = new_job(tmp_path)
    stop_at_gate(job)
    records.write(job.folder.answer_file("end-1/gate"), GateAnswer("approve"))
    assert job.gate("end-1/gate", "Apply?", "tree-1", SO_FAR) == GateAnswer("approve")
    assert stop_at_gate(job, step="end-2/gate").gate.step == "end-2/gate"


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only while something sleeps, and rings its alarms as it passes them."""

    class Clock:
        now = 0.0

        def __init__(self):
            self.alarms = {}

        def sleep(self, seconds):
            self.now += seconds
            for due in [due for due in self.alarms if due <= self.now]:
                self.alarms.pop(due)()

    clock = Clock()
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(time, "time", lambda: clock.now)
    monkeypatch.setattr(time, "sleep", clock.sleep)
    return clock


def test_waiting_for_a_lock_is_not_working_time(tmp_path, clock):
    job = new_job(tmp_path, worked=1, limits=Limits(timeout=6))
    clock.sleep(2)
    clock.alarms[30] = try_lock(tmp_path / "lock").close
    with job.lock(tmp_path / "lock", "another job"):
        clock.sleep(2)
    assert clock.now > 30
    assert job.worked() == pytest.approx(5)


def test_waits_that_overlap_are_left_out_of_working_time_once(tmp_path, clock):
    job = new_job(tmp_path, worked=1)
    clock.alarms[2] = lambda: job.sleep(3)
    job.sleep(10)
    clock.sleep(2)
    assert job.worked() == pytest.approx(3)


def test_a_job_can_be_cancelled_while_it_waits_for_a_lock(tmp_path, clock):
    job = new_job(tmp_path)
    clock.alarms[1] = job.folder.cancel_file.touch
    with try_lock(tmp_path / "lock"), pytest.raises(Stop, match="cancelled"):
        job.lock(tmp_path / "lock", "another job")


def damage(job, step, data=b""):
    (job.folder.steps / step / "done.json").write_bytes(data)


@pytest.mark.parametrize(
    "data", [b"", b'{"inputs": nu', b"\0\0\0", b"[]", b'{"inputs": null, "value": 7}', b'{"inputs": "\xff"}']
)
def test_a_damaged_step_is_run_again_once(tmp_path, data):
    job = new_job(tmp_path)
    job.step("one", str, lambda _: "first")
    damage(job, "one", data)
    assert job.step("one", str, lambda _: "second") == "second"
    assert job.step("one", str, lambda _: "third") == "second"


@pytest.mark.parametrize(("inputs", "value"), [("same", "first"), ("other", "second")])
def test_after_a_repair_a_later_step_is_run_again_only_if_its_inputs_changed(tmp_path, inputs, value):
    job = new_job(tmp_path)
    job.step("one", str, lambda _: "same")
    job.step("two", str, lambda _: "first", "same")
    damage(job, "one")
    job.step("one", str, lambda _: inputs)
    assert Job(job.folder, job.project).step("two", str, lambda _: "second", inputs) == value


def test_an_approval_counts_after_a_repair_only_for_the_same_work(tmp_path):
    job = new_job(tmp_path)
    job.step("one", str, lambda _: "tree-1")
    stop_at_gate(job)
    records.write(job.folder.answer_file("end-1/gate"), GateAnswer("approve"))
    damage(job, "one")
    job.step("one", str, lambda _: "tree-2")
    assert job.gate("end-1/gate", "Apply?", "tree-1", SO_FAR) == GateAnswer("approve")
    stop_at_gate(job, tree="tree-2")


def test_a_gate_whose_answer_is_damaged_asks_again(tmp_path):
    job = new_job(tmp_path)
    stop_at_gate(job)
    job.folder.answer_file("end-1/gate").touch()
    stop_at_gate(job)


@pytest.mark.parametrize(("was_last", "runs"), [(True, 2), (False, 1)])
def test_a_damaged_effect_is_repeated_unless_later_steps_have_built_on_it(tmp_path, was_last, runs):
    job, effects = new_job(tmp_path), []
    job.once("reset", lambda: effects.append("reset"))
    os.utime(job.folder.steps / "reset", (0, 0))
    if not was_last:
        job.step("write", str, lambda _: "work")
    damage(job, "reset")
    job.once("reset", lambda: effects.append("reset"))
    assert len(effects) == runs


def test_a_build_whose_every_step_is_damaged_still_lands(world, committed):
    world.script(pair([work({"app.py": GUARDED}), work()]))
    job = build(world, "--check", "true").job
    for record in world.job_folder(job).glob("steps/**/done.json"):
        record.write_bytes(b"")
    assert approve(world, job).result["applied"]
    assert world.path("app.py").read_text() == GUARDED
