"""A job's record is found and read correctly, whatever has happened around it."""

import json
import shutil

from copair.testing import Shell, Silence
from tests.jobs.helpers import LIMIT, foreground, hanging_job
from tests.world import eventually, finding, review


def test_a_jobs_state_can_be_read_from_inside_a_sandbox(world):
    job = hanging_job(world)
    show = ["codex", "sandbox", "-P", ":workspace", "--", "copair", "jobs", "show", job, "--json"]
    assert world.run(*show).json["state"] == "running"
    world.worker(job).kill()
    assert world.run(*show).json["state"] == "crashed"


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
    assert world.jobs("resume", job).code == 3
    assert "staged_only" in world.requests[1].tool_results[0]


def test_a_deletion_that_has_not_reached_the_record_is_not_taken_for_a_crash(world):
    world.script(Silence())
    process = foreground(world)
    folder = world.job_folder("*")
    (folder / "worker.lock").unlink()
    message = json.loads(process.communicate(timeout=30)[0])["error"]["message"]
    shutil.rmtree(folder, ignore_errors=True)
    assert f"{folder} was deleted" in message
    eventually(lambda: not world.processes())


def test_a_damaged_or_newer_record_is_an_error_and_hides_no_other_job(world):
    first, second, third = (world.review().job for _ in range(3))
    (world.job_folder(first) / "job.json").write_text("{")
    (world.job_folder(second) / "job.json").write_text('{"format": 99}')
    assert "damaged" in world.jobs("show", first).err
    assert "newer" in world.jobs("show", second).err
    assert [entry["job"] for entry in world.jobs("list").json] == [third]
