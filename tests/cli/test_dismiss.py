import pytest

from copair.testing import Reply
from tests.world import AFTER, finding, review

REASON = "Callers never pass an empty list."
REWORDED = finding(title="Crash when nothing is passed", scenario="It raises, for an average of none.", line_start=5)
ANOTHER_FAULT = finding(title="Cents are lost", scenario="The average of Decimal prices comes back rounded.")


@pytest.fixture
def blocked(world):
    world.script(review(finding()))
    run = world.review()
    assert run.code == 3
    return run.job


def dismiss(world, *args):
    run = world.copair("dismiss", *args, "--json")
    assert run.code == 0, run.err
    return run.json


def dismissed(run):
    return {found["title"]: bool(found["dismissal"]) for found in run.result["findings"]}


def test_a_reused_result_honours_a_dismissal_until_it_is_undone(world, blocked):
    entry = dismiss(world, blocked, "f1", "--reason", REASON)
    again = world.copair("review")
    assert (again.code, len(world.requests)) == (0, 1)
    assert REASON in again.out
    assert world.copair("jobs", "show", blocked).out.startswith("PASS")
    assert [row["id"] for row in dismiss(world, "--list")] == [entry["id"]]
    dismiss(world, "--undo", entry["id"])
    assert (world.review().code, len(world.requests)) == (3, 1)
    assert dismiss(world, "--list") == []


def test_it_outlasts_moved_lines_and_new_words_and_covers_no_other_fault(world, blocked):
    dismiss(world, blocked, "F1", "--reason", REASON)
    world.write("app.py", f"import math\n\n{AFTER}")
    world.script(review(REWORDED, ANOTHER_FAULT))
    run = world.review("--fresh")
    assert dismissed(run) == {REWORDED["title"]: True, ANOTHER_FAULT["title"]: False}
    assert run.code == 3
    assert REASON in world.requests[0].prompt


def test_it_is_shown_when_nobody_reports_it_and_lapses_with_its_code(world, blocked):
    dismiss(world, blocked, "F1", "--reason", REASON)
    world.script(review())
    assert dismissed(world.review("--fresh")) == {"Division by zero": True}
    world.write("app.py", AFTER.replace("total / len", "total // len"))
    world.script(review(finding(quote="return total // len(values)")))
    assert world.review("--fresh").code == 3
    assert REASON not in world.sent


def test_it_stays_with_its_own_copy_of_a_line_that_the_file_has_twice(world, blocked):
    dismiss(world, blocked, "F1", "--reason", REASON)
    copy = "def mean(values):\n    total = math.fsum(values)\n    return total / len(values)\n"
    world.write("app.py", f"{copy}\n\n{AFTER}")
    world.script(review(finding(), finding(line_start=8, line_end=8)))
    run = world.review()
    assert {found["line_start"]: bool(found["dismissal"]) for found in run.result["findings"]} == {3: False, 8: True}
    dismiss(world, run.job, "F1", "--reason", REASON)
    assert world.review().code == 0


def test_a_finding_that_has_outlived_its_quote_can_be_dismissed_anew(world, blocked):
    dismiss(world, blocked, "F1", "--reason", REASON)
    world.write("app.py", AFTER.replace("total / len", "total // len"))
    world.script(review())
    run = world.review()
    assert run.code == 3
    dismiss(world, run.job, "F1", "--reason", REASON)
    assert world.review().code == 0
    world.write("more.py", "MORE\n")
    assert world.review().code == 0


def test_a_shared_dismissal_counts_only_from_the_base(world, blocked):
    dismiss(world, blocked, "F1", "--reason", REASON, "--share")
    colleague = {"COPAIR_STATE_DIR": str(world.home / "other state")}
    assert world.review(**colleague).code == 3
    world.git("add", ".copair-dismissed.json")
    world.git("commit", "-qm", "Dismiss")
    run = world.review(**colleague)
    assert run.code == 0
    assert run.result["findings"][0]["dismissal"]["by"] == "Test"


def test_a_damaged_shared_file_dismisses_nothing_and_is_not_overwritten(world, blocked):
    world.write(".copair-dismissed.json", "<<<<<<< HEAD\n")
    world.git("add", ".copair-dismissed.json")
    world.git("commit", "-qm", "Conflict")
    assert world.copair("dismiss", blocked, "F1", "--reason", REASON, "--share").code == 2
    assert world.path(".copair-dismissed.json").read_text() == "<<<<<<< HEAD\n"
    run = world.review()
    assert run.code == 3
    assert "No shared dismissal was honoured" in " ".join(run.result["notices"])


def test_the_witness_is_asked_once_the_finding_that_blocked_is_dismissed(world):
    medium = finding(severity="medium", title="Sums twice", line_start=2, line_end=2, quote="total = sum(values)")
    world.script(review(finding(), medium))
    dismiss(world, world.review().job, "F1", "--reason", REASON)
    world.script(Reply({"rulings": [{"finding": "F2", "ruling": "fix_first", "reason": "Tried."}]}))
    assert [world.review().code, world.review().code] == [3, 3]
    assert len(world.requests) == 1


def test_only_a_person_can_dismiss(world, blocked):
    command = ("dismiss", blocked, "F1", "--reason", REASON)
    assert world.copair("--confined", *command).code == 2
    assert world.copair(*command, COPAIR_JOB=blocked).code == 2
    assert world.copair("dismiss", blocked, "F1").code == 2
    assert world.copair("dismiss", blocked, "F9", "--reason", REASON).code == 2
    assert dismiss(world, "--list") == []
