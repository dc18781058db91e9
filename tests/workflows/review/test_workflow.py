"""The review job: its snapshot, and the reuse of its result."""

import re
import threading

from copair.testing import Shell
from tests.workflows.review.helpers import read_file, statuses
from tests.world import AFTER, eventually, finding, review


def test_a_complete_result_is_reused(world):
    world.script(review(finding()))
    first, second = world.review(), world.review()
    assert (second.code, second.result["reused_from"], len(world.requests)) == (3, first.job, 1)
    assert second.result["findings"] == first.result["findings"]
    for number, args in enumerate([["--fresh"], ["--effort", "low"], ["--focus", "x"], ["--by", "claude"]], 2):
        world.review(*args)
        assert len(world.requests) == number
    world.write("app.py", AFTER + "# more\n")
    assert world.review().result["reused_from"] is None


def test_a_reviewer_that_could_not_read_is_inconclusive_and_not_reused(world):
    world.script(review(unable="the files would not open"))
    run = world.review()
    assert (run.code, run.result["coverage"]["reviewed"]) == (5, [])
    assert "would not open" in run.result["coverage"]["skipped"][0]["reason"]
    world.script(review())
    assert world.review().code == 0


def test_editing_during_a_review_changes_nothing_and_is_reported(world, agent):
    def script(request):
        world.write("app.py", "rewritten = True\n")
        return review(finding()) if request.tool_results else read_file(agent, "app.py")

    world.script(script)
    run = world.review("--by", agent)
    assert (statuses(run), run.result["moved_on"]) == (["verified"], ["app.py"])
    assert "total = sum" in world.requests[1].tool_results[0]
    assert "changed since" in world.copair("jobs", "show").out


def test_two_reviews_at_once_each_read_their_own_snapshot(world):
    together = threading.Barrier(2, timeout=30)

    def script(request):
        if request.tool_results:
            return review(summary=re.search(r"version_\w+", request.tool_results[0])[0])
        together.wait()
        return Shell("cat app.py")

    world.script(script)
    jobs = {}
    for version in ("version_one", "version_two"):
        world.write("app.py", f"{version} = 1\n")
        jobs[version] = world.review("--background").job
    assert [world.jobs("wait", job).result["summary"] for job in jobs.values()] == list(jobs)
    eventually(lambda: not world.processes())
