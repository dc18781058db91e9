"""The cite job: the citation check on its own."""

from msgspec import Struct

from copair.config.model import WebSettings
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.research.citations import Checked, Citation, check_citations, exit_code


class Request(Struct, frozen=True):
    citations: list[Citation]
    web: WebSettings


class Result(Struct, frozen=True):
    citations: list[Checked]


def run(job: Job, request: Request) -> Outcome:
    checked = check_citations(job, "cite", request.citations, request.web)
    return Outcome(Result(checked), exit_code(checked), f"{sum(one.holds for one in checked)} of {len(checked)} hold")


CITE = Workflow(Request, run)
