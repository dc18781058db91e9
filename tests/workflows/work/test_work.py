"""`copair work` on one machine."""

import time

import pytest

from copair.testing import HttpError, Silence
from tests.night import add_tasks, is_writing, night, run_work, states, statuses, task_of
from tests.pair import draft, pair, role_of, turns_of, work
from tests.world import eventually, finding, review

pytestmark = pytest.mark.usefixtures("committed")


def subjects(world, span):
    return world.git("log", "--format=%s", "--reverse", span).splitlines()


def test_a_run_builds_on_its_own_branch_and_approval_applies_it(world):
    add_tasks(world, "a", "idle", b="a", after="idle")
    nit = finding(severity="low", title="A nit", file="a.txt", line_start=1, line_end=1, quote="a line of a")
    world.script(night(a=pair([work({"a.txt": "a line of a\n"})], [review(nit)]), idle=pair([work()])))
    run = run_work(world, "--check", 'test "$COPAIR_SLOT" -ge 1 && { test ! -e b.txt || test -e a.txt; }')
    assert (run.code, states(run)) == (4, {"A": "integrated", "B": "integrated", "IDLE": "blocked"})
    assert subjects(world, f"main..copair/work-{run.job}") == ["Task a", "Task b"]
    assert subjects(world, "main") == ["Work"]
    assert not world.git("status", "--porcelain")
    idle = next(item["attempt"] for item in run.result["items"] if item["attempt"]["task"] == "IDLE")
    assert idle["job"] in world.todo("show", "IDLE").json["blocked"]
    (filed,) = [task for task in world.todo("list").json if task["parent_task"] == "A"]
    report = world.copair("jobs", "show", run.job).out
    assert "no file was changed" in report
    assert f"filed as {filed['id']}" in report
    assert "waits on IDLE" in report
    assert "not yet approved" in world.copair("todo", "claim", "B").err

    world.commit({"mine.txt": "mine\n"})
    world.write("unsaved.txt", "kept\n")
    approved = world.copair("approve", run.job, "--json")
    assert (approved.code, sorted(approved.result["closed"])) == (0, ["A", "B"])
    assert "The commits are on your branch." in world.copair("jobs", "show", run.job).out
    assert statuses(world) == {"A": "done", "B": "done", "IDLE": "backlog", "AFTER": "backlog", filed["id"]: "backlog"}
    assert world.path("b.txt").exists()
    assert world.git("status", "--porcelain") == "?? unsaved.txt"


def test_work_that_breaks_the_tip_goes_back_and_is_reviewed(world):
    add_tasks(world, "a", "b")
    scripts = {name: pair([work({f"{name}.txt": "x\n"}), work({"peace.txt": "PEACE\n"})]) for name in "ab"}
    world.script(night(**scripts))
    exclusive = "mkdir ~/busy && sleep 0.2 && rmdir ~/busy"
    check = f"{exclusive} && {{ test ! -e a.txt || test ! -e b.txt || test -e peace.txt; }}"
    run = run_work(world, "--check", check, "--checks-outside-sandbox", "--serial-checks")
    assert states(run) == {"A": "integrated", "B": "integrated"}
    assert len(turns_of(world, "implementer")) == 3
    assert "PEACE" in turns_of(world, "reviewer")[-1].prompt
    assert len(world.git("show", "--name-only", "--format=", run.result["tip"]).split()) == 2


def test_an_abandoned_run_reopens_its_tasks_and_stops_its_builds(world):
    add_tasks(world, "a", slow="a")
    world.script(night(slow=lambda _: Silence()))
    job = run_work(world, "--branch", "night", "--background").job
    eventually(lambda: any(is_writing(request, "slow") for request in list(world.requests)))
    world.jobs("cancel", job)
    assert [(task["status"], task["holder"]) for task in world.todo("list").json] == [("backlog", None)] * 2
    eventually(lambda: not world.processes())

    world.script(night())
    again = run_work(world, "--branch", "night")
    assert states(again) == {"A": "integrated", "SLOW": "integrated"}
    assert subjects(world, "main..night") == ["Task a", "Task slow"]
    assert "a" not in map(task_of, world.requests)
    assert "a.txt" in world.copair("jobs", "show", again.job, "--diff").out

    world.git("branch", "-D", "night")
    assert "lacks the commits of A, SLOW" in run_work(world, "--branch", "night").err


def test_a_build_that_lost_its_task_does_not_merge(world):
    add_tasks(world, "a")
    usual = night()

    def script(request):
        if role_of(request) == "reviewer":
            world.todo("claim", "A", "--take-over", "--as", "me")
        return usual(request)

    world.script(script)
    run = run_work(world)
    assert states(run) == {"A": "lost"}
    assert run.result["tip"] == world.git("rev-parse", "main")
    assert world.todo("show", "A").json["holder"] == "me"


def test_the_budget_is_shared_and_a_resume_goes_on(world):
    add_tasks(world, "a", "b")
    world.script(night())
    run = run_work(world, "--parallel", "1", "--budget-tokens", "4000")
    assert states(run) == {"A": "integrated", "B": "building"}
    assert f"resume {run.job}" in run.result["stopped"]
    resumed = world.jobs("resume", run.job, "--budget-tokens", "6500")  # its last turn uses that up
    assert states(resumed) == {"A": "integrated", "B": "integrated"}
    assert resumed.result["stopped"] is None
    assert len(turns_of(world, "implementer")) == 2
    assert world.copair("approve", run.job).code == 0
    assert subjects(world, "main") == ["Work", "Task a", "Task b"]


