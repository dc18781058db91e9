"""The review job: the pipeline on one change, unless an earlier job has answered the very same request."""

from msgspec.structs import replace

from copair.base.errors import Exit
from copair.git.change import moved_on
from copair.git.store import Store
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.review import reuse
from copair.workflows.review.model import Assignment, Request, Result, Reviewer
from copair.workflows.review.pipeline import run_review

EXIT_CODES = {"changes_needed": Exit.CHANGES_NEEDED, "inconclusive": Exit.INCONCLUSIVE}


def run(job: Job, request: Request) -> Outcome:
    if earlier := job.step("earlier", list[Result], lambda _: reuse.earlier_results(job, request)):
        result, shortfall = earlier[0], None
    else:
        result, _, shortfall = run_review(job, request, _step_of)
        if shortfall is None and result.verdict != "inconclusive":
            reuse.offer(job, request)
    store = Store(request.source, job.folder.store)
    watched = {*result.coverage.reviewed, *(finding.file for finding in result.findings)}
    result = replace(
        result,
        scope=request.scope,
        moved_on=moved_on(store, result.tree, watched) if watched and store.root.is_dir() else [],
        usage=usage_log.total(usage_log.entries(job.folder)),
    )
    return Outcome(result, EXIT_CODES.get(result.verdict, Exit.DONE), result.verdict, shortfall)


def _step_of(reviewer: Reviewer, assignment: Assignment) -> str:
    return f"review/{reviewer.model_choice.agent}/{assignment.name}"


REVIEW = Workflow(Request, run)
