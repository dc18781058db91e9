"""Words in place of paths get the command that passes them as the focus."""

import shlex
import sys

import pytest

from copair.base.errors import Refused
from copair.cli.review import review
from tests.world import TRICKY

LONG = "is it safe " * 40


def refusal(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["copair", "review", "--dry-run", *arguments])
    with pytest.raises(Refused) as refused:
        review.main(sys.argv[2:], standalone_mode=False)
    return refused.value.message


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("look for migration risk", "--focus 'look for migration risk'"),
        ("'look for migration risk'", "--focus 'look for migration risk'"),
        ("app.py check app.py --lens security --staged", "--lens security --staged --focus 'check app.py' app.py"),
        ("--lens security security", "--lens security --focus security"),
        ("--focus the token refresh", "--focus 'the token refresh'"),
        ("--files app.py find gaps", "--files --focus 'find gaps' app.py"),
        ("--pr=12 find races", "--pr=12 --focus 'find races'"),
        (f"'{LONG}'", f"--focus '{LONG}'"),
    ],
)
def test_the_command_keeps_the_options_and_the_real_paths(repo, monkeypatch, typed, offered):
    assert refusal(monkeypatch, *shlex.split(typed)).endswith(f"\n  copair review --dry-run {offered}")


@pytest.mark.parametrize("typed", ["ap.py", "src/", "lib/ap", "--files gaps"])
def test_a_mistyped_path_is_not_taken_for_words(repo, monkeypatch, typed):
    assert "--focus" not in refusal(monkeypatch, *typed.split())


def test_the_command_runs_in_a_shell_as_it_is_printed(world):
    run = world.copair("review", "it's", TRICKY, "--dry-run")
    assert run.code == 2
    again = world.run("sh", "-c", run.err.partition("run:\n")[2])
    assert f"it's {TRICKY}" in again.out
    assert not world.path("ran").exists()
