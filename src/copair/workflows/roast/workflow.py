"""The roast job: facts, jev's numbers, then findings."""

import json
from functools import partial

import msgspec

from copair.agents import permissions
from copair.agents.prompt import Material, compose, instructions
from copair.base.errors import Failure
from copair.git.store import Store
from copair.jobs import threads, usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome, Stop
from copair.jobs.workflow import Workflow
from copair.web import jev
from copair.workflows.research.citations import CheckedCitation, Citation, check_citations
from copair.workflows.research.web_turns import find_claims, web_conversation
from copair.workflows.review import examine
from copair.workflows.review.duplicates import merged
from copair.workflows.review.evidence import Evidence, verify
from copair.workflows.review.verdict import EXIT_CODES, compute_verdict
from copair.workflows.roast import record
from copair.workflows.roast.frame import Frame, ask_for_frame
from copair.workflows.roast.model import Conclusion, Fact, Request, Result
from copair.workflows.roast.prepare import REQUEST_FILE
from copair.workspace.read_fence import read_fence


def run(job: Job, request: Request) -> Outcome:
    citations, search_notices = _search_the_web(job, request)
    agent = request.model_choice.agent
    store = Store(request.source, job.folder.store)
    thread_name = f"roast-{request.mode}-{agent}"
    evidence = Evidence(
        base_tree=request.tree, tree=request.tree, touched={}, withheld=request.withheld, whole_files=True
    )
    with (
        threads.lock(job, thread_name) as lock,
        read_fence(store, request.tree, request.withheld, request.dependencies, request.permissions) as fence,
    ):
        conversation = Conversation(job, request.model_choice, fence, timeouts=request.timeouts, locks=[lock])
        threads.join(conversation, thread_name, request.fresh, as_writer=False)
        verify_claims = partial(verify, store, evidence, by=agent, folder=fence.folder)
        frame = ask_for_frame(conversation, request, citations=citations, verify=verify_claims)
        judgement = job.step("jev", jev.Judgement, lambda _: _ask_jev(frame))
        prompt = _findings_prompt(judgement, frame.facts)
        conclusion, findings = examine.examine(
            conversation, "findings", prompt, verify=verify_claims, reply_type=Conclusion
        )
    findings = merged(findings)
    notices = [*request.notices, *search_notices]
    if conclusion.unable:
        notices.append(f"The agent could not finish the roast: {conclusion.unable}")
    result = Result(
        job=job.id,
        verdict=compute_verdict(findings, request.fail_on, anything_read=True, anything_unread=bool(conclusion.unable)),
        mode=request.mode,
        request=request.ask,
        work=[path for path in request.documents if path != REQUEST_FILE],
        argument=frame.argument,
        facts=frame.facts,
        citations=citations,
        jev=judgement,
        interpretation=conclusion.interpretation,
        findings=findings,
        agent=agent,
        independent=request.independent,
        record=record.file_of(request.source, job.id),
        widened=permissions.as_flags(request.permissions),
        notices=notices,
        usage=usage_log.spent_by(job.folder),
    )
    record.save(result)
    return Outcome(result, EXIT_CODES[result.verdict], result.verdict)


def _search_the_web(job: Job, request: Request) -> tuple[list[CheckedCitation], list[str]]:
    """Return checked claims from the web, and any notice. The search gets the user's words and no file."""
    model_choice = request.searcher
    if not model_choice:
        return [], []

    def search(_: object) -> tuple[list[CheckedCitation], list[str]]:
        try:
            searcher = web_conversation(job, model_choice, request.timeouts, permissions=request.permissions)
            claims = find_claims(searcher, "web/search", request.ask)
        except Failure as failure:
            if isinstance(failure, Stop) or failure.kind not in ("bad_reply", "stalled"):
                raise
            return [], [f"The search failed, so the roast has no facts from the web. {failure.message}"]
        citations = [Citation(claim.claim, claim.url, claim.quote) for claim in claims]
        return check_citations(job, "web/cite", citations, settings=request.web), []

    return job.step("web", tuple[list[CheckedCitation], list[str]], search)


def _ask_jev(frame: Frame) -> jev.Judgement:
    if frame.why_not_judged:
        return jev.Judgement(problem=frame.why_not_judged)
    return jev.ask(frame.state, frame.questions)


def _findings_prompt(judgement: jev.Judgement, facts: list[Fact]) -> str:
    numbers: Material | str = "The judge gave no answers this time."
    if judgement.answers:
        answers = json.dumps(msgspec.to_builtins(judgement.answers), indent=1, ensure_ascii=False)
        numbers = Material("numbers", answers, "The judge's answers:")
    unverified = "\n".join(fact.statement for fact in facts if not fact.verified)
    return compose(
        instructions(__file__, "findings"),
        instructions(examine.__file__, "rules"),
        Material("dropped", unverified, "These facts could not be verified:"),
        numbers,
    )


ROAST = Workflow(Request, run)
