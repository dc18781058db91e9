import pytest

from copair.agents.tools.command_rules import denying_rule, is_allowed


@pytest.mark.parametrize("command", ["gh pr", " gh pr view 1", "gh pr 'a; $b'", 'gh pr "a | b"', "gh pr page#part"])
def test_a_single_named_command_is_allowed(command):
    assert is_allowed(command, ["gh pr"])


@pytest.mark.parametrize(
    "rest", ["x", "; id", " && id", " | sh", " > a", " $(id)", ' "`id`"', "\nid", " 'open", " #'\nid #'", " <(id)"]
)
def test_an_allowed_command_with_anything_added_stays_in_the_sandbox(rest):
    assert not is_allowed(f"gh pr{rest}", ["gh pr"])


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "git  push origin", "ls; git push", "A=1 timeout 5 git push", "/usr/bin/git 'push'"),
        *("bash -c 'git push'", "env sh -c 'ls && git push'", 'echo "$(git push)"', "if true; then git push; fi"),
    ],
)
def test_a_denied_command_is_found_anywhere_in_a_line(command):
    assert denying_rule(command, ["git push *"]) == "git push *"


@pytest.mark.parametrize("command", ["git pushes", "echo git push", "grep 'git push' README.md"])
def test_a_mention_is_not_denied(command):
    assert denying_rule(command, ["git push *"]) is None
