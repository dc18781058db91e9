"""The last gate: the work is applied once, or else nothing is applied and the job says why."""

import shutil
from pathlib import Path

import pytest

from tests.pair import GUARDED, build, pair, question, rule, turns_of, work
from tests.world import BEFORE, review

pytestmark = pytest.mark.usefixtures("committed")


def waiting(world, *args):
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world, *args)
    assert run.result["outcome"] == "converged"
    return run


def approve(world, run, *args):
    return world.copair("approve", run.job, "--json", *args)


def hook(world, name, body):
    world.write(f".git/hooks/{name}", f"#!/bin/sh\n{body}\n").chmod(0o755)


def edit_unseen(world, flag):
    world.git("update-index", flag, "app.py")
    world.write("app.py", "mine\n")


def test_a_hook_can_use_the_installed_tools(world):
    world.commit({".gitignore": "node_modules/\n"})
    world.write("node_modules/.bin/lint", "#!/bin/sh\ngrep -q max app.py\n").chmod(0o755)
    hook(world, "pre-commit", "node_modules/.bin/lint")
    assert approve(world, waiting(world)).result["commit"]


def test_edits_at_the_gate_outlast_a_reply(world):
    run = waiting(world)
    (Path(run.result["worktree"]) / "NOTES.md").write_text("mine\n")
    result = world.copair("reply", run.job, "Look again.", "--json").result
    assert result["outcome"] == "converged"
    assert result["changed"] == ["NOTES.md", "app.py"]


def test_the_gate_shows_the_diff_and_approval_happens_once(world):
    run = waiting(world)
    assert "+    total = sum(values)" in world.copair("jobs", "show").out
    for command in ("clean -qfdx", "gc -q --prune=now"):
        world.git(*command.split())
    assert approve(world, run).code == 0
    assert approve(world, run).code == 2
    assert world.git("rev-list", "--count", "HEAD") == "2"
    assert world.git("fsck") == ""


def test_no_commit_leaves_the_change_uncommitted(world):
    assert approve(world, waiting(world), "--no-commit").code == 0
    assert world.git("status", "--short") == "M app.py"
    assert world.git("rev-list", "--count", "HEAD") == "1"


def test_with_a_dirty_checkout_one_of_two_builds_is_applied_beside_the_users_edits(world):
    world.write("staged.py", "mine\n")
    world.git("add", "staged.py")
    world.write("staged.py", "mine, and more\n")
    first = waiting(world)
    world.script(pair([work({"other.py": "theirs\n"})]))
    second = build(world, "--scope", "other.py")
    world.jobs("cancel", second.job)
    assert approve(world, first).result["commit"] is None
    assert approve(world, second).code == 2
    assert world.run("git", "status", "--short").out == " M app.py\nAM staged.py\n"
    assert "+theirs" in world.copair("jobs", "show", second.job, "--diff").out


def test_approval_commits_through_the_users_hooks_and_identity_and_never_pushes(world):
    world.git("init", "-q", "--bare", world.home / "remote")
    world.git("remote", "add", "origin", world.home / "remote")
    world.write("~/work.inc", '[user]\nname = "At \\"Work\\" é"\n')
    world.git("config", "--global", f"includeIf.gitdir:{world.repo}/.path", str(world.path("~/work.inc")))
    hook(world, "commit-msg", 'echo "Branch: $(git branch --show-current) $(git diff --cached --name-only)" >> "$1"')
    hook(world, "post-commit", "git push origin HEAD")
    assert approve(world, waiting(world)).result["commit"] == world.git("rev-parse", "HEAD")
    assert "Branch: main app.py" in world.git("log", "-1")
    assert world.git("log", "-1", "--format=%an") == 'At "Work" é'
    assert world.git("ls-remote", "origin") == ""


def test_after_the_checkout_has_moved_on_approval_merges_and_checks_again(world):
    run = waiting(world, "--check", "! test -f poison || ! grep -q max app.py")
    world.commit({"poison": "x", "app.py": "import os\n\n\n" + BEFORE})
    blocked = approve(world, run)
    assert blocked.code == 4
    assert "Merged with your own changes" in blocked.json["gate"]["question"]
    world.git("rm", "-q", "poison")
    head = world.commit()
    assert approve(world, run).code == 0
    assert world.path("app.py").read_text() == "import os\n\n\n" + GUARDED
    assert world.git("rev-parse", "HEAD^") == head


@pytest.mark.parametrize(
    ("trouble", "named"),
    [
        (lambda world: world.commit({"app.py": "mine\n"}), "conflict"),
        (lambda world: world.git("checkout", "-qb", "other"), "other"),
        (lambda world: world.write(".git/index.lock", ""), "index.lock"),
        (lambda world: edit_unseen(world, "--assume-unchanged"), "does not see"),
        (lambda world: edit_unseen(world, "--skip-worktree"), "does not see"),
        (lambda world: hook(world, "pre-commit", "echo NOT_TODAY; exit 1"), "NOT_TODAY"),
        (lambda world: hook(world, "pre-commit", "echo x >> app.py; git add app.py"), "rewrote"),
        (lambda world: hook(world, "pre-commit", "echo x >> app.py"), "rewrote"),
    ],
)
def test_a_failed_approval_applies_nothing_and_says_why(world, trouble, named):
    run = waiting(world)
    trouble(world)
    before = {path: path.read_bytes() for path in world.repo.rglob("*") if path.is_file()}
    again = approve(world, run)
    assert again.code == 4
    assert again.json["state"] == "waiting"
    assert question(again).startswith("Nothing was applied. ")
    assert named in question(again)
    assert {path: path.read_bytes() for path in world.repo.rglob("*") if path.is_file()} == before


def test_an_edited_worktree_is_checked_and_reviewed_again(world):
    run = waiting(world, "--check", "cat app.py")
    (Path(run.result["worktree"]) / "app.py").write_text(GUARDED + "BY_HAND = 1\n")
    again = approve(world, run)
    assert again.code == 4
    assert question(again).startswith("Nothing was applied. ")
    assert "BY_HAND" in again.result["checks"][0]["output"]
    assert "BY_HAND" in turns_of(world, "reviewer")[1].prompt
    assert world.path("app.py").read_text() == BEFORE
    assert approve(world, run).code == 0
    assert "BY_HAND" in world.path("app.py").read_text()


def test_a_reply_reaches_the_implementer_and_the_reviewer(world):
    world.script(pair([work({"app.py": GUARDED}), work("echo '# doc' >> app.py")], [review(), rule()]))
    run = world.copair("reply", build(world).job, "Add a comment.", "--json")
    assert run.result["outcome"] == "converged"
    assert "+# doc" in run.result["diff"]
    for role in ("implementer", "reviewer"):
        assert "Add a comment." in turns_of(world, role)[1].prompt


def test_approval_can_make_a_repositorys_first_commit(empty_world):
    shutil.rmtree(empty_world.repo)
    empty_world.git("init", "-qb", "main", empty_world.repo, cwd=empty_world.home)
    assert approve(empty_world, waiting(empty_world)).code == 0
    assert empty_world.git("show", "HEAD:app.py") == GUARDED.strip()
    assert empty_world.git("status", "--short") == ""
