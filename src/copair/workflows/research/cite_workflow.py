"""The cite job: the citation check on its own."""

from msgspec import Struct

from copair.config.model import WebSettings
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.research.citations import CheckedCitation, Citation, check_citations, exit_code


class Request(Struct, frozen=True):
    citations: list[Citation]
    web: WebSettings


class Result(Struct, frozen=True):
    citations: list[CheckedCitation]


def run(job: Job, request: Request) -> Outcome:
    citations = check_citations(job, "cite", request.citations, settings=request.web)
    holding = sum(citation.holds for citation in citations)
    return Outcome(Result(citations), exit_code(citations), f"{holding} of {len(citations)} hold")


CITE = Workflow(Request, run)
