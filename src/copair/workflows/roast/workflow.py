"""The roast job: facts, jev's numbers, then findings."""

import json
from collections.abc import Callable
from functools import partial

import msgspec

from copair.agents import permissions
from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.base.errors import Exit, Failure
from copair.base.text import split_lines
from copair.git.store import Store
from copair.jobs import threads, usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome, Stop
from copair.jobs.workflow import Workflow
from copair.web import jev
from copair.workflows.research.citations import Checked, Citation, check_citations
from copair.workflows.research.web_turns import find_claims, on_the_web
from copair.workflows.review import examine
from copair.workflows.review.duplicates import merged
from copair.workflows.review.evidence import Evidence, verify
from copair.workflows.review.findings import Claim, Finding, verdict
from copair.workflows.review.listing import numbered_file
from copair.workflows.review.workflow import EXIT_CODES
from copair.workflows.roast import record
from copair.workflows.roast.model import Conclusion, Fact, Framing, Request, Result
from copair.workflows.roast.prepare import REQUEST_FILE
from copair.workflows.roast.prose import holds_code
from copair.workspace.read_fence import read_fence

Verify = Callable[[list[Claim]], list[Finding]]
SUBJECTS = {
    "plan": "The work is a plan. Would it achieve what was asked, if followed to the letter?",
    "task": "The work is a finished task. Does the project meet its exit condition, and does its evidence show it?",
    "run": "The work is a series of tasks. Do they add up to what was asked, and did one undo or assume another?",
    "question": "The work is an open question. Which answer does the evidence bear, and does its premise hold?",
}
OBJECTIONS = {
    "quotes": "These quotes were not found. Copy each exactly from its file, or drop the fact.",
    "code": "Your argument, a statement or a question holds code, which the judge must not see. Put it in words.",
    "length": "This is too long for the judge. Make the argument and the statements much shorter.",
}


def run(job: Job, request: Request) -> Outcome:
    citations, notices = _search_first(job, request)
    store, name = Store(request.source, job.folder.store), f"roast-{request.mode}-{request.model_choice.agent}"
    with (
        threads.lock(job, name) as lock,
        read_fence(store, request.tree, request.withheld, request.dependencies, request.permissions) as fence,
    ):
        conversation = Conversation(job, request.model_choice, fence, request.timeouts, locks=[lock])
        threads.join(conversation, name, request.fresh, as_writer=False)
        evidence = Evidence(request.tree, request.tree, {}, request.withheld, whole_files=True)
        check = partial(verify, store, evidence, by=request.model_choice.agent, folder=fence.folder)
        framing, facts, obstacle = _frame(conversation, request, citations, check)
        state, questions = _for_jev(request, framing, facts, citations)
        judgement = job.step(
            "jev", jev.Judgement, lambda _: jev.Judgement(problem=obstacle) if obstacle else jev.ask(state, questions)
        )
        conclusion, findings = examine.examine(
            conversation, "findings", _findings_prompt(judgement, facts), check, Conclusion
        )
    findings = merged(findings)
    result = Result(
        job=job.id,
        verdict=verdict(findings, request.fail_on, anything_read=True, anything_unread=bool(conclusion.unable)),
        mode=request.mode,
        request=request.ask,
        work=list(request.documents)[:-1],
        argument=framing.argument,
        facts=facts,
        citations=citations,
        jev=judgement,
        interpretation=conclusion.interpretation,
        findings=findings,
        agent=request.model_choice.agent,
        independent=request.independent,
        record=record.file_of(request.source, job.id),
        widened=permissions.as_flags(request.permissions),
        notices=[
            *request.notices,
            *notices,
            *([f"It could not do all of its job: {conclusion.unable}"] if conclusion.unable else []),
        ],
        usage=usage_log.total(usage_log.entries(job.folder)),
    )
    record.save(result)
    return Outcome(result, EXIT_CODES.get(result.verdict, Exit.DONE), result.verdict)


def _search_first(job: Job, request: Request) -> tuple[list[Checked], list[str]]:
    """The search gets the user's words and nothing of the project."""
    if not (model_choice := request.searcher):
        return [], []

    def search(_: object) -> tuple[list[Checked], list[str]]:
        try:
            claims = find_claims(
                on_the_web(job, model_choice, request.timeouts, request.permissions), "web/search", request.ask
            )
        except Failure as failure:
            if isinstance(failure, Stop) or failure.kind not in ("bad_reply", "stalled"):
                raise
            return [], [f"The search failed, so the roast has no facts from the web. {failure.message}"]
        return check_citations(
            job, "web/cite", [Citation(one.claim, one.url, one.quote) for one in claims], request.web
        ), []

    return job.step("web", tuple[list[Checked], list[str]], search)


