"""What a build says at its gate, and what it still has when the user's side changes."""

import json
from pathlib import Path

import pytest

from tests.pair import GUARDED, KEY, approve, build, pair, question, work

pytestmark = pytest.mark.usefixtures("committed")


def waiting(world, *args, **options):
    world.script(pair([work({"app.py": GUARDED})]))
    return build(world, *args, **options)


def diff_of(world, job):
    return world.copair("jobs", "show", job, "--diff").out


def test_the_gate_names_a_key_what_was_skipped_and_what_cannot_be_applied(world):
    world.commit({".gitignore": "lib/\n", "web/package-lock.json": "{}\n"})
    files = {"app.py": f'KEY = "{KEY}"\n', "web/package-lock.json": "[1]\n", "lib/helper.js": "h\n"}
    world.script(pair([work(files)]))
    run = build(world, "--scope", "**")
    assert run.result["keys"] == ["app.py"]
    assert run.result["unlisted"] == ["lib/"]
    assert [skipped["file"] for skipped in run.result["coverage"]["skipped"]] == ["web/package-lock.json"]
    page = world.copair("jobs", "show", COLUMNS="300").out
    for words in ("looks like a key to app.py", "lib/ cannot be applied", "web/package-lock.json ("):
        assert words in page
    assert approve(world, run.job).code == 2
    assert approve(world, run.job, "--as-is").result["applied"]


def test_approval_on_a_renamed_branch_with_new_history_keeps_and_names_the_users_files(world):
    world.commit({".gitignore": "*.local\n", "docs/a.md": "one\n"})
    run = waiting(world, "--check", r"printf '\033[31mRED\033[0m\n'")
    assert run.result["checks"][0]["output"] == "RED"
    Path(run.result["worktree"], "notes.local").write_text("mine\n")
    world.write("docs/a.md", "two\n")
    for command in ("commit -qa --amend -m New", "reflog expire --expire=now --all", "gc -q --prune=now"):
        world.git(*command.split())
    world.git("branch", "-m", "trunk")
    result = approve(world, run.job).result
    assert result["commit"] == world.git("rev-parse", "trunk")
    assert "notes.local" in " ".join(result["notices"])
    assert Path(result["set_aside"], "notes.local").read_text() == "mine\n"


def test_a_job_whose_worktree_was_removed_keeps_its_patch_and_lands_on_its_branch(world):
    world.git("worktree", "add", "-qb", "side", side := world.home / "side")
    run = waiting(world, cwd=side)
    world.git("worktree", "remove", side)
    assert "Switch back" in question(approve(world, run.job))
    assert "+    total" in diff_of(world, run.job)
    world.git("switch", "-q", "side")
    assert approve(world, run.job).result["commit"] == world.git("rev-parse", "side")


def test_a_replay_leaves_the_later_records_as_they_are(world):
    run = waiting(world)
    for name in ("NOTES.md", ".env"):
        Path(run.result["worktree"], name).write_text("MINE\n")
    assert ".env" in world.copair("jobs", "cancel", run.job).out
    assert world.jobs("resume", run.job).result["unlisted"] == [".env"]
    assert "+MINE" in diff_of(world, run.job)

    folder = world.job_folder(run.job)
    step = folder / "steps/round-1/review/prepare/done.json"
    step.write_text(json.dumps(json.loads(step.read_text()) | {"inputs": "other"}))
    handoff = world.jobs("resume", run.job).json["handoff"]
    assert handoff["changed"] == ["app.py"]
    assert "+MINE" in diff_of(world, run.job)


def test_a_job_is_approved_after_its_project_was_renamed(world):
    run = waiting(world, "--check", "grep -q . app.py")
    Path(run.result["worktree"], "NOTES.md").write_text("mine\n")
    world.repo = world.repo.rename(world.repo.with_name("renamed"))
    assert "reviewed again" in question(approve(world, run.job))
    assert approve(world, run.job).result["commit"] == world.git("rev-parse", "HEAD")
    assert world.path("NOTES.md").read_text() == "mine\n"
