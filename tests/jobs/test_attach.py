"""Attaching and panels, in a real terminal."""

import json

import pytest

from copair.testing import Call, Say, Shell, Silence
from copair.testing.home import DUMMY_KEY
from tests.world import eventually


@pytest.fixture
def tmux(world, need):
    (world.bin / "tmux").symlink_to(need("tmux"))
    world.env["SHELL"] = "/bin/sh"  # the account may have no login shell

    def run(*args):
        return world.run("tmux", "-u", "-S", world.root / "tmux", *args).out

    run("new-session", "-d", "-x", "200", "-y", "50", "sh")
    yield run
    run("kill-server")


def skip_first_run_questions(world):
    approved = {"approved": [DUMMY_KEY[-20:]], "rejected": []}
    projects = {str(world.repo): {"hasTrustDialogAccepted": True}}
    world.write(
        "~/.claude.json",
        json.dumps({"hasCompletedOnboarding": True, "customApiKeyResponses": approved, "projects": projects}),
    )
    world.configure_codex("check_for_update_on_startup = false", f'[projects."{world.repo}"]\ntrust_level = "trusted"')


def test_attach_stops_the_turn_and_resume_hands_it_back(world, tmux, agent):
    skip_first_run_questions(world)
    world.script(Call("Read", {"file_path": "app.py"}) if agent == "claude" else Shell("cat app.py"), Silence())
    job = world.ask("THE_QUESTION", "--agent", agent, "--thread", "t", "--background").job
    eventually(lambda: len(world.requests) == 2)
    world.script(Say("SAID_TO_THE_USER"))
    tmux("send-keys", f"copair jobs attach {job}", "Enter")

    def screen():
        return tmux("capture-pane", "-p")

    eventually(lambda: "THE_QUESTION" in screen(), describe=screen)
    assert world.jobs("show", job).json["state"] == "waiting"
    assert world.jobs("resume", job).code == 2
    tmux("send-keys", "-l", "typed by hand")
    eventually(lambda: tmux("send-keys", "Enter") or "SAID_TO_THE_USER" in screen(), describe=screen)
    eventually(lambda: tmux("send-keys", "C-c") or "hands the conversation back" in screen(), describe=screen)
    world.script(Say("Done."))
    assert world.jobs("resume", job).result["answer"] == "Done."
    assert "typed by hand" in world.sent


def test_a_panel_shows_the_job_in_a_new_pane(world, tmux):
    world.script(Say("THE_ANSWER"))
    tmux("send-keys", "copair ask Hm --background --panel", "Enter")
    eventually(lambda: "THE_ANSWER" in tmux("capture-pane", "-p", "-t", ":.1"))


def test_with_no_terminal_to_open_the_job_still_runs(world):
    world.script(Say("THE_ANSWER"))
    run = world.ask("Hm?", "--panel")
    assert run.code == 0
    assert "jobs watch" in run.err
