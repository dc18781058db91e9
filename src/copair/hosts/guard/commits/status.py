"""Where the review of each branch stands, for `copair guard status`."""

from typing import Literal

from msgspec import Struct

from copair.base.project import Project
from copair.git.store import Store
from copair.hosts.guard.commits import queue, reviews
from copair.hosts.guard.commits.reviews import BranchReview
from copair.workflows.review.findings import Finding
from copair.workflows.review.verdict import Verdict


class BranchStatus(Struct, frozen=True):
    branch: str
    commit: str
    state: Literal["queued", "running", "failed"] | Verdict
    job: str | None = None
    error: str | None = None
    findings: list[Finding] = []
    """Those that are open."""
    blocking: list[str] = []
    """The ids of those that block."""


def of_branches(project: Project) -> list[BranchStatus]:
    """Return the last review of each branch, but for deleted ones that passed, and then the queued commits."""
    queued = [BranchStatus(batch.name, batch.newest.id, "queued") for batch in queue.batches(project)]
    assert project.common_dir
    refs = Store(project, project.common_dir).line("for-each-ref", "--format=%(refname)", "refs/heads").splitlines()
    current = [
        review
        for review in reviews.load_all(project)
        if not review.branch or f"refs/heads/{review.branch}" in refs or not review.is_settled(project)
    ]
    return [*filter(None, (_status(project, review) for review in current)), *queued]


def _status(project: Project, review: BranchReview) -> BranchStatus | None:
    if review.is_running(project):
        return BranchStatus(review.name, review.commit, "running", job=review.job)
    result, failure = review.result(project), review.failure(project)
    if result:
        findings = [finding for finding in result.findings if finding.is_open]
        blocking = [finding.id for finding in findings if finding.blocks(result.fail_on)]
        return BranchStatus(
            review.name,
            review.commit,
            result.verdict,
            job=review.job,
            error=failure,
            findings=findings,
            blocking=blocking,
        )
    if failure:
        return BranchStatus(review.name, review.commit, "failed", job=review.job, error=failure)
    return None  # its job was pruned
