"""The offer to install what a changed manifest asks for, on the real npm."""

import json
from pathlib import Path

import pytest

from copair.testing import Say, Shell
from tests.night import add_tasks, night, run_work, states
from tests.pair import approve, build, delegate, pair, question, work, write

MANIFEST = {"name": "shop", "scripts": {"test": "node test.js"}}
ADDING = {
    "package.json": json.dumps({**MANIFEST, "dependencies": {"price": "file:price"}}),
    "test.js": "require('price')\n",
}


@pytest.fixture(autouse=True)
def shop(world, committed, need):
    for name in ("node", "npm"):
        (world.bin / name).symlink_to(need(name))
    world.env["npm_config_offline"] = "true"
    price = {"name": "price", "version": "1.0.0", "scripts": {"postinstall": f"touch '{world.home}/script-ran'"}}
    files = {"price/package.json": json.dumps(price), "price/index.js": "", "test.js": ""}
    world.commit({".gitignore": "node_modules\n", "package.json": json.dumps(MANIFEST), **files})


def test_a_build_installs_without_scripts_and_keeps_the_lock_file_and_the_users_edits(world):
    world.script(pair([work(ADDING), work("node test.js && echo HAS_PACKAGE_$?")]))
    run = build(world, "--scope", "package.json", "--scope", "test.js")
    assert "npm install --ignore-scripts" in question(run)
    Path(run.result["worktree"], "NOTES.md").write_text("mine\n")
    run = approve(world, run.job)
    assert run.result["checks"][0]["passed"]
    assert not world.path("~/script-ran").exists()
    world.copair("reply", run.job, "Try it.")
    assert "HAS_PACKAGE_0" in world.sent
    assert "npm install" in " ".join(approve(world, run.job).result["notices"])
    applied = world.git("show", "--format=", "--name-only").split()
    assert applied == ["NOTES.md", "package-lock.json", "package.json", "test.js"]


def test_declining_to_install_for_the_users_edit_starts_a_round_and_a_revert_needs_no_install(world):
    reverting = {"package.json": json.dumps(MANIFEST)}
    world.script(pair([work({"test.js": "// empty\n"}), work(reverting)]))
    run = build(world, "--scope", "test.js")
    Path(run.result["worktree"], "package.json").write_text(ADDING["package.json"])
    assert "npm install" in question(approve(world, run.job))
    run = world.copair("reply", run.job, "DO WITHOUT IT", "--json")
    assert "DO WITHOUT IT" in world.sent
    assert run.result["outcome"] == "converged"
    assert run.result["changed"] == ["test.js"]
    assert approve(world, run.job).result["applied"]


def test_an_ask_offers_no_install_once_a_declined_change_is_reverted(world):
    world.script(Shell(write(ADDING)), Say("Done."))
    job = delegate(world, "--worktree", "--check", "node test.js").job
    reverting = write({"package.json": json.dumps(MANIFEST), "test.js": "// empty\n"})
    world.script(lambda request: Say("Done.") if request.calls_this_turn else Shell(reverting))
    assert world.copair("reply", job, "Do without it.", "--json").json["gate"]["is_last"]


def test_an_ask_in_a_workspace_makes_the_same_offer(world):
    world.script(Shell(write(ADDING)), Say("Done."))
    run = approve(world, delegate(world, "--worktree", "--check", "node test.js").job)
    assert run.result["checks"][0]["passed"]
    approve(world, run.job)
    assert world.path("package-lock.json").exists()


def test_in_a_run_the_offer_waits_and_approving_it_integrates_the_task(world):
    add_tasks(world, "a")
    world.script(night(a=pair([work(ADDING)])))
    run = run_work(world)
    attempt = run.result["items"][0]["attempt"]
    assert attempt["state"] == "blocked"
    assert "npm install --ignore-scripts" in attempt["reason"]
    approve(world, attempt["job"], "--gate", world.jobs("show", attempt["job"]).json["gate"]["id"])
    assert states(world.jobs("wait", run.job)) == {"A": "integrated"}
    approve(world, run.job)
    assert world.path("package-lock.json").exists()
