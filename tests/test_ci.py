"""The pre-commit hook and the GitHub Actions job that the repository ships."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from copair.testing import HttpError
from tests.world import AFTER, BEFORE, finding, review

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("how", [["--all"], ["app.py"]])
def test_the_hook_reviews_what_the_commit_would_hold(world, how):
    (entry,) = re.findall(r"entry: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    world.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {entry}\n").chmod(0o755)
    world.write("untracked.py", "NOT_IN_THE_COMMIT = 1\n")
    world.script(review(finding()))
    refused = world.run("git", "commit", "-m", "Drop the guard", *how)
    assert refused.code == 1
    assert "Division by zero" in refused.err
    assert "NOT_IN_THE_COMMIT" not in world.sent
    world.write("app.py", f"{BEFORE}# harmless\n")
    world.script(review())
    assert world.run("git", "commit", "-m", "Add a comment", *how).code == 0
    assert "# harmless" in world.sent


@pytest.mark.parametrize(
    ("answer", "code", "findings"),
    [(review(), 0, 0), (review(finding()), 3, 1), (HttpError(400, {"type": "invalid", "message": "no"}), 1, None)],
)
def test_the_workflows_review_step_reports_only_a_review_that_finished(world, answer, code, findings):
    step = re.search(r"(?s)id: review.*?run: \|\n(.*?)\n\n", (ROOT / "examples/copair-review.yml").read_text())[1]
    world.git("update-ref", "refs/remotes/origin/main", "HEAD")
    world.git("checkout", "--detach")
    world.commit({"app.py": AFTER})
    world.script(answer)
    output, summary = world.write("~/output", ""), world.write("~/summary", "")
    runner = {"RUNNER_TEMP": str(world.home), "GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
    assert world.run("bash", "-ec", textwrap.dedent(step), BASE="origin/main", **runner).code == code
    has_finished = findings is not None
    assert bool(output.read_text()) == has_finished
    assert bool(summary.read_text()) == has_finished
    if has_finished:
        assert len(json.loads(world.path("~/copair.sarif").read_text())["runs"][0]["results"]) == findings