def _frame(
    conversation: Conversation, request: Request, citations: list[Checked], check: Verify
) -> tuple[Framing, list[Fact], str | None]:
    """Also why jev is left out, if it is. Each kind of objection goes back once."""
    work = {
        path: f"=== {path}\n" + "\n".join(numbered_file(split_lines(text))) for path, text in request.documents.items()
    }
    asked = work.pop(REQUEST_FILE)
    from_web = "\n".join(f"{one.claim} ({one.url})" for one in citations if one.holds)
    prompt = compose(
        instructions(__file__, "frame"),
        SUBJECTS[request.mode],
        Material("web", from_web, "Claims from the web whose quotes were found on their pages:"),
        Material("work", "\n\n".join(work.values()), "The work. These files are in your folder too:"),
        UserWords("request", asked, "The user's request, which is a file in your folder too:"),
    )
    unavailable = conversation.job.step("jev-available", str, lambda _: jev.why_unavailable() or "")
    obstacle = unavailable or _obstacle_in(request.ask)
    framing, raised = conversation.ask("frame", prompt, Framing), set()
    while True:
        facts = _verified(framing, check)
        state, questions = _for_jev(request, framing, facts, citations)
        prose = [
            framing.argument,
            *(fact.statement for fact in facts if fact.verified),
            *(t for q in questions for t in (q.text, *q.options)),
        ]
        problems = {
            "quotes": [fact.quote for fact in facts if not fact.verified],
            "code": not obstacle and holds_code("\n".join(prose), [(fact.file, fact.quote) for fact in facts]),
            "length": not obstacle and not jev.fits(state, questions),
        }
        if not (new := [name for name, found in problems.items() if found and name not in raised]):
            break
        raised.update(new)
        missing = Material("quotes", "\n\n".join(fact.quote for fact in facts if not fact.verified and "quotes" in new))
        again = compose(" ".join([*(OBJECTIONS[name] for name in new), "Send the whole reply again."]), missing)
        framing = conversation.ask(f"frame/{'-'.join(new)}", again, Framing)
    reasons = {
        "its input still held code": problems["code"],
        "its input was still too long": problems["length"],
        "there was no question for it": not questions,
    }
    return framing, facts, obstacle or next((reason for reason, holds in reasons.items() if holds), None)


def _obstacle_in(ask: str) -> str | None:
    """The request reaches jev as typed, so no new framing can mend these."""
    if len(ask.encode()) > jev.MAX_REQUEST_BYTES:
        return "the request is too long for it"
    return "the request holds code" if holds_code(ask, []) else None


def _verified(framing: Framing, check: Verify) -> list[Fact]:
    claims = [
        Claim("low", fact.statement, fact.file, "new", fact.line, fact.line, fact.quote, "", "", False)
        for fact in framing.facts
    ]
    return [Fact(found.title, found.file, found.line_start, found.quote, found.is_confirmed) for found in check(claims)]


def _for_jev(
    request: Request, framing: Framing, facts: list[Fact], citations: list[Checked]
) -> tuple[dict[str, object], list[jev.Question]]:
    from_web = [one.claim for one in citations if one.holds and not holds_code(one.claim, [])]
    established = [*(fact.statement for fact in facts if fact.verified), *from_web]
    questions = [
        jev.Question(one.kind, one.text, [] if one.kind == "yes_no" else one.options) for one in framing.questions
    ]
    return {"request": request.ask, "argument": framing.argument, "facts": established}, list(
        filter(jev.is_well_formed, questions)
    )


def _findings_prompt(judgement: jev.Judgement, facts: list[Fact]) -> str:
    numbers = (
        json.dumps(msgspec.to_builtins(judgement.answers), indent=1, ensure_ascii=False) if judgement.answers else ""
    )
    return compose(
        instructions(__file__, "findings"),
        instructions(examine.__file__, "rules"),
        Material(
            "dropped",
            "\n".join(fact.statement for fact in facts if not fact.verified),
            "These facts could not be verified:",
        ),
        Material("numbers", numbers, "The judge's answers:") if numbers else "The judge gave no answers this time.",
    )


ROAST = Workflow(Request, run)
