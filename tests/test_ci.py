"""The pre-commit hook that the repository ships."""

import re
from pathlib import Path

import pytest

from tests.world import BEFORE, finding, review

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
    world.script(review(fixed=[{"id": "F1", "reason": "The guard is back."}]))
    assert world.run("git", "commit", "-m", "Add a comment", *how).code == 0
    assert "# harmless" in world.sent
