"""The guard in process, with a reviewer that passes whatever it is shown."""

from types import SimpleNamespace

from copair.hosts.guard import decisions, review
from copair.jobs.folder import JobFolder
from copair.workflows.job_setup import CommonOptions, JobSetup
from tests.git.helpers import request_for

EVENT = SimpleNamespace(session_id="session")


def start(repo):
    decisions.at_session_start(repo.project, EVENT)


def stop(repo):
    """Return the request of the review that a stop leads to, if any, and what the user is told."""
    project, requests = repo.project, [None]

    def run_review(change):
        setup = JobSetup(project, JobFolder.create(project), CommonOptions())
        request = request_for(*review.select(setup, change))
        requests.append(request)
        verdict = "pass" if request.assignments else "nothing_to_review"
        return "JOB", SimpleNamespace(verdict=verdict, coverage=request.coverage, findings=[], fixed=[])

    answer = decisions.at_stop(project, EVENT, run_review)
    return SimpleNamespace(request=requests[-1], notice=answer.notice)
