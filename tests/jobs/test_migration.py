"""A job of format 1 gains the fields that it lacks."""

import pytest

from copair.base import records
from copair.jobs import migration
from copair.jobs.folder import Gate
from copair.workflows.work.attempts import attempts_of
from copair.workflows.work.model import Attempt
from tests.jobs.helpers import new_folder


@pytest.mark.parametrize(
    ("kind", "step", "is_last", "takes_message"),
    [
        ("build", "end-1/gate", True, True),
        ("build", "before/gate", False, False),
        ("work", "end-2/gate", True, False),
        ("ask", "round-1/gate", True, False),
        ("ask", "round-1/setup-gate", False, False),
    ],
)
def test_an_old_gate_is_told_by_its_step(tmp_path, kind, step, is_last, takes_message):
    record = new_folder(tmp_path, kind=kind, format=1, gate=Gate("g", step, "?")).stored()
    assert migration.gate_of(record) == Gate("g", step, "?", is_last=is_last, takes_message=takes_message)


def test_an_old_gate_stays_printed_after_the_upgrade(tmp_path):
    gate = Gate("g", "end-1/gate", "?")
    folder = new_folder(tmp_path, format=1, gate=gate)
    (folder.steps / gate.step).mkdir(parents=True)
    migration.upgrade(folder)
    assert folder.was_printed(gate)


def test_an_old_crash_still_counts(tmp_path):
    folder = new_folder(tmp_path, kind="work", format=1)
    reasons = ("Its worker died.", "Somebody else took it.")
    records.write(folder.attempts_file, [Attempt("A", "", "job", 1, "lost", reason) for reason in reasons])
    migration.upgrade(folder)
    assert [attempt.crashed for attempt in attempts_of(folder)] == [True, False]
