"""The review job: the pipeline on one change, unless an earlier job has answered the very same request.

A reply to a finished review runs the job again, from its result on.
"""

from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Failure
from copair.git.change import modified_on_disk
from copair.git.store import Blob, Store
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.review.model import Request, Result
from copair.workflows.review.pipeline import reconsider, run_review, step_of
from copair.workflows.review.proof.scripts import sides_of
from copair.workflows.review.recall import memory, reuse
from copair.workflows.review.verdict import EXIT_CODES
from copair.workspace.sides import Sides


def run(job: Job, request: Request) -> Outcome:
    shortfall = None
    has_replies = job.folder.replies_file.exists()
    if has_replies and not request.source.root.is_dir():  # a worktree may be removed before its review gets a reply
        request = replace(request, source=job.project)
    with ExitStack() as resources:
        sides = sides_of(job, request, resources)
        if has_replies:
            result = _answer_replies(job, request, sides)
        else:
            result, shortfall = _review(job, request, sides)
    result = replace(
        result,
        scope=request.scope,
        moved_on=_changed_since(result, Store(request.source, job.folder.store)) if request.in_checkout else [],
        usage=usage_log.spent_by(job.folder),
    )
    return Outcome(result, EXIT_CODES[result.verdict], result.verdict, shortfall)


def _review(job: Job, request: Request, sides: Sides | None) -> tuple[Result, Failure | None]:
    earlier = job.step("earlier", list[Result], lambda _: reuse.earlier_results(job, request))
    if earlier:
        result, shortfall = reconsider(job, request, earlier[0], sides), None
    else:
        result, _, shortfall = run_review(job, request, step_of, sides=sides)
    is_news = not earlier or any(
        new.witness != old.witness for new, old in zip(result.findings, earlier[0].findings, strict=False)
    )
    if is_news and shortfall is None and _is_complete(result):
        reuse.remember(job, request)
    if request.recall:
        every_part_was_read = shortfall is None and result.coverage == request.coverage
        memory.remember(job.id, request, result, is_complete=every_part_was_read)
    return result, shortfall


def _answer_replies(job: Job, request: Request, sides: Sides | None) -> Result:
    """Go on from the job's stored result, which may hold dismissals that were made after the review."""
    from copair.workflows.review.recall.reply import answer_all  # a review that gets no reply need not load it

    before = records.read(job.folder.result_file, Result)
    result = answer_all(job, request, before, sides)
    ruled = [finding for finding in result.findings if finding not in before.findings]
    if ruled and _is_complete(result):
        reuse.remember(job, request)
    if ruled and request.recall:
        memory.remember_rulings(request, ruled)
    return result


def _is_complete(result: Result) -> bool:
    """Tell whether a result may be reused. One that lacks a witness or a proof could come out otherwise next time."""
    lacks_a_witness = any(finding.witness and not finding.witness.ruling for finding in result.findings)
    lacks_a_proof = any(finding.proof_was_prevented for finding in result.findings)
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


REVIEW = Workflow(Request, run)
