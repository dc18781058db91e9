"""Jobs are not lost, and leave nothing running."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from copair.testing import HttpError, Shell, Silence
from tests.world import COPAIR, eventually, finding, review

LIMIT = HttpError(429, {"type": "usage_limit_reached", "message": "limit"})


def hanging_job(world, *args):
    world.script(Silence())
    job = world.review("--background", *args).job
    eventually(lambda: world.requests)
    return job


def foreground(world):
    command = [COPAIR, "review", "--json"]
    process = subprocess.Popen(command, cwd=world.repo, env=world.env, stdout=subprocess.PIPE, start_new_session=True)
    eventually(lambda: world.requests)
    return process


def test_list_show_wait_watch_and_log(world):
    world.script(Shell("cat app.py"), review(finding()))
    job = world.copair("review", "--background").out.strip()
    assert [world.jobs(command, job).code for command in ("wait", "show", "watch")] == [3, 3, 3]
    listed = world.jobs("list").json
    assert [(entry["job"], entry["kind"], entry["state"], entry["error"]) for entry in listed] == [
        (job, "review", "done", None)
    ]
    assert "result" not in listed[0] and "changes needed" in world.copair("jobs", "list").out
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


def test_a_killed_worker_reads_as_crashed_and_no_finished_turn_is_repeated(world, agent):
    world.script(review(finding(quote="not there")), Silence())
    job = world.review("--background", "--by", agent).job
    eventually(lambda: len(world.requests) == 2)
    world.worker(job).kill()
    run = world.jobs("show", job)
    assert (run.code, run.json["state"]) == (1, "crashed")
    eventually(lambda: not world.processes())
    world.script(review(finding()))
    assert world.jobs("resume", job).code == 3
    assert len(world.requests) == 1 and "were not found" in world.requests[0].prompt


def test_a_job_reads_rightly_from_inside_a_sandbox(world):
    job = hanging_job(world)
    show = ["codex", "sandbox", "-P", ":workspace", "--", "copair", "jobs", "show", job, "--json"]
    assert world.run(*show).json["state"] == "running"
    world.worker(job).kill()
    assert world.run(*show).json["state"] == "crashed"


def test_cancel_does_not_signal_a_process_that_inherited_the_pid(world):
    job = hanging_job(world)
    world.worker(job).kill()
    with subprocess.Popen(["sleep", "60"]) as bystander:
        (world.job_folder(job) / "worker.json").write_text(json.dumps({"pid": bystander.pid, "started": time.time()}))
        assert world.jobs("cancel", job).json["state"] == "cancelled"
        assert bystander.poll() is None
        bystander.kill()


def test_a_job_outlives_the_command_that_launched_it(world):
    released = threading.Event()
    world.script(lambda request: (released.wait(30), review(finding()))[1])
    with foreground(world) as process:
        os.killpg(process.pid, signal.SIGKILL)
    released.set()
    assert world.jobs("wait").code == 3


def test_ctrl_c_cancels(world):
    world.script(Silence())
    process = foreground(world)
    os.killpg(process.pid, signal.SIGINT)
    assert json.loads(process.communicate()[0])["state"] == "cancelled"
    eventually(lambda: not world.processes())


def test_twenty_jobs_at_once_while_prune_runs(world):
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
    assert (world.jobs("prune").json, world.jobs("prune", "--older-than", "0").json) == (
        {"pruned": []},
        {"pruned": [job]},
    )
    assert world.review().result["reused_from"] is None


def test_a_job_from_a_linked_worktree_is_found_from_the_main_one(world):
    world.git("worktree", "add", "-qb", "side", world.home / "side")
    world.write("~/side/other.py", "MARK_SIDE\n")
    job = world.review(cwd=world.home / "side").job
    assert world.jobs("show", job).result["coverage"]["reviewed"] == ["other.py"]


def test_a_waiting_job_survives_git_clean_and_gc(world):
    world.write("pkg/new.py", "staged_only = 1\n")
    world.git("add", "-A")
    world.script(LIMIT)
    job = world.review().job
    for command in ("reset -q --hard", "clean -qfdx", "reflog expire --expire=now --all", "gc -q --prune=now"):
        world.git(*command.split())
    world.jobs("prune")
    world.script(Shell("cat pkg/new.py"), review(finding()))
    assert world.jobs("resume", job).code == 3 and "staged_only" in world.requests[1].tool_results[0]


@pytest.mark.parametrize("what", ["job", "checkout"])
def test_a_folder_that_is_deleted_in_mid_run_is_named(world, what):
    world.script(Silence())
    process = foreground(world)
    folder = world.job_folder("*") if what == "job" else next(world.home.glob("**/checkouts/1/my project"))
    shutil.rmtree(folder, ignore_errors=True)
    assert str(folder) in json.loads(process.communicate(timeout=30)[0])["error"]["message"]
    assert process.returncode == 1
    eventually(lambda: not world.processes())


def test_a_deletion_that_has_not_reached_the_record_is_not_taken_for_a_crash(world):
    world.script(Silence())
    process = foreground(world)
    folder = world.job_folder("*")
    (folder / "worker.lock").unlink()
    message = json.loads(process.communicate(timeout=30)[0])["error"]["message"]
    shutil.rmtree(folder, ignore_errors=True)
    assert f"{folder} was deleted" in message
    eventually(lambda: not world.processes())


def test_a_step_whose_inputs_changed_refuses_the_resume(world):
    world.script(review(finding(quote="not there")), LIMIT)
    job = world.review().job
    request = world.job_folder(job) / "request.json"
    request.write_text(request.read_text().replace("total = sum", "total = max"))
    assert "other inputs" in world.jobs("resume", job).error["message"]


def test_a_damaged_or_newer_record_is_an_error_and_hides_no_other_job(world):
    first, second, third = (world.review().job for _ in range(3))
    (world.job_folder(first) / "job.json").write_text("{")
    (world.job_folder(second) / "job.json").write_text('{"format": 99}')
    assert "damaged" in world.jobs("show", first).err and "newer" in world.jobs("show", second).err
    assert [entry["job"] for entry in world.jobs("list").json] == [third]
