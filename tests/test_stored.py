"""What a release stored opens, whole, in every later one."""

import pytest

from tests.pair import GUARDED, approve, pair, question, turns_of, work
from tests.stored.archive import FOLDER, unpack


def holds(now, then):
    """A later version may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=["0.1.0"])
def answers(request, empty_world):
    return unpack(empty_world, FOLDER / f"{request.param}.tar.xz")


def test_every_record_reads_as_it_did(empty_world, answers):
    for command, then in answers.items():
        now = empty_world.copair(*command.split(), "--json").json
        assert then, command
        assert holds(now, then), command


def job_of(answers, kind, state):
    return next(job["job"] for job in answers["jobs list"] if (job["kind"], job["state"]) == (kind, state))


def test_a_build_and_a_run_that_waited_through_the_upgrade_can_be_approved(empty_world, answers):
    world = empty_world
    for kind in ("work", "build"):
        assert world.copair("approve", job_of(answers, kind, "waiting"), "--json").result["applied"]
    assert world.path("app.py").read_text() == GUARDED
    assert world.path("night.txt").exists()
    assert not world.requests
    assert [world.todo("show", name).json["status"] for name in ("T-1", "T-9")] == ["done", "done"]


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


def test_an_edit_to_a_build_that_waited_through_the_upgrade_is_in_its_patch_after_a_cancel(empty_world, answers):
    world, job = empty_world, job_of(answers, "build", "waiting")
    next(world.job_folder(job).glob("worktree/*/app.py")).write_text("MINE\n")
    world.jobs("cancel", job)
    assert "+MINE" in world.copair("jobs", "show", job, "--diff").out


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
