"""The user's own deny rules for Claude Code."""

import json

import pytest

from copair.agents.claude import setup


@pytest.mark.parametrize(
    ("rule", "hides"),
    [
        ("Read(~/.cache/**)", True),
        ("Read(~/.cache)", True),
        ("Read(~/.*/**)", True),
        ("Read(//**/.cache/**)", True),
        ("Read(~/.cache/pip/**)", False),
        ("Read(//**/.env)", False),
        ("Read(./.cache/**)", False),
        ("Edit(~/.cache/**)", False),
    ],
)
def test_only_a_rule_over_the_whole_folder_hides_it(tmp_path, monkeypatch, rule, hides):
    for name in ("HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "settings.json").write_text(json.dumps({"permissions": {"deny": [rule]}}))
    assert (setup.rule_that_hides(tmp_path / ".cache/copair") == rule) is hides
