"""`copair review --post` and `copair jobs post`, with the real gh."""

import shutil
import subprocess
import threading
import time

from tests.github import BOT, Error, rate_limit
from tests.workflows.review.helpers import REJECTED
from tests.workflows.review.pull_request.helpers import OUTSIDE, REMOVED, SCRIPT, push, review_pull
from tests.world import AFTER, BEFORE, COPAIR, eventually, finding, review

POST = ["--post", "--no-run"]


def raising(error):
    def action():
        raise error

    return action


def counts(github):
    return len(github.reviews), len(github.inline), len(github.conversation)


def test_a_pull_request_from_its_first_review_to_its_fix(world, github):
    github.page_size = 1
    github.conversation += [github.comment("rita", "Looks fine.")]
    first = review_pull(world, finding(repro=SCRIPT), REMOVED, OUTSIDE, options=["--post"])
    assert first.code == 3, first.err
    assert counts(github) == (1, 2, 2)
    bug, removed = github.inline
    summary = github.conversation[1]
    assert (bug["path"], bug["side"], bug["line"]) == ("app.py", "RIGHT", 3)
    assert (removed["side"], removed["start_line"], removed["line"]) == ("LEFT", 2, 3)
    assert OUTSIDE["scenario"] in github.reviews[0]["body"]
    assert SCRIPT in bug["body"]
    assert "ZeroDivisionError" not in github.published
    assert "Changes needed" in summary["body"]
    for form in ("github", "sarif"):
        shown = world.copair("jobs", "show", first.job, "--format", form).out
        assert SCRIPT in shown
        assert "ZeroDivisionError" not in shown

    github.requests.clear()
    assert world.jobs("post", first.job).json["already_there"] == 3
    assert github.writes == []
    world.jobs("post", first.job, "--post-proofs")
    assert "ZeroDivisionError" in bug["body"]

    push(github, {"app.py": f"# Moved down.\n{AFTER}"})
    assert "has moved" in world.jobs("post", first.job).error["message"]
    review_pull(world, finding(title="An empty list divides by zero"), options=POST)
    assert counts(github) == (1, 2, 2)
    assert removed["resolved_by"] is None
    assert "not shown to be fixed" in summary["body"]

    push(github, {"app.py": f"{BEFORE}# Fixed.\n"})
    github.may_resolve = False
    fixed = review_pull(world, options=POST)
    assert fixed.code == 0
    assert "could not be resolved" in fixed.err
    github.may_resolve = True
    assert world.jobs("post", fixed.job).json["resolved"] == 1
    assert bug["resolved_by"] == BOT
    assert counts(github) == (1, 2, 2)
    assert "copair: Pass" in summary["body"]


def test_only_a_maintainer_dismisses_and_only_in_copairs_own_thread(world, github):
    job = review_pull(world, finding(), options=POST).job
    (thread,) = github.inline
    for login in (BOT, "github-actions", "author", "rita"):
        thread["resolved_by"] = login
        assert world.jobs("post", job).json["verdict"] == "changes_needed"
    thread |= {"resolved_by": "walter", "editor": "author"}
    assert world.jobs("post", job).json["verdict"] == "changes_needed"
    thread["editor"] = None
    assert world.jobs("post", job).json["verdict"] == "pass"
    later = review_pull(world, finding(), options=POST)
    assert later.code == 0
    assert later.result["findings"][0]["dismissal"]["by"] == "walter"
    assert counts(github) == (1, 1, 1)

    thread["user"] = github.conversation[0]["user"] = {"login": "author"}
    forged = world.jobs("post", later.job).json
    assert forged["verdict"] == "changes_needed"
    assert counts(github) == (2, 2, 2)


def test_a_second_review_here_resolves_the_fix_and_honours_a_dismissal(world, github):
    world.script(review(finding(repro=SCRIPT), REMOVED))
    first = world.review("--pr", "7", "--post")
    bug, removed = github.inline
    world.copair("dismiss", first.job, "F2", "--reason", "It was meant to go.")
    world.jobs("post", first.job)
    assert "It was meant to go." in github.conversation[0]["body"]
    push(github, {"app.py": BEFORE.replace("not values", "len(values) == 0")})
    world.script(review())
    assert world.review("--pr", "7", "--post").code == 0
    assert bug["resolved_by"] == BOT
    assert removed["resolved_by"] is None


