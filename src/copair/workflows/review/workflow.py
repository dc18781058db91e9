"""The review job: the pipeline on one change, unless an earlier job has answered the very same request."""

from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from copair.git.change import modified_on_disk
from copair.git.store import Blob, Store
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.review import reuse
from copair.workflows.review.model import Assignment, Request, Result, Reviewer
from copair.workflows.review.pipeline import reconsider, run_review
from copair.workflows.review.proofs import NO_WORKSPACE
from copair.workflows.review.scripts import sides_of
from copair.workflows.review.verdict import EXIT_CODES


def run(job: Job, request: Request) -> Outcome:
    earlier = job.step("earlier", list[Result], lambda _: reuse.earlier_results(job, request))
    with ExitStack() as resources:
        sides = sides_of(job, request, resources)
        if earlier:
            result, shortfall = reconsider(job, request, earlier[0], sides), None
        else:
            result, _, shortfall = run_review(job, request, _step_of, sides=sides)
    is_news = not earlier or any(
        new.witness != old.witness for new, old in zip(result.findings, earlier[0].findings, strict=False)
    )
    if is_news and shortfall is None and _is_complete(result):
        reuse.remember(job, request)
    result = replace(
        result,
        scope=request.scope,
        moved_on=_changed_since(result, Store(request.source, job.folder.store)),
        usage=usage_log.total(usage_log.entries(job.folder)),
    )
    return Outcome(result, EXIT_CODES[result.verdict], result.verdict, shortfall)


def _is_complete(result: Result) -> bool:
    """Tell whether a result may be reused. One that lacks a witness or a proof could come out otherwise next time."""
    lacks_a_witness = any(finding.witness and not finding.witness.ruling for finding in result.findings)
    reasons = [finding.proof.reason or "" for finding in result.findings if finding.proof]
    lacks_a_proof = any(reason.startswith(NO_WORKSPACE) for reason in reasons)
    return result.verdict != "inconclusive" and not lacks_a_witness and not lacks_a_proof


def _changed_since(result: Result, store: Store) -> list[str]:
    """Return the files of a review that the user has changed since its snapshot."""
    files = {*result.coverage.reviewed, *(finding.file for finding in result.findings)}
    if not files or not store.root.is_dir():
        return []
    with store.blobs() as blobs:
        differing = {path for path in files if not _has_bytes(store.root / path, blobs.read_path(result.tree, path))}
    if not differing:
        return []
    return modified_on_disk(store, result.tree, differing)  # git's filters and line endings may explain a difference


def _has_bytes(file: Path, blob: Blob | None) -> bool:
    with suppress(OSError, ValueError):
        if blob and file.is_file() and file.stat().st_size == len(blob.data):
            return file.read_bytes() == blob.data
    return False


def _step_of(reviewer: Reviewer, assignment: Assignment) -> str:
    return f"review/{reviewer.model_choice.agent}/{assignment.name}"


REVIEW = Workflow(Request, run)
