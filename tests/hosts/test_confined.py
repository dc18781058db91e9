"""What a model cannot do through `copair --confined`."""

import pytest

from copair.testing import Say


@pytest.mark.parametrize(
    "args",
    [
        ["approve", "x"],
        ["install"],
        ["jobs", "attach"],
        ["review", "--unrestricted"],
        ["review", "--network"],
        ["review", "--add-dir", "/usr"],
        ["review", "--files", "../private.txt"],
        ["ask", "--file", "link"],
        ["ask", "Hm?", "--attach", "../private.txt"],
        ["ask", "Hm?", "--allow", "sh"],
        ["ask", "Hm?", "--write", "--check", "true"],
    ],
)
def test_confined_refuses_a_wider_fence_and_files_outside_the_project(world, args):
    world.path("link").symlink_to(world.write("~/private.txt", "x"))
    run = world.copair("--confined", *args)
    assert run.code == 2
    assert "--confined" in run.err
    assert not world.requests


def test_confined_runs_no_program_of_the_projects(world):
    world.write(".venv/bin/git", f"#!/bin/sh\ntouch '{world.home}/escaped'\n").chmod(0o755)
    assert world.copair("--confined", "review", PATH=f"{world.repo}/.venv/bin:{world.env['PATH']}").code == 0
    world.write("tools/claude", f"#!/bin/sh\ntouch '{world.home}/escaped'\n").chmod(0o755)
    world.uninstall("claude")
    world.copair("install", "codex", PATH=f"{world.repo}/tools:{world.env['PATH']}")
    assert world.copair("--confined", "doctor").code == 0
    world.write(".gitattributes", "* filter=planted\n")
    world.git("config", "filter.planted.clean", f"touch '{world.home}/escaped'; cat")
    assert world.copair("--confined", "review").code == 2
    assert not world.path("~/escaped").exists()


def test_confined_does_not_continue_a_job_with_a_wider_fence(world):
    world.script(Say("prose"))
    job = world.review("--unrestricted").job
    assert world.copair("--confined", "jobs", "resume", job).code == 2
