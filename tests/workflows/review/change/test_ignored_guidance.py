"""Guidance that git ignores is the user's own, unless the change itself may have hidden it."""

import pytest


@pytest.mark.parametrize("name", ["AGENTS.override.md", "CLAUDE.md", ".claude/rules/a.md"])
def test_ignored_guidance_reaches_the_reviewer(repo, name):
    repo.commit({".gitignore": "AGENTS.override.md\nCLAUDE.md\n.claude/\n"})
    repo.write({name: "RULE_MARK\n", "app.py": "x = 2\n"})
    assert "RULE_MARK" in repo.prepared().sent


def test_a_change_cannot_instruct_its_reviewer_by_ignoring_a_file(repo):
    repo.write({".gitignore": "CLAUDE.md\n", "CLAUDE.md": "RULE_MARK\n"})
    assert "RULE_MARK" not in repo.prepared().sent
