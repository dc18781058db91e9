"""A second review of a branch: what it sends, and what becomes of the findings of the first."""

import json
import shutil
import threading

import pytest

from copair.testing import Reply
from tests.world import AFTER, BEFORE, eventually, finding, review

EMPTY_LIST = "python3 -c 'import app; assert app.average([]) == 0'"
LEAK = finding(
    title="The file is left open", file="io.py", line_start=1, line_end=1, quote="open('x')", scenario="Leak."
)


@pytest.fixture
def branch(world):
    world.git("checkout", "-qb", "feature")
    world.commit({"big.py": "UNCHANGED_SINCE = 1\n"}, "FIRST_MESSAGE")
    return world


def reviewed(world, reply, *args):
    world.script(reply)
    return world.review(*args)


def progress(run):
    return {found["title"]: found["progress"] for found in (*run.result["findings"], *run.result["fixed"])}


def fixed(*ids):
    return [{"id": name, "reason": "It is gone."} for name in ids]


def test_it_sends_what_changed_and_accounts_for_every_finding(branch):
    first = reviewed(branch, review(finding()))
    branch.commit({"io.py": "open('x')\n"}, "SECOND_MESSAGE")
    second = reviewed(branch, review(LEAK))
    assert progress(second) == {"Division by zero": "still_open", LEAK["title"]: "new"}
    assert (second.code, second.result["follows"]) == (3, first.job)
    assert second.result["coverage"]["reviewed"] == ["app.py", "big.py", "io.py"]
    for sent in ("open('x')", "SECOND_MESSAGE", "Division by zero"):
        assert sent in branch.sent
    for left_out in ("UNCHANGED_SINCE", "FIRST_MESSAGE"):
        assert left_out not in branch.sent

    assert reviewed(branch, review()).result["reused_from"] == second.job
    assert not branch.requests

    branch.write("app.py", AFTER.replace("len(values)", "(len(values) or 1)"))
    assert progress(reviewed(branch, review()))["Division by zero"] == "still_open"
    assert "-3|     return total / len(values)" in branch.sent

    branch.path("io.py").unlink()
    branch.script(review(fixed=fixed("F1")))
    last = branch.copair("review")
    assert last.code == 0, last.out
    for words in ("2 earlier findings fixed", "the change no longer has that code", "It is gone", "Follow-up"):
        assert words in last.out
    assert "io.py (deleted) since the last review" in branch.sent

    branch.write("app.py", AFTER)
    assert progress(reviewed(branch, review())) == {"Division by zero": "still_open"}


def test_a_script_decides_and_fresh_starts_over(branch):
    reviewed(branch, review(finding(repro=EMPTY_LIST)))
    branch.write("app.py", f"{AFTER}# Soon.\n")
    assert reviewed(branch, review(fixed=fixed("F1"))).code == 3
    guarded = AFTER.replace("    total =", "    if not values:\n        return 0\n    total =")
    steps = {guarded: ["fixed"], f"{guarded}# Still.\n": [], f"{AFTER}# Undone.\n": ["still_open"]}
    for text, expected in steps.items():
        branch.write("app.py", text)
        assert list(progress(reviewed(branch, review())).values()) == expected
    branch.write("app.py", f"{BEFORE}# Done.\n")
    assert progress(reviewed(branch, review())) == {"Division by zero": "fixed"}

    branch.write("io.py", "open('x')\n")
    assert reviewed(branch, review(LEAK)).code == 3
    assert reviewed(branch, review(), "--fresh").code == 0
    assert "UNCHANGED_SINCE" in branch.sent
    branch.write("more.py", "MORE\n")
    assert progress(reviewed(branch, review())) == {}


def test_everything_is_read_again_unless_the_last_review_is_comparable(branch):
    def is_sent_whole(*args, reply=None):
        branch.commit({"count.py": branch.git("rev-parse", "HEAD")})
        run = reviewed(branch, reply or review(), *args)
        assert progress(run) == {"Division by zero": "still_open"}
        assert run.code == 3
        return "UNCHANGED_SINCE" in branch.sent, run

    reviewed(branch, review(finding(), unable="I ran out of room."))
    assert is_sent_whole()[0]
    assert is_sent_whole("--lens", "adversarial")[0]
    whole, run = is_sent_whole()
    assert not whole

    shutil.rmtree(branch.job_folder(run.job) / "git/objects")
    assert is_sent_whole()[0]
    branch.jobs("prune", "--all")
    assert is_sent_whole()[0]

    branch.git("checkout", "-q", "main")
    branch.commit({"upstream.py": "1\n"})
    branch.git("rebase", "-q", "main", "feature")
    assert is_sent_whole()[0]