def test_a_plan_with_a_question_blocks_until_the_user_replies(world):
    add_tasks(world, "a", "b")
    plain, unsure = (pair([work({"a.txt": "a\n"})], lead=[draft(scope=["a.txt"], questions=q)]) for q in ([], ["Red?"]))
    world.script(lambda request: (plain if "BLUE" in request.text else unsure)(request))
    run = world.copair("work", "--json", "--max-tasks", "1")
    assert states(run) == {"A": "blocked"}
    assert "Red?" in world.todo("show", "A").json["blocked"]
    again = world.copair("reply", run.job, "BLUE", "--json")
    assert (states(again), again.json["summary"]) == ({"A": "integrated"}, "1 integrated, 0 blocked")


def test_a_lease_outlasts_a_usage_limit(world):
    add_tasks(world, "a")
    usual, limit = night(), {"type": "usage_limit_reached", "message": "limit", "resets_at": int(time.time()) + 600}
    world.script(lambda request: HttpError(429, limit) if role_of(request) == "reviewer" else usual(request))
    job = run_work(world, "--background", COPAIR_WORK_LEASE_SECONDS="3").job
    eventually(lambda: "usage limit" in (world.job_folder(job) / "progress.jsonl").read_text() if world.requests else 0)
    time.sleep(4)  # longer than the lease
    assert world.todo("next").json["task"] is None
    assert world.jobs("show", job).json["state"] == "running"


def test_a_killed_run_resumes_its_build_though_the_lease_has_run_out(world):
    add_tasks(world, "a")
    world.script(Silence())
    job = run_work(world, "--background", COPAIR_WORK_LEASE_SECONDS="1").job
    eventually(lambda: world.requests)
    world.kill_everything()
    eventually(lambda: world.todo("next").json["task"])
    world.script(night())
    assert [item["attempt"]["state"] for item in world.jobs("resume", job).result["items"]] == ["integrated"]


def test_a_confined_run_starts_no_hook_and_moves_only_its_own_branches(world):
    add_tasks(world, "a")
    world.git("branch", "release")
    world.git("config", "core.hooksPath", "hooks")
    world.write("hooks/reference-transaction", "#!/bin/sh\ntouch ~/hook-ran\n").chmod(0o755)
    world.script(night())
    command = ["--confined", "work", "--no-plan", "--json"]
    assert states(world.copair(*command)) == {"A": "integrated"}
    assert not world.path("~/hook-ran").exists()
    assert "does not add to release" in world.copair(*command, "--branch", "release").err


def test_approval_changes_nothing_while_something_is_in_the_way(world):
    add_tasks(world, "a")
    world.script(night())
    job = run_work(world, "--branch", "night").job

    def objection():
        run = world.copair("approve", job, "--json")
        assert run.code == 4
        assert statuses(world) == {"A": "integrated"}
        assert run.json["gate"]["question"].startswith("Nothing was applied. ")
        return run.json["gate"]["question"]

    world.git("switch", "-q", "night")
    assert "Switch back" in objection()
    world.git("switch", "-q", "main")
    world.write("a.txt", "mine\n")
    assert "would be overwritten" in objection()
    assert world.path("a.txt").read_text() == "mine\n"
    world.commit()
    assert "conflict with it in a.txt" in objection()
    world.git("merge", "-q", "--no-edit", "-Xours", "night")
    assert world.copair("approve", job, "--json").result["closed"] == ["A"]


def test_a_commit_reverted_on_the_runs_branch_stays_out(world):
    add_tasks(world, "a", "b")
    world.commit({".gitignore": "*.local\n"})
    world.script(night(a=pair([work({"a.txt": "a\n", "notes.local": "x\n"})])))
    run = run_work(world, "--check", "true", "--parallel", "1", "--branch", "night")
    assert "notes.local" in " ".join(run.result["notices"])
    for command in ("switch night", "revert --no-edit HEAD", "switch main"):
        world.git(*command.split())
    assert "REMOVED" in world.copair("approve", run.job).out
    assert world.copair("approve", run.job).code == 0
    assert not world.path("b.txt").exists()
    assert statuses(world) == {"A": "done", "B": "backlog"}


def test_failing_checks_stop_the_run_before_any_task(world):
    add_tasks(world, "a")
    run = run_work(world, "--check", "false")
    assert "Before any edit" in run.json["gate"]["question"]
    assert not world.requests


def test_a_bad_branch_remote_or_area_is_refused(world):
    add_tasks(world, "a")
    for args, cause in (
        (["--branch", "main"], "default branch"),
        (["--branch", "a..b"], "name of a branch"),
        (["--branch", "main/night"], "beside main"),
        (["--remote", "origin"], "needs --branch"),
        (["--remote", "origin", "--branch", "night"], "no remote"),
        (["--area", "typo"], "No task is open in typo"),
    ):
        run = run_work(world, *args)
        assert run.code == 2
        assert cause in run.err
