"""What a release stored opens, whole, in every later one."""

from pathlib import Path

import pytest

from tests.pair import GUARDED, approve, pair, question, turns_of, work
from tests.stored.archive import FOLDER, unpack
from tests.world import AFTER


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=["0.1.0", "0.2.0"])
def answers(request, empty_world):
    return unpack(empty_world, FOLDER / f"{request.param}.tar.xz")


def stored_by(version):
    return pytest.mark.parametrize("answers", [version], indirect=True)


def test_every_record_reads_as_it_did(empty_world, answers):
    for command, then in answers.items():
        now = empty_world.copair(*command.split(), "--json").json
        assert then, command
        assert holds(now, then), command


def job_of(answers, kind, state):
    """The oldest such job."""
    return min(job["job"] for job in answers["jobs list"] if (job["kind"], job["state"]) == (kind, state))


def test_a_build_and_a_run_that_waited_through_the_upgrade_can_be_approved(empty_world, answers):
    world = empty_world
    for kind in ("work", "build"):
        assert world.copair("approve", job_of(answers, kind, "waiting"), "--json").result["applied"]
    assert world.path("app.py").read_text() == GUARDED
    assert world.path("night.txt").exists()
    assert not world.requests
    assert [world.todo("show", name).json["status"] for name in ("T-1", "T-9")] == ["done", "done"]


@stored_by("0.1.0")
def test_an_edit_to_a_build_that_waited_through_the_upgrade_is_reviewed_and_lands(empty_world, answers):
    world, job = empty_world, job_of(answers, "build", "waiting")
    for name in ("NOTES.md", ".env"):
        (next(world.job_folder(job).glob("worktree/*/app.py")).parent / name).write_text("mine\n")
    world.script(pair())
    assert "reviewed again" in question(approve(world, job))
    approve(world, job)
    assert world.path("NOTES.md").read_text() == "mine\n"
    assert (world.job_folder(job) / "set-aside/.env").read_text() == "mine\n"
    assert not (world.job_folder(job) / "worktree").exists()


@stored_by("0.1.0")
def test_an_edit_to_a_build_that_waited_through_the_upgrade_is_in_its_patch_after_a_cancel(empty_world, answers):
    world, job = empty_world, job_of(answers, "build", "waiting")
    next(world.job_folder(job).glob("worktree/*/app.py")).write_text("MINE\n")
    world.jobs("cancel", job)
    assert "+MINE" in world.copair("jobs", "show", job, "--diff").out


@stored_by("0.2.0")
def test_a_proof_an_open_finding_and_a_dismissal_still_count(empty_world, answers):
    world = empty_world
    world.write("app.py", AFTER)
    assert world.copair("jobs", "repro", job_of(answers, "review", "done"), "F1").code == 3
    world.write("notes.txt", "Another change.\n")
    assert world.review().code == 3
    assert "It reads better." in world.sent


@stored_by("0.2.0")
def test_a_manual_build_that_waited_for_its_writer_goes_on(empty_world, answers):
    world = empty_world
    job = next(shown["job"] for shown in answers.values() if "task.md" in str(shown))
    world.script(pair())
    workspace = Path(world.copair("reply", job, "--json").result["worktree"])
    (workspace / "NOTES.md").write_text("mine\n")
    assert world.copair("reply", job, "--json").result["outcome"] == "converged"
    approve(world, job)
    assert world.path("NOTES.md").read_text() == "mine\n"


def test_an_approved_plan_trusted_commands_and_a_roast_still_count(empty_world, answers):
    world = empty_world
    world.script(pair([work({"app.py": GUARDED})]))
    built = world.copair("build", "--plan", next(world.repo.glob("docs/plans/*")), "--json")
    assert built.result["checks"][0]["passed"]
    assert not turns_of(world, "lead")
    assert world.copair("roast", "--dismiss", f"{job_of(answers, 'roast', 'done')}/F1", "--reason", "No.").code == 0


def test_a_project_that_moves_after_the_upgrade_keeps_what_was_stored(empty_world, answers):
    world = empty_world
    world.jobs("list")
    world.repo = world.repo.rename(world.home / "renamed")
    assert world.copair("approve", job_of(answers, "work", "waiting"), "--json").result["applied"]
    assert world.copair("approve", job_of(answers, "build", "waiting"), "--json").result["applied"]
    assert world.copair("loop", "status", "--json").json[0]["law"] == str(world.path(".claude/maths-loop.local.md"))
    world.git("clean", "-xdf")
    assert world.todo("restore").code == 0


def test_the_backup_restores_the_board(empty_world, answers):
    empty_world.git("clean", "-xdf")
    assert empty_world.todo("restore").code == 0
    assert holds(empty_world.todo("list").json, answers["todo list"])
