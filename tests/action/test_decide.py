"""When the action reviews, skips or fails."""

import re

import pytest

from tests.action.helpers import ROOT, run_step

INPUTS = {
    "HAS_CLAUDE_KEY": "false",
    "HAS_CODEX_KEY": "false",
    "PULL_REQUEST": "7",
    "POST": "true",
    "HEAD_REPOSITORY": "acme/shop",
    "AUTHOR": "ann",
}


def test_no_input_is_pasted_into_a_script():
    commands = re.findall(r"(?m)^ +run: (.*)", (ROOT / "action.yml").read_text())
    assert commands == [f'bash "$GITHUB_ACTION_PATH/action/{name}.sh"' for name in ("decide", "install", "review")]


def test_with_a_key_even_dependabot_is_reviewed_and_a_checkout_is_made_only_once(empty_world):
    inputs = INPUTS | {"HAS_CLAUDE_KEY": "true", "GITHUB_ACTOR": "dependabot[bot]"}
    assert run_step(empty_world, "decide", **inputs)[1] == {"agents": "claude", "checkout": "true"}
    empty_world.commit({"app.py": ""})
    assert run_step(empty_world, "decide", **inputs | {"HAS_CODEX_KEY": "true"})[1] == {"agents": "claude codex"}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"GITHUB_ACTOR": "dependabot[bot]"}, "Dependabot secrets"), ({"HEAD_REPOSITORY": "bob/shop"}, "A fork")],
)
def test_a_key_that_github_withholds_is_a_reason_to_skip(empty_world, changes, reason):
    run, outputs = run_step(empty_world, "decide", **INPUTS | changes)
    assert run.code == 0
    assert list(outputs) == ["skipped"]
    assert reason in outputs["skipped"]
    assert reason in empty_world.path("~/summary").read_text()


@pytest.mark.parametrize(
    ("changes", "error"), [({}, "no key"), ({"PULL_REQUEST": "7; true"}, "its number"), ({"POST": "yes"}, "true or")]
)
def test_a_mistake_fails_the_job(empty_world, changes, error):
    run, outputs = run_step(empty_world, "decide", **INPUTS | changes)
    assert (run.code, outputs) == (1, {})
    assert error in run.out
