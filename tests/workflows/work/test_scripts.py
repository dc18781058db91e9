"""A fix that was proved in a task's build is proved again on each merge."""

from tests.night import add_tasks, run_work, states
from tests.pair import BUGGY, GUARDED, approve, blocks_in, pair, question, reply_fields, rule, turns_of, work
from tests.world import finding, review

EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"


def guarded_by(module):
    return f"from {module} import LEAST\n" + GUARDED.replace(", 1)", ", LEAST)")


def test_a_merge_that_undoes_a_fix_is_neither_integrated_nor_applied(world, committed):
    start = world.commit({"theirs.py": "LEAST = 1\n", "mine.py": "LEAST = 1\n"})
    other_work = world.commit({"theirs.py": "LEAST = 0\n"})
    world.git("reset", "--hard", start)
    add_tasks(world, "a")
    turns = [work({"app.py": code}) for code in (BUGGY, guarded_by("theirs"), guarded_by("mine"))]
    usual = pair(turns, [review(finding(repro=EMPTY_LIST)), rule()])

    def script(request):
        if "rulings" in reply_fields(request):
            world.git("branch", "-f", "night", other_work)
            return rule()
        return usual(request)

    world.script(script)
    run = run_work(world, "--branch", "night")
    assert states(run) == {"A": "integrated"}
    assert "Its script fails again." in blocks_in(turns_of(world, "implementer")[2].prompt)["findings"]
    assert "high; proved fixed" in world.copair("jobs", "show", run.job).out
    world.commit({"mine.py": "LEAST = 0\n"})
    assert "the script of F1 in A fails again" in question(approve(world, run.job))
    world.commit({"mine.py": "LEAST = 2\n"})
    assert approve(world, run.job).result["applied"]
