"""Tracked source with a secret's name is read and edited, and its literal values stay with the user."""

import json

import pytest

from copair.testing import Call, Say, Shell
from tests.pair import approve, build, delegate, pair, work
from tests.world import finding, review

NAME = "chart/templates/secrets.yaml"
SOURCE = "apiVersion: v1\nkind: Secret\nstringData:\n  wifi: swordfish\n  password: {{ .Values.before }}\n"
EDITED = SOURCE.replace("before", "after")
EDIT = f"cat {NAME}; sed s/before/after/ {NAME} > edited; mv edited {NAME}"


@pytest.fixture(autouse=True)
def with_a_chart(world):
    world.commit({NAME: SOURCE, ".env": "A=tracked canary\n"})
    world.write("secrets.yaml", "untracked: canary\n")


def test_a_reviewer_reads_it_masked_and_can_quote_it(world):
    world.write(NAME, EDITED)
    world.write(".env", "A=edited canary\n")
    claim = finding(file=NAME, quote="password: {{ .Values.after }}", line_start=5, line_end=5)
    world.script(Shell(f"cat {NAME} .env secrets.yaml | tr a-z A-Z"), review(claim))
    result = world.review("--by", "codex").result
    assert ".VALUES.AFTER" in world.sent
    assert result["findings"][0]["status"] == "verified"
    assert "swordfish" not in (world.sent + json.dumps(result)).lower()
    assert "canary" not in world.sent.lower()


def test_an_edit_to_it_lands_and_an_edit_to_a_withheld_file_is_named(world):
    world.script(pair([work(f"{EDIT}; cat secrets.yaml; echo A=1 > .env; echo a: 1 > secrets.yaml")]))
    run = build(world, "--scope", NAME)
    assert "swordfish" not in world.sent + run.out
    assert "canary" not in world.sent
    assert ".env, secrets.yaml" in " ".join(run.result["notices"])
    approve(world, run.job)
    assert world.path(NAME).read_text() == EDITED
    assert world.path("secrets.yaml").read_text() == "untracked: canary\n"


@pytest.mark.parametrize("place", [[], ["--worktree"]])
def test_a_writers_own_tools_do_not_get_past_the_mask(world, place):
    world.script(Call("Read", {"file_path": NAME}), Shell(EDIT), Say("Done."))
    run = delegate(world, "--agent", "claude", *place)
    if place:
        approve(world, run.job)
    assert "swordfish" not in world.sent + run.out
    assert world.path(NAME).read_text() == EDITED
