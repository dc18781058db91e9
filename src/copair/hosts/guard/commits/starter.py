"""Starts a review for each branch that has queued commits, as soon as the branch is ready for one."""

import time
from contextlib import chdir

from msgspec.structs import replace

from copair.base.crashes import as_failure
from copair.base.homes import private_folder
from copair.base.process.locks import wait_for_lock
from copair.base.project import Project
from copair.config.model import AgentName
from copair.hosts.confined import confine
from copair.hosts.guard import sessions
from copair.hosts.guard.commits import queue, reviews, span
from copair.hosts.guard.commits.queue import Batch
from copair.hosts.guard.commits.reviews import BranchReview
from copair.jobs.folder import Limits
from copair.workflows.job_setup import CommonOptions, new_job
from copair.workflows.review.job_request import ReviewerOptions, request_for
from copair.workflows.review.prepare import Options

POLL_SECONDS = 0.5
# A rebase can be left for days. Its next commit, or a session's stop, starts this process again.
MAX_SECONDS_FOR_A_SEQUENCE = 600


def work_through_queue(project: Project) -> None:
    """Return once no batch is worth waiting for. Several processes may do this at once."""
    while queue.batches(project):
        with wait_for_lock(private_folder(reviews.folder(project)) / "lock", lambda: None):
            waiting = [batch for batch in queue.batches(project) if not _start_if_ready(project, batch)]
        if all(batch.age > MAX_SECONDS_FOR_A_SEQUENCE and batch.is_mid_sequence(project) for batch in waiting):
            return
        time.sleep(POLL_SECONDS)


def _start_if_ready(project: Project, batch: Batch) -> bool:
    last = reviews.load(project, batch.name)
    if batch.age < queue.QUIET_SECONDS or (last and last.is_running(project)) or batch.is_mid_sequence(project):
        return False
    review = _start(batch.checkout(project), batch, last)
    if review:
        reviews.save(project, review)
        for session in batch.sessions:
            reviews.mark_unheard(project, session, batch.name)
    batch.remove()  # last, so that a kill loses no commit
    return True


def _start(checkout: Project, batch: Batch, last: BranchReview | None) -> BranchReview | None:
    """Start a review, or record why it cannot start. Return None if the commits were undone, as by an abort."""
    review = BranchReview(batch.name, commit=batch.newest.id, base=batch.newest.id, branch=batch.newest.branch)
    try:
        with chdir(checkout.root):
            confine()  # a model may have made the commit, and this runs outside its sandbox
            store = sessions.store_of(checkout)
            tip = span.tip_of(store, batch)
            if last and last.commit == tip and all(commit.id != tip for commit in batch.commits):
                return None
            if last and last.is_settled(checkout):
                last = None
            review = replace(review, commit=tip, base=span.base_of(store, batch, tip, unsettled=last))
            if review.base == tip:
                return None
            return replace(review, job=_start_job(checkout, batch, review))
    except Exception as error:
        failure = as_failure(error)
        if failure.kind == "refused":  # a change that is too large would be refused ever after
            review = replace(review, base=review.commit)
        return replace(review, error=failure.message)


def _start_job(checkout: Project, batch: Batch, review: BranchReview) -> str:
    with new_job(checkout, "review", CommonOptions(host=_host(batch))) as (setup, new_worker):
        change = span.scope_of(setup.store, batch, base=review.base, tip=review.commit)
        request = request_for(setup, setup.store, change, options=Options(), reviewer_options=ReviewerOptions())
        new_worker.start(request.scope, request, Limits())
    return setup.folder.id


def _host(batch: Batch) -> AgentName | None:
    """Return the agent that made the commits, so that the other one reviews them."""
    hosts = {host for commit in batch.commits for host in commit.sessions}
    if len(hosts) == 1:
        return hosts.pop()
    return None
