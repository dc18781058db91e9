"""Where checks run, on which tree, and what becomes of a failure or of a file that they rewrite."""

import pytest

from copair.testing import Call, Say, Shell
from tests.night import add_tasks, night, run_work, states
from tests.pair import BUG, BUGGY, GUARDED, approve, build, delegate, headline, pair, question, rule, turns_of, work
from tests.world import review

pytestmark = pytest.mark.usefixtures("committed")
FORMATTER = "sed -i.bak s/ugly/pretty/ app.py && rm app.py.bak"


def test_a_check_runs_where_it_was_typed_and_so_does_the_scope(world):
    world.commit({"pkg/app.py": "old\n"})
    world.script(pair([work("echo new > pkg/app.py; echo new >> app.py"), work("git show HEAD:app.py > app.py")]))
    run = build(world, "--check", "cat app.py", cwd=world.path("pkg"))
    assert [one["out_of_scope"] for one in run.result["rounds"]] == [["app.py"], []]
    assert run.result["checks"][0]["output"] == "new"
    assert "in the folder pkg/" in turns_of(world, "implementer")[0].prompt


def test_a_configured_check_runs_at_the_top(world):
    world.commit({"pkg/app.py": "old\n"})
    world.write("~/.config/copair/config.toml", '[checks]\ncommands = ["test -d pkg"]\n')
    assert world.copair("doctor", "--checks", cwd=world.path("pkg")).code == 0


def test_a_tolerated_check_is_shown_and_never_called_passed_while_another_still_blocks(world):
    world.script(pair([work("echo BAD >> app.py"), work({"app.py": GUARDED})]))
    asked = build(world, "--check", "echo STILL_RUN; false", "--check", "! grep BAD app.py")
    assert "--tolerate" in world.copair("jobs", "show", asked.job).out
    run = approve(world, asked.job, "--tolerate")
    assert [one["reviewed"] for one in run.result["rounds"]] == [False, True]
    assert (run.result["checks"][0]["passed"], run.result["checks"][0]["output"]) == (False, "STILL_RUN")
    assert approve(world, run.job, "--tolerate").code == 2
    assert approve(world, run.job).result["applied"]
    assert "still fails" in headline(world, run.job)


def test_the_round_that_converged_is_offered_though_an_earlier_one_passed_the_tolerated_check(world):
    turns = [work({"app.py": BUGGY + "# ok\n"}), work({"app.py": GUARDED}, F1="fixed")]
    world.script(pair(turns, [review(BUG), rule(F1="confirm")]))
    run = approve(world, build(world, "--check", "grep ok app.py").job, "--tolerate")
    assert (run.result["outcome"], run.result["offered_round"]) == ("converged", 2)


def test_a_run_tolerates_a_check_for_all_of_its_tasks(world):
    add_tasks(world, "a")
    world.script(night())
    run = approve(world, run_work(world, "--check", "false").job, "--tolerate")
    assert states(run) == {"A": "integrated"}
    assert "passed" not in world.copair("todo", "show", "A").out
    assert "still fails" in headline(world, run.job)
    assert "still fails" in headline(world, run.result["items"][0]["attempt"]["job"])


def test_what_a_check_rewrites_is_reviewed_and_lands_though_it_is_outside_the_scope(world):
    world.commit({"size.txt": "4\n"})
    world.script(pair([work({"app.py": "ugly\n"})]))
    run = build(world, "--check", FORMATTER, "--check", "grep -c '' app.py > size.txt")
    assert run.result["changed"] == ["app.py", "size.txt"]
    assert "pretty" in turns_of(world, "reviewer")[0].prompt.partition('name="code"')[2]
    approve(world, run.job)
    assert world.git("show", "HEAD:app.py", "HEAD:size.txt") == "pretty\n1"


@pytest.mark.parametrize("place", [[], ["--worktree"]])
def test_what_a_check_rewrites_joins_the_work_of_an_ask(world, place):
    world.script(Shell("echo ugly > app.py"), Say("Done."))
    run = delegate(world, "--check", FORMATTER, *place)
    if place:
        approve(world, run.job)
    assert world.path("app.py").read_text() == "pretty\n"


def test_what_a_check_rewrites_joins_the_commit_of_a_run(world):
    add_tasks(world, "a")
    world.script(night(a=pair([work({"app.py": "ugly\n"})])))
    approve(world, run_work(world, "--check", FORMATTER).job)
    assert world.git("show", "HEAD:app.py") == "pretty"


def test_a_check_that_rewrites_again_fails_and_its_edits_are_dropped(world):
    world.script(Shell("echo mine > app.py"), Say("Done."))
    run = delegate(world, "--check", "echo more >> app.py")
    assert not run.result["checks"][0]["passed"]
    assert world.path("app.py").read_text() == "mine\n"


@pytest.mark.parametrize("place", [[], ["--worktree"]])
def test_an_ignored_file_of_an_ask_is_named_and_cannot_make_a_check_pass(world, place):
    world.commit({".gitignore": "*.local\n__pycache__/\nbuild/\n"})
    writing = "echo '# x' >> app.py; touch needed.local; mkdir build __pycache__; touch build/a.o __pycache__/a.pyc"
    world.script(Shell(writing), Say("Done."))
    run = delegate(world, "--check", "test -f needed.local", *place)
    assert not run.result["checks"][0]["passed"]
    assert run.result["unlisted"] == ["needed.local"]


def test_a_check_that_fails_before_any_edit_can_be_made_part_of_the_task(world):
    world.script(pair([work({"app.py": GUARDED})]))
    run = build(world, "--check", "grep -q max app.py")
    assert "Before any edit" in question(run)
    assert not world.requests
    assert approve(world, run.job).result["checks"][0]["passed"]


def test_a_generators_new_file_is_applied_with_its_rewrites_and_other_new_files_are_named(world):
    world.commit({"gen/4.txt": "made\n"})
    generator = "rm gen/*.txt; echo made > gen/$(grep -c '' app.py).txt; echo x > timing.csv; echo x > run.log"
    world.script(pair([work({"app.py": "one line\n"})]))
    run = build(world, "--check", generator)
    assert run.result["changed"] == ["app.py", "gen/1.txt", "gen/4.txt"]
    assert "creates timing.csv, which" in " ".join(run.result["notices"])
    approve(world, run.job)
    assert world.git("ls-files", "gen").split() == ["gen/1.txt"]


def test_a_writer_is_told_that_only_the_checks_have_the_data_in_a_build_folder(world):
    world.commit({".gitignore": "build/\n"})
    world.write("build/prices.csv", "CANARY,1\n")
    world.script(pair([[Shell("cat build/prices.csv"), Call("mcp__copair__check", {}), *work({"app.py": GUARDED})]]))
    run = build(world, "--check", "test -s build/prices.csv")
    assert "data in a build folder" in world.requests[0].prompt
    in_own_shell, as_check = world.requests[2].tool_results
    assert "No such file" in in_own_shell
    assert "passed" in as_check
    assert run.result["outcome"] == "converged"
    assert "CANARY" not in world.sent
