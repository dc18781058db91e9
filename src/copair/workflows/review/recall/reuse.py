"""Reuses a complete result for a later request for the very same review."""

from contextlib import suppress
from pathlib import Path

import msgspec

from copair import __version__
from copair.base import records
from copair.base.errors import Failure
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.jobs.job import Job
from copair.workflows.review.findings import Finding
from copair.workflows.review.matching import best_match
from copair.workflows.review.model import Request, Result
from copair.workflows.review.recall import memory


def remember(job: Job, request: Request) -> None:
    """Record that this job has the result of this request."""
    if request.assignments:
        records.write(_pointer(job, request), job.id, durable=False)


def earlier_results(job: Job, request: Request) -> list[Result]:
    """Return the result of an earlier job for the same request, as a list of one or none."""
    if request.fresh or not request.assignments:
        return []
    try:
        earlier = job.folder.sibling(records.read(_pointer(job, request), str))
        result = records.read(earlier.result_file, Result)
        of_its_request = records.read(earlier.request_file, Request).notices
    except (FileNotFoundError, Failure):
        return []
    if request.recall:
        carried = [finding for finding in request.earlier if finding.key not in request.recall.watched]
        if not all(_is_accounted_for(finding, result) for finding in carried if finding.is_open):
            return []
        withdrawn = [finding for finding in request.earlier if finding.status == "withdrawn"]
        result = result.with_findings([_as_last_ruled(finding, withdrawn) for finding in result.findings])
    notices = [*request.notices, *(notice for notice in result.notices if notice not in of_its_request)]
    return [msgspec.structs.replace(result, reused_from=earlier.id, notices=notices)]


def forget_pruned(project: Project) -> None:
    """Delete the pointers to jobs that no longer exist, and the memory that has nothing left to tell."""
    memory.forget_pruned(project)
    for pointer in (project.state / "reuse").glob("[!.]*"):
        with suppress(FileNotFoundError, Failure):
            if not (project.state / "jobs" / records.read(pointer, str)).exists():
                pointer.unlink()


def _is_accounted_for(finding: Finding, result: Result) -> bool:
    """Tell whether a result has an open finding of the branch. Another review may have found it, or added to it."""
    known = [*result.findings, *result.fixed]
    same = next((other for other in known if memory.key_of(other) == finding.key), None) or best_match(finding, known)
    return same is not None and not finding.outweighs(same)


def _as_last_ruled(finding: Finding, withdrawn: list[Finding]) -> Finding:
    for other in withdrawn:
        if other.key == memory.key_of(finding):
            return msgspec.structs.replace(finding, status="withdrawn", note=other.note, seconded=False, progress=None)
    return finding


def _pointer(job: Job, request: Request) -> Path:
    """Return the file that holds the id of the job which answered this request."""
    prompts = [records.digest(assignment.prompt) for assignment in request.assignments]
    earlier = request.earlier
    if request.recall:  # a follow-up answers for the whole change
        prompts, earlier = request.recall.whole_prompts, []
    same_review = [
        __version__,
        request.base,
        request.evidence.tree,
        request.evidence.as_shown("new"),
        request.coverage,
        prompts,
        request.reviewers,
        request.fail_on,
        request.lens,
        request.permissions,
        request.second_witness,
        earlier,
        request.run and (request.run.seconds, request.run.workspace),
    ]
    return private_folder(job.project.state / "reuse") / records.digest(same_review)
