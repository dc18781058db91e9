"""Marking tasks as tested."""

import pytest

from tests.board.helpers import added


@pytest.mark.parametrize(
    "command",
    [["move", "MY-001", "backlog"], ["edit", "MY-001", "--exit", "other"], ["add", "found", "--parent-task", "MY-001"]],
)
def test_tests_need_evidence_and_are_cleared_with_a_note(todo, command):
    task = added(todo, "a", "--area", "api")
    passes = [todo("tests").json[0]["pass"]]
    assert todo("move", task, "done").json["tested"] is False
    assert todo("tested", task).code == 2
    assert todo("e2e", task, "--evidence", "walked").code == 2
    for step in (
        ["edit", task, "--points", "2"],
        ["tested", task, "--evidence", "ran"],
        ["e2e", task, "--evidence", "walked"],
    ):
        todo(*step)
        passes.append(todo("tests").json[0]["pass"])
    assert passes == ["build", "test", "e2e", "done"]
    todo(*command)
    after = todo("show", task).json
    assert (after["tested"], after["e2e_tested"], len(after["notes"])) == (False, False, 1)
