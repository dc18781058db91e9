"""A reply is sent back once, for its form or for its quotes, and once for a file that was not opened."""

import pytest

from copair.testing import Reply, Say, Shell
from tests.workflows.review.helpers import retry, statuses
from tests.world import AFTER, BEFORE, finding, review

PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(30))


@pytest.mark.parametrize(
    "claim",
    [
        {"file": "missing.py"},
        {"file": "../outside.py"},
        {"file": "/etc/passwd", "quote": "root"},
        {"file": ".env", "quote": "TOKEN"},
        {"quote": "return None"},
        {"quote": " ) "},
        {"quote": "e"},
        {"quote": "if not values:"},
    ],
)
def test_a_quote_that_is_not_there_is_sent_back_once(world, claim):
    world.write("~/outside.py", AFTER)
    world.write(".env", "TOKEN=1\n")
    world.script(review(finding(**claim)))
    run = world.review()
    assert (run.code, run.result["verdict"], statuses(run)) == (5, "inconclusive", ["unverified"])
    assert len(world.requests) == 2


def test_a_corrected_quote_counts_and_earlier_findings_are_kept(world, agent):
    other = finding(title="Needless copy", severity="low", quote="total = sum(values)")
    world.script(review(other, finding(quote="return total // n")), retry(finding(id="Q1")))
    run = world.review("--by", agent)
    assert (run.code, statuses(run)) == (3, ["verified", "verified"])
    assert "return total // n" in world.requests[1].prompt
    assert (run.result["usage"]["turns"], run.result["usage"]["input_tokens"]) == (2, 2000)
    assert run.result["usage"]["cost_usd"] == {"claude": 0.012, "codex": None}[agent]


def test_a_finding_that_does_not_come_back_stays_unverified(world):
    same_file_and_severity = finding(title="Misleading name", quote="def average(values):", preexisting=True)
    world.script(review(finding(quote="invented()")), review(same_file_and_severity))
    run = world.review()
    titles_and_statuses = [(found["title"], found["status"]) for found in run.result["findings"]]
    assert titles_and_statuses == [("Misleading name", "verified"), ("Division by zero", "unverified")]
    assert run.result["verdict"] == "inconclusive"


def test_a_finding_that_its_reviewer_withdraws_is_shown_and_does_not_block(world, agent):
    withdrawal = {"id": "Q1", "reason": "I misread the file."}
    world.script(review(finding(quote="invented()")), retry(withdrawn=[withdrawal]))
    run = world.review("--by", agent)
    assert "id: Q1" in world.requests[1].prompt
    assert (run.code, statuses(run)) == (0, ["withdrawn"])
    assert "misread" in world.copair("jobs", "show").out


def test_a_reviewer_that_becomes_unable_in_the_retry_gives_no_pass(world):
    withdrawal = {"id": "Q1", "reason": "I cannot open it."}
    world.script(review(finding(quote="invented()")), retry(withdrawn=[withdrawal], unable="no file opens"))
    assert world.review().result["verdict"] == "inconclusive"


def test_prose_twice_is_no_result_and_can_be_resumed(world, agent):
    world.script(Say("Looks good to me!"))
    run = world.review("--by", agent)
    assert (run.code, run.json["state"], run.error["kind"], run.json["result"]) == (1, "failed", "bad_reply", None)
    world.script(review())
    assert world.jobs("resume", run.job).result["verdict"] == "pass"


def test_a_reply_that_does_not_fit_is_sent_back(world, agent):
    world.script(lambda request: review(finding()) if 'name="problem"' in request.prompt else Reply({"verdict": "ok"}))
    assert world.review("--by", agent).code == 3


@pytest.fixture
def long_files(world):
    world.commit({"app.py": BEFORE + PADDING, "notes.md": BEFORE + PADDING, "test_app.py": BEFORE + PADDING})
    world.write("test_app.py", AFTER + PADDING)
    world.write("app.py", AFTER + PADDING)
    world.write("notes.md", AFTER + PADDING)


def test_a_reviewer_is_sent_back_to_a_source_file_that_it_saw_only_in_part(world, long_files, agent):
    world.script(review(), Shell("cat app.py"), review(finding()))
    run = world.review("--by", agent)
    assert run.code == 3
    assert "app.py" in world.requests[1].prompt
    assert "test_app.py" not in world.requests[1].prompt
    assert "notes.md" not in world.requests[1].prompt
    assert run.result["notices"] == []


def test_it_is_sent_back_only_once_and_the_report_says_so(world, long_files):
    world.script(review())
    run = world.review()
    assert (run.code, len(world.requests)) == (0, 2)
    assert "saw only the edits to app.py" in run.result["notices"][0]
    reused = world.review().result
    assert (reused["reused_from"], reused["notices"]) == (run.job, run.result["notices"])


def test_a_reviewer_that_opened_the_file_is_not_sent_back(world, long_files):
    world.script(Shell("sed -n 1,99p app.py"), review())
    assert world.review().code == 0
    assert len(world.requests) == 2
