import json

from copair.jobs.folder import JobFolder
from copair.web.github.address import Address
from copair.workflows.review.pull_request.pinned import Pinned
from tests.pair import GUARDED, approve, blocks_in, fates, pair, rule, turns_of, work
from tests.world import finding, review

EMPTY_LIST = "python3 -c 'from app import average; assert average([]) == 0'"
NAMING = finding(title="Shadows a builtin", line_start=1, quote="def average(values):", scenario="Imports clash.")
TWICE = finding(title="Sums twice", line_start=2, quote="total = sum(values)", scenario="A generator is used up.")


def test_a_reviews_open_findings_are_the_task_of_a_build(world):
    world.commit({"tests/test_app.py": ""})
    world.script(review(finding(repro=EMPTY_LIST), NAMING, TWICE))
    job = world.review("--commit", "HEAD").job
    assert world.copair("dismiss", job, "F2", "--reason", "It does not.").code == 0
    fix = work({"app.py": GUARDED, "tests/test_empty.py": "import app\n"}, F1="fixed", F3="rebutted")
    world.script(pair([fix], [rule(F3="withdraw")]))
    run = world.copair("build", "--fix", job, "--no-check", "--json")
    given = json.loads(blocks_in(turns_of(world, "implementer")[0].prompt)["findings"])
    assert [row["finding"] for row in given] == ["F1", "F3"]
    assert run.result["outcome"] == "converged"
    assert fates(run) == {"F1": "fixed", "F3": "withdrawn", "F4": "dismissed"}
    assert len(turns_of(world, "reviewer")) == 1
    assert approve(world, run.job).code == 0
    assert world.git("log", "-1", "--format=%s") == "Fix 2 review findings in app.py"


def test_a_review_with_nothing_to_fix_here_is_refused(world):
    clean = world.review().job
    world.script(review(finding()))
    stale = world.review("--fresh").job
    world.write("app.py", GUARDED)
    assert "no open finding" in world.copair("build", "--fix", clean).err
    assert "is not in your files" in world.copair("build", "--fix", stale).err
    assert "There is no job" in world.copair("build", "--fix", "0000000").err


def test_the_scripts_of_a_forks_review_are_left_out(world):
    world.script(review(finding(repro=EMPTY_LIST)))
    job = world.review().job
    fork = Pinned(Address("github.example", "owner/project", 7), head="0" * 40, base_branch="main", may_run=False)
    fork.save(JobFolder(world.job_folder(job)))
    world.script(pair([work({"app.py": GUARDED}, F1="fixed")], [rule(F1="confirm")]))
    run = world.copair("build", "--fix", job, "--no-check", "--json")
    assert "assert average([])" not in world.sent
    assert run.result["findings"][0]["rerun"] is None
    assert "its scripts were left out" in " ".join(run.result["notices"])
