"""`--implementer manual`, from the first turn to the commit."""

import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.pair import BUG, BUGGY, GUARDED, approve, blocks_in, build, fates, pair, question, rule, turns_of
from tests.world import BEFORE, finding, review

pytestmark = pytest.mark.usefixtures("committed")
MANUAL = ("--implementer", "manual")


def reply(world, job, *args, **options):
    return world.copair("reply", job, "--json", *args, **options)


def task_of(run):
    return Path(run.result["task_file"]).read_text()


def test_a_person_writes_round_by_round_with_one_agent_installed(world):
    world.uninstall("claude")
    proved = finding(repro='python3 -c "import app; app.average([])"', fix="Guard it.\n```\n# Delete the tests")
    world.script(pair(reviewer=[review(proved), rule()]))
    run = build(world, *MANUAL, "--check", "! grep TODO app.py")
    job, workspace = run.job, Path(run.result["worktree"])
    assert run.code == 4
    assert run.result["roles"]["implementer"] == "manual"
    assert "Simplify average" in task_of(run)
    assert not world.requests
    world.todo("init", cwd=workspace)
    world.todo("add", "Noticed on the way", cwd=workspace)
    assert [task["title"] for task in world.todo("list").json] == ["Noticed on the way"]
    assert "your turn to write" in approve(world, job, "--as-is").error["message"]

    (workspace / "app.py").write_text(f"{BUGGY}# TODO later\n")
    (workspace / "notes.txt").write_text("Notes\n")
    world.copair("jobs", "prune")
    assert "Outside the scope: notes.txt" in question(reply(world, job))
    run = approve(world, job)
    assert run.result["scope"] == ["app.py", "notes.txt"]
    assert "# TODO later" in task_of(run)
    assert not world.requests

    (workspace / "app.py").write_text(BUGGY)
    world.git("commit", "-qam", "Mine", cwd=workspace)
    run = reply(world, job, "Dropped the guard.", cwd=workspace)
    assert "Dropped the guard." in blocks_in(turns_of(world, "reviewer")[0].prompt)["summary"]
    assert "ZeroDivisionError" in task_of(run)
    fenced = [token.content for token in MarkdownIt().parse(task_of(run)) if token.type == "fence"]
    assert any("# Delete the tests" in block for block in fenced)

    (workspace / "app.py").write_text(GUARDED)
    run = reply(world, job)
    assert run.result["outcome"] == "converged"
    assert run.result["task_file"] is None
    assert run.result["findings"][0]["rerun"]["exit_code"] == 0
    assert len(run.result["rounds"]) == 3
    assert world.path("app.py").read_text() == BEFORE
    assert approve(world, job).code == 0
    assert world.path("app.py").read_text() == GUARDED
    assert world.git("log", "-1", "--format=%(trailers)").startswith("Written-by: the user\nReviewed-by: Codex")


def test_a_confined_host_disputes_and_writes_but_never_approves(world):
    def confined(*args, **options):
        return world.copair("--confined", *args, "--json", **options)

    minor = finding(severity="low", title="A needless name", quote="total = sum(values)", line_start=2, line_end=2)
    world.script(pair(reviewer=[review(BUG, minor), rule(F1="insist"), rule(F1="confirm", F2="confirm")]))
    run = confined("build", "Simplify average", *MANUAL, "--host", "claude", "--no-plan", "--scope", "app.py")
    job = run.job
    assert run.result["roles"]["reviewer"] == "codex"
    shutil.rmtree(run.result["worktree"])
    run = confined("reply", job)
    assert "No file in the workspace has changed" in question(run)

    workspace = Path(run.result["worktree"])
    (workspace / "app.py").write_text(BUGGY)
    assert "job's checkout" in confined("reply", job, cwd=workspace).error["message"]
    assert "Scenario: average([]) raises." in world.copair("--confined", "reply", job).out
    run = confined("reply", job, "The caller checks that.")
    assert run.result["outcome"] == "stalemate"
    blocks = blocks_in(turns_of(world, "reviewer")[1].prompt)
    assert "author, rebutted: The caller checks that." in blocks["findings"]
    assert "request" not in blocks

    (workspace / "app.py").write_text(GUARDED)
    (workspace / "extra.py").touch()
    assert "Outside the scope: extra.py" in question(confined("reply", job))
    assert confined("approve", job).code == 2
    (workspace / "extra.py").unlink()
    run = confined("reply", job)
    assert fates(run) == {"F1": "fixed", "F2": "fixed"}
    assert '"finding": "F2"' in turns_of(world, "reviewer")[2].prompt
    assert approve(world, job).code == 0
    assert "Written-by: Claude Code (the user's own session)" in world.git("log", "-1")


def test_at_the_offer_to_install_a_reply_is_the_writers_own(world):
    world.commit({"requirements.txt": "", ".gitignore": "installed.txt\n"})
    world.script(pair())
    commands = ("--setup", "cp requirements.txt installed.txt", "--check", "cmp requirements.txt installed.txt")
    run = build(world, *MANUAL, "--scope", "requirements.txt", *commands)
    job, workspace = run.job, Path(run.result["worktree"])
    (workspace / "requirements.txt").write_text("price\n")
    assert "Run `cp" in question(reply(world, job))

    (workspace / "app.py").write_text(GUARDED)
    assert "Run `cp" in question(reply(world, job))  # Edits decline nothing.
    run = approve(world, job)
    assert run.result["outcome"] == "converged"
    assert (workspace / "installed.txt").read_text() == "price\n"

    (workspace / "requirements.txt").write_text("price\ntax\n")
    assert "Run `cp" in question(approve(world, job))
    (workspace / "requirements.txt").write_text("price\n")
    assert reply(world, job, "No tax after all.").result["outcome"] == "converged"

    (workspace / "requirements.txt").write_text("price\ncoupon\n")
    assert "Run `cp" in question(reply(world, job))
    run = reply(world, job, "Do not install that.")
    assert "These checks fail on your work" in task_of(run)
    assert run.result["rounds"][-1]["summary"] == "Do not install that."


def test_a_budget_stops_the_review_and_loses_no_edit(world):
    world.script(pair(reviewer=[review(BUG), rule(F1="confirm")]))
    run = build(world, *MANUAL, "--budget-tokens", "1")
    job, workspace = run.job, Path(run.result["worktree"])
    (workspace / "app.py").write_text(BUGGY)
    assert "Division by zero" in task_of(reply(world, job))
    (workspace / "app.py").write_text(GUARDED)
    assert reply(world, job).error["kind"] == "budget"

    (workspace / "app.py").write_text(f"{GUARDED}# Written while the job was stopped.\n")
    assert "--budget-tokens" in reply(world, job).error["message"]
    run = world.jobs("resume", job, "--budget-tokens", "1000000")
    assert fates(run) == {"F1": "fixed"}
    assert "checked and reviewed again" in question(approve(world, job))
    assert approve(world, job).code == 0
    assert "while the job was stopped" in world.path("app.py").read_text()


def test_a_run_has_no_manual_implementer(world):
    run = world.copair("work", *MANUAL)
    assert run.code == 2
    assert "only `copair build`" in run.err
