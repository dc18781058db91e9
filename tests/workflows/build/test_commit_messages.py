"""The subject line and the trailers of a build's commit."""

import pytest

from copair.agents.turn import ModelChoice, Usage
from copair.jobs.usage_log import TurnUsage
from copair.workflows.build.commit_messages import credit, in_style_of


@pytest.mark.parametrize(
    ("recent", "title", "paths", "subject"),
    [
        ([], "Add a limit.", ["a.py"], "Add a limit"),
        (["feat: one", "fix(x): two", "Merge a"], "Add a limit", ["a.py"], "feat: add a limit"),
        (["feat: one"], "Fix the limit", ["a.py"], "fix: fix the limit"),
        (["feat: one"], "README is wrong", ["README.md"], "docs: README is wrong"),
        (["feat: one"], "perf: cache it", ["a.py"], "perf: cache it"),
        (["add one", "drop two"], "Add a limit", ["a.py"], "add a limit"),
        (["Add one.", "Drop two."], "add a limit", ["a.py"], "Add a limit."),
    ],
)
def test_a_subject_follows_the_style_of_recent_commits(recent, title, paths, subject):
    assert in_style_of(recent, title, paths) == subject


def test_a_trailer_names_the_models_that_answered():
    asked = ModelChoice("claude", "large", "high")
    answers = [("claude", "large-2"), ("claude", "small-2"), ("claude", "small-2"), ("codex", "other")]
    turns = [TurnUsage(0, "build", "step", agent, model, None, Usage()) for agent, model in answers]
    assert credit(asked, turns) == "Claude Code (large-2, small-2)"
    assert credit(asked, [], ["capped"]) == "Claude Code (large, capped)"
