"""The action's review step, with the real copair and gh against GitHub in miniature."""

import json
import sys
from pathlib import Path

import pytest

from tests.action.helpers import run_step
from tests.github import URL, new_github
from tests.workflows.review.helpers import REJECTED
from tests.workflows.review.pull_request.helpers import push
from tests.world import AFTER, BEFORE, finding, review

INPUTS = {"CODEX_API_KEY": "", "GH_TOKEN": "dummy-bot", "AGENTS": "claude", "PULL_REQUEST": "7"}


@pytest.fixture
def github(empty_world, need):
    world = empty_world
    with new_github(world, need("gh")) as served:
        world.commit({"app.py": BEFORE})
        world.git("remote", "add", "origin", URL)
        world.git("push", "-q", "origin", "main")
        world.git("clone", "-q", URL, world.path("~/author"))
        push(served, {"app.py": AFTER})
        world.path("~/copair-action").mkdir()
        world.path("~/copair-action/venv").symlink_to(sys.prefix)
        yield served


@pytest.mark.parametrize("posts", [True, False])
def test_findings_are_posted_or_annotated_and_fail_the_job(github, posts):
    world = github.world
    world.script(review(finding(cwe="CWE-369", repro="true exploit")))
    run, outputs = run_step(world, "review", POST=str(posts).lower(), ARGS='--focus "the $(id) * list"', **INPUTS)
    assert run.code == 3, run.out
    assert "the $(id) * list" in world.sent
    assert outputs["verdict"] == "changes_needed"
    assert len(json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]) == 1
    assert "true exploit" not in run.out + github.published + Path(outputs["sarif"]).read_text()
    assert ("Division by zero" in github.published) == posts
    assert ("\n::error file=app.py" in run.out) != posts


@pytest.mark.parametrize(("args", "code"), [("", 1), ("--no-such-option", 2)])
def test_a_review_without_a_result_fails_the_job_and_has_no_outputs(github, args, code):
    github.world.script(REJECTED)
    run, outputs = run_step(github.world, "review", POST="true", ARGS=args, **INPUTS)
    assert (run.code, outputs) == (code, {})
    assert "\n::error title=copair::The review has no result" in run.out
