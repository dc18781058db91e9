"""A job holds workspaces only while it is unfinished."""

import sys
from pathlib import Path

import pytest

from copair.testing import Say, Shell
from tests.night import add_tasks, night, run_work, states
from tests.pair import GUARDED, approve, build, delegate, pair, reserved_workspaces, work

pytestmark = pytest.mark.usefixtures("committed")


def test_a_cancelled_build_keeps_no_workspace_and_resumes_with_its_work_and_its_setup(world):
    world.commit({".gitignore": "made\n"})
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world, "--setup", "touch made", "--check", "test -f made")
    assert reserved_workspaces(world)
    Path(run.result["worktree"], "NOTES.md").write_text("mine\n")
    world.jobs("cancel", run.job)
    assert not reserved_workspaces(world)
    world.script(Shell("echo other > app.py"), Say("Done."))
    approve(world, delegate(world, "--worktree").job, "--no-commit")
    world.git("restore", "app.py")
    world.script(pair([work()]))
    world.jobs("resume", run.job)
    assert approve(world, run.job).result["checks"][0]["passed"]
    assert approve(world, run.job).result["changed"] == ["NOTES.md", "app.py"]
    assert world.path("app.py").read_text() == GUARDED
    assert not reserved_workspaces(world)


@pytest.mark.parametrize("ending", [["approve"], ["jobs", "cancel"]])
def test_an_ended_run_keeps_no_workspace_even_for_a_blocked_task(world, ending):
    add_tasks(world, "a", "b")
    world.script(night(b=pair([work(wider_scope=["lib/"])])))
    run = run_work(world, "--setup", "true", "--check", "true")
    assert states(run) == {"A": "integrated", "B": "blocked"}
    world.copair(*ending, run.job)
    assert not reserved_workspaces(world)


def test_build_and_work_run_confined_with_a_setup_an_active_virtualenv_and_lfs(world, need):
    (world.bin / "git-lfs").symlink_to(need("git-lfs"))
    world.git("lfs", "install", "--local")
    world.git("lfs", "track", "*.bin")
    test = "test:\n\tpython -c 'import installed'\n\tgrep CONTENT data.bin\n"
    world.commit({".gitignore": ".venv/\n", "data.bin": "CONTENT\n", "Makefile": test})
    world.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(world.repo.glob(".venv/lib/*/site-packages")) / "installed.py").touch()
    world.write("~/.config/copair/config.toml", f"[checks]\nsetup = \"touch '{world.home}/set-up'\"\n")
    active = {"VIRTUAL_ENV": str(world.path(".venv")), "PATH": f"{world.repo}/.venv/bin:{world.env['PATH']}"}
    add_tasks(world, "a")
    world.script(night())
    run = world.copair("--confined", "build", "Task b", "--no-plan", "--scope=b.txt", "--json", **active)
    assert run.result["checks"][0]["passed"]
    run = world.copair("--confined", "work", "--no-plan", "--json", **active)
    assert states(run) == {"A": "integrated"}
    assert not [notice for notice in run.result["notices"] if "tolerated" in notice]
    assert not world.path("~/set-up").exists()
