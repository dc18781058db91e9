"""The first turn of a roast: the agent states the argument, the facts and the questions that jev is to judge."""

from typing import NamedTuple

from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.base.text import split_lines
from copair.jobs.conversation import Conversation
from copair.web import jev
from copair.workflows.research.citations import CheckedCitation
from copair.workflows.review.change.listing import numbered_file
from copair.workflows.review.findings import Claim
from copair.workflows.review.retry import Verify
from copair.workflows.roast.model import Fact, FactClaim, FrameReply, Request
from copair.workflows.roast.prepare import REQUEST_FILE
from copair.workflows.roast.prose import holds_code

SUBJECTS = {
    "plan": "The work is a plan. Would it achieve what was asked, if followed to the letter?",
    "task": "The work is a finished task. Does the project meet its exit condition, and does its evidence show it?",
    "run": "The work is a series of tasks. Do they add up to what was asked, and did one undo or assume another?",
    "question": "The work is an open question. Which answer does the evidence bear, and does its premise hold?",
}
# What the agent is told of each problem with its reply.
OBJECTIONS = {
    "quotes": "These quotes were not found. Copy each exactly from its file, or drop the fact.",
    "code": "Your argument, a statement or a question holds code, which the judge must not see. Put it in words.",
    "length": "This is too long for the judge. Make the argument and the statements much shorter.",
}


class Frame(NamedTuple):
    argument: str
    facts: list[Fact]
    state: dict[str, object]
    """All that jev is told, apart from the questions."""
    questions: list[jev.Question]
    why_not_judged: str | None = None


def ask_for_frame(
    conversation: Conversation, request: Request, *, citations: list[CheckedCitation], verify: Verify
) -> Frame:
    """Return the agent's frame, with its quotes checked. Each kind of problem is sent back once."""
    unavailable = conversation.job.step("jev-available", str, lambda _: jev.why_unavailable() or "")
    why_no_jev = unavailable or _why_request_is_unfit(request.ask)
    step, prompt = "frame", _prompt(request, citations)
    sent_back: set[str] = set()
    while True:
        reply = conversation.ask(step, prompt, FrameReply)
        frame = _checked(reply, request, citations=citations, verify=verify)
        problems = _problems(frame, goes_to_jev=not why_no_jev)
        new_problems = [problem for problem in problems if problem not in sent_back]
        if not new_problems:
            return frame._replace(why_not_judged=why_no_jev or _why_frame_is_unfit(frame, problems))
        sent_back.update(new_problems)
        step, prompt = f"frame/{'-'.join(new_problems)}", _retry_prompt(frame, new_problems)


def _prompt(request: Request, citations: list[CheckedCitation]) -> str:
    listings = {
        path: f"=== {path}\n" + "\n".join(numbered_file(split_lines(text))) for path, text in request.documents.items()
    }
    request_listing = listings.pop(REQUEST_FILE)
    web_claims = "\n".join(f"{citation.claim} ({citation.url})" for citation in citations if citation.holds)
    return compose(
        instructions(__file__, "frame"),
        SUBJECTS[request.mode],
        Material("web", web_claims, "Claims from the web whose quotes were found on their pages:"),
        Material("work", "\n\n".join(listings.values()), "The work. These files are in your folder too:"),
        UserWords("request", request_listing, "The user's request, which is a file in your folder too:"),
    )


def _retry_prompt(frame: Frame, problems: list[str]) -> str:
    objections = " ".join(OBJECTIONS[problem] for problem in problems)
    missing_quotes = ""
    if "quotes" in problems:
        missing_quotes = "\n\n".join(fact.quote for fact in frame.facts if not fact.verified)
    return compose(f"{objections} Send the whole reply again.", Material("quotes", missing_quotes))


def _checked(reply: FrameReply, request: Request, *, citations: list[CheckedCitation], verify: Verify) -> Frame:
    """Check the reply's quotes, and keep for jev only the verified facts and the well-formed questions."""
    facts = [
        Fact(
            statement=found.title,
            file=found.file,
            line=found.line_start,
            quote=found.quote,
            verified=found.is_confirmed,
        )
        for found in verify([_as_claim(fact) for fact in reply.facts])
    ]
    statements = [fact.statement for fact in facts if fact.verified]
    statements += [citation.claim for citation in citations if citation.holds and not holds_code(citation.claim, [])]
    questions = []
    for asked in reply.questions:
        options = [] if asked.kind == "yes_no" else asked.options
        question = jev.Question(asked.kind, asked.text, options)
        if jev.is_well_formed(question):
            questions.append(question)
    state: dict[str, object] = {"request": request.ask, "argument": reply.argument, "facts": statements}
    return Frame(argument=reply.argument, facts=facts, state=state, questions=questions)


def _as_claim(fact: FactClaim) -> Claim:
    """Return a fact in the form in which a review's quotes are verified."""
    return Claim(
        severity="low",
        title=fact.statement,
        file=fact.file,
        side="new",
        line_start=fact.line,
        line_end=fact.line,
        quote=fact.quote,
        scenario="",
        fix="",
        preexisting=False,
    )


def _problems(frame: Frame, goes_to_jev: bool) -> list[str]:
    """Return the keys of the `OBJECTIONS` that apply."""
    problems = []
    if not all(fact.verified for fact in frame.facts):
        problems.append("quotes")
    if goes_to_jev and _holds_code(frame):
        problems.append("code")
    if goes_to_jev and not jev.fits(frame.state, frame.questions):
        problems.append("length")
    return problems


def _holds_code(frame: Frame) -> bool:
    texts = [frame.argument, *(fact.statement for fact in frame.facts if fact.verified)]
    for question in frame.questions:
        texts += [question.text, *question.options]
    return holds_code("\n".join(texts), [(fact.file, fact.quote) for fact in frame.facts])


def _why_request_is_unfit(ask: str) -> str | None:
    """Return why jev cannot be sent the request. It is sent as typed, so no new frame can fix that."""
    if len(ask.encode()) > jev.MAX_REQUEST_BYTES:
        return "the request is too long for it"
    if holds_code(ask, []):
        return "the request holds code"
    return None


def _why_frame_is_unfit(frame: Frame, problems: list[str]) -> str | None:
    if "code" in problems:
        return "its input still held code"
    if "length" in problems:
        return "its input was still too long"
    if not frame.questions:
        return "there was no question for it"
    return None
