"""The stored paths follow a project that has moved."""

import shutil

import pytest

from copair.base import records
from copair.base.homes import private_folder
from copair.base.process.locks import try_lock
from copair.base.project import find_project
from tests.pair import GUARDED, approve, build, pair, work


def stored(folder, request):
    """Give a project a job with this request, and return the request's file."""
    project = find_project(folder)
    project.register()
    job = private_folder(project.state / "jobs/one")
    records.write(job / "job.json", {"root": folder})
    records.write(job / "request.json", request)
    return job / "request.json"


@pytest.mark.parametrize("name", ["second", "first/inner", "first-2"])
def test_paths_follow_and_text_and_neighbours_do_not(home, repository, name):
    others = {"text": str(repository), "neighbour": f"{repository}-3"}
    file = stored(repository, {"paths": [repository, repository / ".git"], **others})
    repository.rename(home / "aside")
    moved = private_folder((home / name).parent) / (home / name).name
    find_project((home / "aside").rename(moved))
    assert records.read(file, dict) == {"paths": [str(moved), str(moved / ".git")], **others}


def test_a_job_follows_its_worktree(home, repository, git):
    git(repository, "worktree", "add", home / "side")
    file = stored(home / "side", {"root": home / "side"})
    git(repository, "worktree", "move", home / "side", home / "other")
    find_project(repository)
    assert records.read(file, dict)["root"] == str(home / "other")


def test_a_job_that_was_running_follows_once_it_has_stopped(home, repository):
    file = stored(repository, {"root": repository})
    with try_lock(file.with_name("worker.lock")):
        find_project(repository.rename(home / "second"))
        assert records.read(file, dict)["root"] == str(repository)
    find_project((home / "second").rename(home / "third"))
    assert records.read(file, dict)["root"] == str(home / "third")


def test_a_copys_own_records_lead_to_the_copy_and_the_originals_jobs_stay(home, repository):
    file = stored(repository, {"root": repository})
    records.write(private_folder(repository / ".copair/loops") / "loop.json", {"law": repository / "law.md"})
    find_project(shutil.copytree(repository, home / "copy"))
    assert records.read(home / "copy/.copair/loops/loop.json", dict) == {"law": str(home / "copy/law.md")}
    assert records.read(file, dict)["root"] == str(repository)


def test_the_first_root_outlasts_a_move(home, repository):
    find_project(repository).register()
    assert find_project(repository.rename(home / "second")).first_root == repository


def test_a_moved_project_restores_its_board_and_approves_its_build(world, committed):
    world.todo("init")
    world.todo("add", "A task")
    world.script(pair([work({"app.py": GUARDED})]))
    job = build(world, "--check", f"test -f '{world.repo}/app.py'").job
    world.repo = world.repo.rename(world.home / "renamed")
    world.git("clean", "-xfd")
    world.commit({"other.py": "x = 1\n"})
    assert world.todo("restore").json["restored"] == 1
    assert approve(world, job).result["applied"]
    assert world.path("app.py").read_text() == GUARDED