def test_a_finding_goes_from_staged_files_to_the_branch_and_blocks_only_the_change_that_has_it(world):
    world.git("checkout", "-qb", "feature")
    world.git("add", "app.py")
    assert reviewed(world, review(finding()), "--staged").code == 3
    world.commit()
    world.write("app.py", f"{AFTER}limit = 1\n")
    world.git("add", "app.py")
    staged = reviewed(world, review(), "--staged")
    assert (staged.code, staged.result["findings"][0]["preexisting"]) == (0, True)
    world.git("mv", "app.py", "mean.py")
    run = reviewed(world, review())
    assert (run.code, run.result["findings"][0]["file"]) == (3, "mean.py")


def test_no_finding_is_lost_by_a_rename_a_confined_fresh_start_or_a_fix_that_changed_nothing(branch):
    branch.commit({"io.py": "open('x')\n"})
    reviewed(branch, review(LEAK), "--by", "codex")
    assert reviewed(branch, review(fixed=fixed("F1")), "--by", "claude").code == 3
    branch.git("mv", "io.py", "files.py")
    branch.git("branch", "-m", "renamed")
    branch.script(review())
    run = branch.copair("--confined", "review", "--fresh", "--by", "codex", "--lens", "adversarial", "--json")
    assert (run.code, run.result["findings"][0]["file"]) == (3, "files.py")
    assert "drops no open finding" in " ".join(run.result["notices"])


def test_an_older_and_milder_review_does_not_close_a_finding_that_has_grown(world):
    first = reviewed(world, review(finding(severity="low"))).job
    world.write("more.py", "MORE\n")
    assert reviewed(world, review(finding())).code == 3
    world.script(Reply({"answer": "It hardly matters.", "withdrawn": fixed("F1")}))
    assert world.copair("reply", first, "Is F1 worth it?").code == 0
    world.path("more.py").unlink()
    assert reviewed(world, review()).code == 3


def test_a_name_that_is_used_again_for_other_work_starts_with_nothing(branch):
    reviewed(branch, review(finding()))
    branch.git("checkout", "-q", "main")
    branch.git("branch", "-qD", "feature")
    branch.git("checkout", "-qb", "feature")
    branch.commit({"app.py": f"{BEFORE}limit = 1\n"})
    run = reviewed(branch, review())
    assert (run.code, run.result["follows"]) == (0, None)


def test_two_reviews_at_once_both_add_their_findings(branch):
    both_have_started = threading.Barrier(2, timeout=60)

    def script(request):
        both_have_started.wait()
        return review(LEAK) if "open('x')" in request.prompt else review(finding())

    branch.script(script)
    first = branch.review("--background").job
    eventually(lambda: branch.requests)
    branch.write("io.py", "open('x')\n")
    branch.review()
    branch.jobs("wait", first)
    branch.write("more.py", "MORE\n")
    assert progress(reviewed(branch, review())) == {"Division by zero": "still_open", LEAK["title"]: "still_open"}


def test_a_damaged_memory_is_named_and_replaced(world):
    reviewed(world, review())
    (file,) = world.path("~/state").glob("projects/*/branches/*.json")
    file.write_text("{")
    world.write("more.py", "MORE\n")
    run = reviewed(world, review())
    assert "were not carried over" in " ".join(run.result["notices"])
    assert json.loads(file.read_text())["last_job"] == run.job


def test_a_new_commit_message_alone_is_sent_and_packed_objects_can_be_followed(branch):
    for number in range(510):
        branch.write(f"many/m{number}.py", f"value = {number}\n")
    branch.commit()
    branch.git("gc", "-q")
    reviewed(branch, review())
    branch.git("commit", "-q", "--allow-empty", "-m", "ONLY_FASTER")
    reviewed(branch, review())
    assert "ONLY_FASTER" in branch.sent
    assert "UNCHANGED_SINCE" not in branch.sent
    branch.write("many/m7.py", "value = None\n")
    assert reviewed(branch, review()).result["only_changes"]
    assert "-1| value = 7" in branch.sent


def test_a_dismissed_finding_needs_no_ruling_and_is_open_again_once_that_is_undone(branch):
    first = reviewed(branch, review(finding())).job
    branch.copair("dismiss", first, "F1", "--reason", "Never empty.")
    branch.write("more.py", "MORE\n")
    assert reviewed(branch, review()).code == 0
    assert 'name="earlier"' not in branch.sent
    branch.copair("dismiss", "--undo", first, "F1")
    assert reviewed(branch, review()).code == 3
    branch.write("more.py", "STILL_MORE\n")
    assert [found["progress"] for found in reviewed(branch, review()).result["findings"]] == ["still_open"]
