"""A worker outlives its command, and takes only an answer that fits its gate."""

import json
import os
import shutil
import signal
import threading
from unittest.mock import Mock

import pytest

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import Project
from copair.jobs import worker
from copair.jobs.folder import Gate, GateAnswer
from copair.testing import Silence
from tests.jobs.helpers import foreground, new_folder
from tests.world import eventually, finding, review


def test_a_killed_worker_reads_as_crashed_and_no_finished_turn_is_repeated(world, agent):
    world.script(review(finding(quote="not there")), Silence())
    job = world.review("--background", "--by", agent).job
    eventually(lambda: len(world.requests) == 2)
    world.worker(job).kill()
    run = world.jobs("show", job)
    assert (run.code, run.json["state"]) == (1, "crashed")
    eventually(lambda: not world.processes())
    world.script(review(finding(id="Q1"), withdrawn=[]))
    assert world.jobs("resume", job).code == 3
    assert len(world.requests) == 1
    assert 'name="problems"' in world.requests[0].prompt


def test_a_job_outlives_the_command_that_launched_it(world):
    released = threading.Event()
    world.script(lambda request: (released.wait(30), review(finding()))[1])
    with foreground(world) as process:
        os.killpg(process.pid, signal.SIGKILL)
    released.set()
    assert world.jobs("wait").code == 3


@pytest.mark.parametrize("what", ["job", "checkout"])
def test_a_folder_that_is_deleted_in_mid_run_is_named(world, what):
    world.script(Silence())
    process = foreground(world)
    folder = world.job_folder("*") if what == "job" else next(world.home.glob("**/checkouts/1/my project"))
    shutil.rmtree(folder, ignore_errors=True)
    assert str(folder) in json.loads(process.communicate(timeout=30)[0])["error"]["message"]
    assert process.returncode == 1
    eventually(lambda: not world.processes())


APPROVE = GateAnswer("approve")
REPLY = GateAnswer("reply", text="Try again.")
MORE_ROUNDS = GateAnswer("more_rounds", rounds=2)
TOLERATE = GateAnswer("approve", tolerate=True)
WITH_MESSAGE = GateAnswer("approve", message="Fix the total")

AT_END = Gate("g1", "end-1/gate", "Apply?", takes_message=True)
AT_END_OF_RUN = Gate("g1", "end-1/gate", "Apply?")
OBJECTING = Gate("g1", "end-1/gate", "Apply?", objection="A check failed.", takes_rounds=True)
BEFORE_EDITS = Gate("g1", "before/gate", "Continue?", takes_tolerate=True)


@pytest.fixture
def detach(monkeypatch):
    """Stands in for the start of a worker."""
    monkeypatch.setattr(worker, "spawn", Mock())
    return worker.spawn.hand_over


def answer(folder, given, gate_id=None, as_is=False):
    worker.answer(folder, Project(folder.path.parent), given, gate_id, as_is)


def waiting_at(gate, parent, printed=True, **fields):
    folder = new_folder(parent, state="waiting", gate=gate, **fields)
    (folder.steps / gate.step).mkdir(parents=True)
    if printed:
        folder.mark_printed(gate)
    return folder


@pytest.mark.parametrize(
    ("gate", "given", "options", "approved"),
    [
        pytest.param(AT_END, APPROVE, {}, "g1", id="an approval"),
        pytest.param(AT_END, APPROVE, {"gate_id": "g1"}, "g1", id="an approval that names the gate"),
        pytest.param(AT_END, WITH_MESSAGE, {}, "g1", id="a message for a build's commit"),
        pytest.param(OBJECTING, APPROVE, {"as_is": True}, "g1", id="--as-is over an objection"),
        pytest.param(OBJECTING, REPLY, {}, None, id="a reply to an objection"),
        pytest.param(OBJECTING, MORE_ROUNDS, {}, None, id="more rounds"),
        pytest.param(BEFORE_EDITS, TOLERATE, {}, "g1", id="--tolerate before any edit"),
    ],
)
def test_an_answer_that_fits_is_stored_and_resumes_the_job(tmp_path, detach, gate, given, options, approved):
    folder = waiting_at(gate, tmp_path, approved="g0")
    answer(folder, given, **options)
    assert records.read(folder.answer_file(gate.step), GateAnswer) == given
    assert folder.stored().approved == approved
    assert folder.stored().gate is None
    detach.assert_called_once()


