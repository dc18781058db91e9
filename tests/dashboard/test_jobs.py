"""What the dashboard says of jobs, without a browser."""

import time

import pytest

from copair.base import records
from copair.dashboard import demo_jobs, jobs
from copair.dashboard.questions import QueryParams
from copair.jobs import inbox
from copair.jobs.control import take_over
from copair.jobs.folder import Gate, WorkSoFar, all_jobs
from copair.workflows.work.model import Result


@pytest.fixture
def project(tmp_path):
    return demo_jobs.create(tmp_path)


@pytest.fixture
def build(project):
    return next(folder for folder in all_jobs(project) if folder.stored().summary == "capped")


def page_of(project, folder):
    return jobs.questions(project)["job"](QueryParams(id=folder.id))


def test_a_reply_that_came_too_late_is_a_notice(project, build):
    inbox.send(build, "Keep the name.")
    assert page_of(project, build)["report"].notices == ['Your reply has not reached the writer: "Keep the name."']


def test_edits_of_an_unfinished_round_are_not_reviewed(project, build):
    assert page_of(project, build)["reviewed"]
    build.update(state="failed", gate=None)
    reviewed = records.read(build.work_file, WorkSoFar)
    records.write(build.work_file, WorkSoFar(base=reviewed.tree, tree=reviewed.base))
    page = page_of(project, build)
    assert page["reviewed"] is False
    assert "unfinished round" in page["report"].notices[0]


def test_a_run_offers_an_answer_only_while_its_build_waits(project):
    run = next(folder for folder in all_jobs(project) if folder.stored().kind == "work")
    report = records.read(run.handoff_file, Result)
    attempt = report.items[0].attempt
    attempt.state, attempt.paused = "blocked", True
    records.write(run.handoff_file, report)
    run.sibling(attempt.job).update(state="waiting", gate=Gate("G", "plan/gate-1", "Build it?"))
    assert page_of(project, run)["report"].tasks[0]["commands"][0] == f"copair approve {attempt.job} --gate G"
    run.sibling(attempt.job).update(state="cancelled", gate=None)
    assert page_of(project, run)["report"].tasks[0]["commands"] == []


def test_a_running_writer_takes_a_reply_and_needs_the_user_only_at_a_usage_limit(project, build):
    def needs_the_user():
        return build.id in [job["id"] for job in jobs.questions(project)["jobs_waiting"](QueryParams())["items"]]

    with take_over(build):
        build.update(state="running", gate=None)
        records.write(build.request_file, {"takes_replies": True})
        assert f'copair reply {build.id} "what to change"' in page_of(project, build)["commands"]
        assert not needs_the_user()
        records.write(build.sleep_file, time.time() + 60)
        assert needs_the_user()
