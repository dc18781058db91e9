import pytest

from copair.jobs.folder import Gate, Shortfall
from copair.workflows.reports.gates import commands_for

APPROVE = "copair approve JOB --gate G"
REPLY = 'copair reply JOB --gate G "what to change"'
HAND_BACK = "copair reply JOB --gate G"
MORE_ROUNDS = "copair jobs resume JOB --rounds 2"
CANCEL = "copair jobs cancel JOB"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [APPROVE, REPLY, CANCEL]),
        ({"takes_reply": False}, [APPROVE, CANCEL]),
        ({"shortfall": Shortfall("unavailable", "Down.")}, ["copair jobs resume JOB", APPROVE, REPLY, CANCEL]),
        ({"takes_rounds": True}, [APPROVE, REPLY, CANCEL]),
        ({"takes_tolerate": True}, [APPROVE, f"{APPROVE} --tolerate", REPLY, CANCEL]),
        ({"objection": "No."}, [f"{APPROVE} --as-is", REPLY, CANCEL]),
        ({"objection": "No.", "takes_rounds": True}, [f"{APPROVE} --as-is", REPLY, MORE_ROUNDS, CANCEL]),
        ({"takes_edits": True}, [APPROVE, HAND_BACK, CANCEL]),
        ({"takes_edits": True, "takes_approval": False}, [HAND_BACK, CANCEL]),
    ],
)
def test_a_gate_lists_the_commands_that_can_answer_it(fields, expected):
    assert commands_for("JOB", Gate("G", "end-1/gate", "Apply?", **fields)) == expected