@pytest.mark.parametrize(
    ("kind", "gate", "given", "options", "reason"),
    [
        ("build", AT_END, APPROVE, {"gate_id": "g0"}, "stale"),
        ("build", AT_END, APPROVE, {"gate_id": "g0", "as_is": True}, "stale"),
        ("build", AT_END, REPLY, {"gate_id": "g0"}, "stale"),
        ("build", OBJECTING, APPROVE, {}, "--as-is"),
        ("build", OBJECTING, APPROVE, {"gate_id": "g1"}, "--as-is"),
        ("build", AT_END, MORE_ROUNDS, {}, "No rounds"),
        ("build", AT_END, TOLERATE, {}, "--tolerate"),
        ("build", BEFORE_EDITS, WITH_MESSAGE, {}, "--message"),
        ("work", AT_END_OF_RUN, WITH_MESSAGE, {}, "--message"),
    ],
)
def test_an_answer_that_does_not_fit_is_refused_and_changes_nothing(
    tmp_path, detach, kind, gate, given, options, reason
):
    folder = waiting_at(gate, tmp_path, kind=kind)
    before = folder.stored()
    with pytest.raises(Refused, match=reason):
        answer(folder, given, **options)
    assert folder.stored() == before
    assert not folder.answer_file(gate.step).exists()
    detach.assert_not_called()


@pytest.mark.parametrize("as_is", [False, True])
def test_an_approval_of_a_gate_that_was_never_printed_is_refused(tmp_path, detach, as_is):
    folder = waiting_at(AT_END, tmp_path, printed=False)
    folder.mark_printed(Gate("g0", AT_END.step, "Apply?"))
    with pytest.raises(Refused, match=f"copair jobs show {folder.id}"):
        answer(folder, APPROVE, as_is=as_is)
    detach.assert_not_called()


@pytest.mark.parametrize(
    ("given", "gate_id", "fields"),
    [
        pytest.param(APPROVE, "g1", {}, id="--gate"),
        pytest.param(REPLY, None, {}, id="a reply"),
        pytest.param(APPROVE, None, {"format": 1}, id="left by 0.1.0"),
    ],
)
def test_some_answers_need_no_printed_gate(tmp_path, detach, given, gate_id, fields):
    answer(waiting_at(AT_END, tmp_path, printed=False, **fields), given, gate_id)
    detach.assert_called_once()


def test_a_result_that_is_the_only_report_outlasts_a_replay(tmp_path, detach):
    folder = waiting_at(AT_END, tmp_path)
    records.write(folder.result_file, {"answer": "Done."})
    answer(folder, APPROVE)
    assert folder.result_file.exists()


@pytest.mark.parametrize("gate_id", [None, "g1"])
def test_repeating_an_approval_resumes_a_job_that_crashed_after_it(tmp_path, detach, gate_id):
    answer(new_folder(tmp_path, state="running", approved="g1"), APPROVE, gate_id)
    detach.assert_called_once()


@pytest.mark.parametrize(
    ("state", "approved", "given", "gate_id"),
    [
        pytest.param("running", None, APPROVE, None, id="crashed before any approval"),
        pytest.param("running", "g1", APPROVE, "g0", id="crashed after the approval of another gate"),
        pytest.param("running", "g1", REPLY, None, id="a reply after an approval"),
        pytest.param("cancelled", "g1", APPROVE, None, id="cancelled"),
        pytest.param("done", "g1", APPROVE, None, id="done"),
    ],
)
def test_a_job_without_a_gate_refuses_any_other_answer(tmp_path, detach, state, approved, given, gate_id):
    with pytest.raises(Refused, match="no question"):
        answer(new_folder(tmp_path, state=state, approved=approved), given, gate_id)
    detach.assert_not_called()