def test_a_machine_with_no_memory_accounts_for_what_is_open_on_the_pull_request(world, github):
    def run_in_ci(reply):
        push(github, {"notes.txt": github.head})
        shutil.rmtree(world.path("~/state"), ignore_errors=True)
        world.script(reply)
        return world.review("--pr", "7", *POST)

    run_in_ci(review(finding(severity="low"), OUTSIDE))
    (thread,) = github.inline
    run_in_ci(review(finding(), fixed=[], withdrawn=[{"id": "F2", "reason": "Nobody runs it."}]))
    thread["resolved_by"] = "author"
    silent = run_in_ci(review())
    assert silent.code == 3
    assert [(found["severity"], found["progress"]) for found in silent.result["findings"]] == [("high", "still_open")]
    assert OUTSIDE["title"] not in github.conversation[0]["body"]

    thread["resolved_by"] = None
    assert run_in_ci(review(fixed=[{"id": "F1", "reason": "Callers check."}], withdrawn=[])).code == 0
    assert thread["resolved_by"] == BOT
    assert run_in_ci(review()).result["findings"] == []
    assert counts(github) == (1, 1, 1)


def test_githubs_errors_lose_nothing_and_repeat_nothing(world, github):
    denied = review_pull(world, finding(), options=POST, GH_TOKEN="dummy-read-only")
    assert denied.code == 1
    assert denied.result["verdict"] == "changes_needed"
    assert "pull-requests: write" in denied.err
    job = denied.job

    github.before["POST reviews"] = raising(rate_limit(3600))
    assert world.jobs("post", job).code == 4
    github.before["POST reviews"] = raising(Error(422, "Unprocessable", "User can only have one pending review"))
    assert "one pending review" in world.jobs("post", job).error["message"]
    github.base_branch = "release"
    assert "another base branch" in world.jobs("post", job).error["message"]
    github.base_branch = "main"
    assert counts(github) == (0, 0, 0)

    github.before["POST reviews"] = raising(rate_limit(1))
    github.hidden_from_diff = ["app.py"]
    assert "Waiting 1 s" in world.jobs("post", job).err
    assert counts(github) == (1, 0, 1)
    assert "Division by zero" in github.reviews[0]["body"]

    github.reviews.clear()
    github.hidden_from_diff = []
    github.after["POST reviews"] = raising(Error(502, "Server Error"))
    assert world.jobs("post", job).json["added"] == 1
    assert counts(github) == (1, 1, 1)

    github.requests.clear()
    world.script(REJECTED)
    failed = world.review("--pr", "7", "--fresh", "--post")
    assert "Nothing was posted" in failed.err
    assert "has not finished" in world.jobs("post", failed.job).error["message"]
    assert github.writes == []


def test_a_kill_in_mid_post_leaves_no_duplicates(world, github):
    job = review_pull(world, finding(), OUTSIDE, options=["--no-run"]).job
    killed = threading.Event()

    def kill_and_answer_late():
        process.kill()
        killed.set()
        time.sleep(2)  # the next post starts while this request is still under way

    github.before["POST reviews"] = kill_and_answer_late
    process = subprocess.Popen([COPAIR, "jobs", "post", job], cwd=world.repo, env=world.env)
    eventually(killed.is_set)
    process.wait()
    assert world.jobs("post", job).json["already_there"] == 2
    assert counts(github) == (1, 1, 1)


def test_two_machines_that_post_at_once_leave_each_finding_once(world, github):
    job = review_pull(world, finding(), OUTSIDE, options=["--no-run"]).job
    elsewhere = shutil.copytree(world.path("~/state"), world.path("~/other state"))
    github.before["POST reviews"] = lambda: world.jobs("post", job, COPAIR_STATE_DIR=str(elsewhere))
    assert world.jobs("post", job).code == 0
    assert counts(github) == (2, 1, 1)
    assert github.published.count(OUTSIDE["scenario"]) == 1

    github.conversation.clear()
    github.before["POST comments"] = lambda: world.jobs("post", job, COPAIR_STATE_DIR=str(elsewhere))
    assert world.jobs("post", job).code == 0
    assert counts(github) == (2, 1, 1)


def test_many_long_findings_fit_githubs_limits_under_a_persons_account(world, github):
    world.env["GH_TOKEN"] = "dummy-maria"
    push(github, {"many.py": "".join(f"value_{number} = {number}\n" for number in range(1, 51))})
    findings = [
        finding(file="many.py", title=f"Fault {number}", quote=f"value_{number} = {number}", scenario="<é> " * 1000)
        for number in range(1, 51)
    ]
    run = review_pull(world, *findings, options=POST)
    assert len(github.inline) == 30
    assert "did not fit in one review" in run.err
    receipt = world.jobs("post", run.job).json
    assert receipt["added"] + receipt["already_there"] == 50
