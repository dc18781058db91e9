"""Jobs can be followed, cancelled and pruned, and leave nothing running."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from copair.base import records
from copair.base.errors import Refused
from copair.jobs import control
from copair.testing import Shell, Silence
from tests.jobs.helpers import LIMIT, foreground, hanging_job, new_folder
from tests.world import eventually, finding, review


def test_a_finished_job_can_be_listed_shown_watched_and_logged(world):
    world.script(Shell("cat app.py"), review(finding()))
    job = world.copair("review", "--background").out.strip()
    assert [world.jobs(command, job).code for command in ("wait", "show", "watch")] == [3, 3, 3]
    listed = world.jobs("list").json
    assert [(entry["job"], entry["kind"], entry["state"], entry["error"]) for entry in listed] == [
        (job, "review", "done", None)
    ]
    assert "result" not in listed[0]
    assert "changes needed" in world.copair("jobs", "list").out
    assert "asking Codex" in world.copair("jobs", "watch", job[-6:]).err
    assert "+3|     return total" in world.copair("jobs", "log", "--prompts").out
    assert world.jobs("show", "../nothing").code == 2
    assert (world.home / "state").stat().st_mode & 0o077 == 0


def test_a_running_job_exits_4_and_can_be_cancelled(world, agent):
    job = hanging_job(world, "--by", agent)
    for run in (world.jobs("wait", job, "--timeout", "0.2"), world.jobs("show", job)):
        assert (run.code, run.json["state"]) == (4, "running")
    assert world.jobs("resume", job).code == 2
    assert world.jobs("cancel", job).json["state"] == "cancelled"
    assert world.jobs("show", job).code == 1
    eventually(lambda: not world.processes())


def test_ctrl_c_cancels(world):
    world.script(Silence())
    process = foreground(world)
    os.killpg(process.pid, signal.SIGINT)
    assert json.loads(process.communicate()[0])["state"] == "cancelled"
    eventually(lambda: not world.processes())


def test_prune_disturbs_none_of_twenty_jobs_that_run_at_once(world):
    world.script(LIMIT)
    limited = world.review().job
    running = hanging_job(world)
    world.script(review())
    with ThreadPoolExecutor(20) as pool:
        runs = [pool.submit(world.review, "--focus", str(number)) for number in range(20)]
        while not all(run.done() for run in runs):
            assert world.jobs("prune", "--all").code == 0
    assert [run.result().result["verdict"] for run in runs] == ["pass"] * 20
    world.jobs("prune", "--all")
    assert [entry["job"] for entry in world.jobs("list").json] == [running, limited]


def test_prune_keeps_recent_jobs_by_default(world):
    job = world.review().job
    assert world.jobs("prune").json == {"pruned": []}
    assert world.jobs("prune", "--older-than", "0").json == {"pruned": [job]}
    assert world.review().result["reused_from"] is None


@pytest.fixture
def process():
    with subprocess.Popen(["sleep", "60"]) as sleeper:
        yield sleeper
        sleeper.kill()


def cancel_unresponsive_job(folder, worker, monkeypatch):
    """Cancel a job whose lock stays held, so that `cancel` resorts to the process id in its worker.json."""
    monkeypatch.setattr(control, "SECONDS_TO_STOP", 0)
    records.write(folder.worker_file, worker)
    with control.take_over(folder), pytest.raises(Refused, match="still running"):
        control.cancel(folder)


def test_cancel_kills_a_worker_that_does_not_respond(tmp_path, process, monkeypatch):
    worker = control.WorkerProcess(process.pid, started=time.time())
    cancel_unresponsive_job(new_folder(tmp_path), worker, monkeypatch)
    assert process.wait(timeout=10) == -signal.SIGKILL


def test_cancel_does_not_signal_a_process_that_inherited_the_pid(tmp_path, process, monkeypatch):
    worker = control.WorkerProcess(process.pid, started=time.time() - 600)
    cancel_unresponsive_job(new_folder(tmp_path), worker, monkeypatch)
    process.terminate()
    assert process.wait(timeout=10) == -signal.SIGTERM


def test_cancel_signals_nothing_once_the_workers_lock_is_free(tmp_path, process):
    folder = new_folder(tmp_path)
    records.write(folder.worker_file, control.WorkerProcess(process.pid, started=time.time()))
    control.cancel(folder)
    process.terminate()
    assert process.wait(timeout=10) == -signal.SIGTERM
    assert folder.stored().state == "cancelled"
