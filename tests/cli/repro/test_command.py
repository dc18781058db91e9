"""`copair jobs repro`, on the findings of a review and of a build."""

from pathlib import Path

from tests import pair
from tests.sandbox.machines import remove_sandbox
from tests.world import BEFORE, finding, review

EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_script_fails_until_the_files_are_fixed_and_leaves_nothing_behind(world):
    outside = world.path("~/escaped")
    script = f"touch litter '{outside}' 2>/dev/null\nprintf 'a\\033]0;title\\007\\n'\n{EMPTY_LIST}"
    world.script(review(finding(repro=script), finding(title="Leak", severity="low")))
    job = world.review().job
    record = contents(world.job_folder(job))

    failing = world.copair("--confined", "jobs", "repro", job, "f1")
    assert failing.code == 3
    assert failing.out.startswith("FAILS  F1")
    assert "ZeroDivisionError" in failing.out
    assert "\x07" not in failing.out

    world.write("app.py", "from fixed import average\n")
    world.write("fixed.py", BEFORE)
    passing = world.jobs("repro", job, "F1")
    assert passing.code == 0
    assert (passing.json["passed"], passing.json["exit_code"], passing.json["files"]) == (True, 0, "checkout")

    world.write("app.py", "import time\ntime.sleep(60)\n")
    hanging = world.jobs("repro", job, "F1", COPAIR_REVIEW_SCRIPT_SECONDS="1")
    assert (hanging.code, hanging.json["exit_code"]) == (3, None)

    assert not outside.exists()
    assert not world.path("litter").exists()
    assert contents(world.job_folder(job)) == record

    for name, error in {"F2": "has no script", "F9": "has no finding F9. It has F1, F2."}.items():
        refused = world.copair("jobs", "repro", job, name)
        assert refused.code == 2
        assert error in refused.err

    remove_sandbox(world)
    assert "only in the sandbox" in world.jobs("repro", job, "F1").error["message"]
    assert world.copair("jobs", "repro", job, "F1", "--print").out == f"{script}\n"


def test_confined_runs_no_script_with_permissions_that_the_user_granted(world):
    world.script(review(finding(repro=EMPTY_LIST)))
    job = world.review("--no-run", "--add-dir", world.write("~/library/a.txt", "a").parent).job
    refused = world.copair("--confined", "jobs", "repro", job, "F1")
    assert refused.code == 2
    assert "extra permissions" in refused.err
    assert world.copair("--confined", "jobs", "repro", job, "F1", "--print").code == 0
    assert world.copair("jobs", "repro", job, "F1").code == 3


def test_a_waiting_build_is_tried_on_its_workspace_with_what_was_installed_there(world, committed):
    script = "cat node_modules/installed\n" + EMPTY_LIST
    world.commit({".gitignore": "node_modules\n"})
    world.script(pair.pair([pair.work({"app.py": pair.BUGGY})], [review(finding(repro=script))]))
    setup = "mkdir -p node_modules && echo INSTALLED > node_modules/installed"
    waiting = pair.build(world, "--rounds", "1", "--setup", setup, "--check", "true")
    job, record = waiting.job, contents(world.job_folder(waiting.job))

    failing = world.jobs("repro", job, "F1")
    assert (failing.code, failing.json["files"]) == (3, "build")
    assert "INSTALLED" in failing.json["output"]

    Path(waiting.result["worktree"], "app.py").write_text(pair.GUARDED)
    assert world.jobs("repro", job, "F1", cwd=waiting.result["worktree"]).code == 0
    assert contents(world.job_folder(job)) == record

    assert world.jobs("cancel", job).code == 0
    cancelled = world.jobs("repro", job, "F1")
    assert (cancelled.code, cancelled.json["files"]) == (0, "build")


def test_a_program_that_was_built_from_other_source_is_not_run(world):
    right, wrong = "int main(void) { return 0; }\n", "int main(void) { return 1; }\n"
    world.commit({"app.py": BEFORE, "tool.c": right, ".gitignore": "build/\n"})
    assert world.run("sh", "-c", "mkdir build && cc -o build/tool tool.c").code == 0
    world.write("tool.c", wrong)
    script = "test -x build/tool || { mkdir -p build && cc -o build/tool tool.c; }\nbuild/tool"
    world.script(review(finding(file="tool.c", line_start=1, line_end=1, quote="return 1;", repro=script)))
    reviewed = world.review("--files", "tool.c")
    assert reviewed.result["findings"][0]["proof"]["outcome"] == "fails_both"
    assert world.jobs("repro", reviewed.job, "F1").json["exit_code"] == 1

    assert world.run("cc", "-o", "build/tool", "tool.c").code == 0
    world.write("tool.c", right)
    assert world.jobs("repro", reviewed.job, "F1").json["exit_code"] == 0
