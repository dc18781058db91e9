"""The research job: a plan for the user, rounds of searches, a report, and a check of each citation."""

import json
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from copair.agents import permissions
from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.base import records
from copair.base.errors import Exit, Failure
from copair.base.homes import private_folder
from copair.base.project import shared_folder
from copair.base.text import one_line
from copair.jobs import usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.research import plan_file, report_formats
from copair.workflows.research.citations import CheckedCitation, Citation, check_citations, exit_code
from copair.workflows.research.model import DEPTHS, Request, ResearchReport, Result, WebClaim
from copair.workflows.research.replies import GapsReply, OutlineReply, ReportReply
from copair.workflows.research.web_turns import find_claims, offline_conversation, web_conversation

SEARCHES_AT_ONCE = 4
MAX_NEW_QUESTIONS = 3
NO_EVIDENCE = ResearchReport(
    title="No evidence was found",
    sections=[],
    conflicts=[],
    doubts=["The searches found no evidence, so there is nothing to report."],
)


class _AgreedPlan(NamedTuple):
    topic: str
    """The user's question, with whatever they added to it at the gate."""
    questions: list[str]


class _SearchRound(Struct):
    claims: list[WebClaim]
    failures: list[str]


def run(job: Job, request: Request) -> Outcome:
    topic, questions = _agree_on_plan(job, request)
    asked = list(questions)
    notices = list(request.notices)
    claims: list[WebClaim] = []
    for number in range(1, DEPTHS[request.depth].rounds + 1):
        if number > 1:
            prompt = compose(instructions(__file__, "gaps"), *_research_so_far(topic, asked, claims))
            gaps = _thinker(job, request).ask(f"round-{number}/gaps", prompt, GapsReply)
            questions = _new_questions(gaps, asked)
            asked += questions
        if not questions:
            break
        search_round = _search(job, request, questions, topic=topic, round_number=number)
        claims += search_round.claims
        notices += search_round.failures

    report = NO_EVIDENCE
    if claims:
        prompt = compose(instructions(__file__, "report"), *_research_so_far(topic, asked, claims))
        reply = _thinker(job, request).ask("report", prompt, ReportReply)
        report = msgspec.convert(reply, ResearchReport, from_attributes=True)
    searched_links = sorted({claim.url.strip() for claim in claims})
    citations = _check_report(job, request, report, searched_links=searched_links)
    result = replace(
        _result_so_far(job, request, asked),
        report=report,
        citations=citations,
        searched_links=searched_links,
        notices=notices,
    )
    holding = sum(citation.holds for citation in citations)
    code = exit_code(citations)
    if not citations:  # nothing in the report was checked
        code = Exit.INCONCLUSIVE
    return Outcome(_save_report(job, request, result), code, f"{holding} of {len(citations)} citations hold")


def _agree_on_plan(job: Job, request: Request) -> _AgreedPlan:
    """Draft sub-questions, and revise them until the user approves."""
    planner = _thinker(job, request)
    topic = request.question
    wanted = DEPTHS[request.depth].questions
    prompt = compose(instructions(__file__, "plan"), f"Give {wanted} sub-questions.", UserWords("question", topic))
    for number in count(1):
        step = f"plan-{number}"
        outline = planner.ask(f"{step}/turn", prompt, OutlineReply)
        questions = _tidied(outline.sub_questions)[:wanted] or [one_line(topic)]
        file = job.step(f"{step}/file", Path, partial(_write_plan, job, request, questions))
        if request.go:
            break
        plan = replace(_result_so_far(job, request, questions), clarifying_questions=outline.clarifying_questions)
        gate_question = f"Research this plan? You can first edit {file}."
        answer = job.gate(f"{step}/gate", gate_question, str(questions), Outcome(plan, Exit.DONE, "plan"))
        questions = job.step(f"{step}/edited", list[str], partial(_read_plan, job, file, questions))
        if answer.action == "approve":
            break
        # The searches and the report never saw the planner's questions, without which an answer may mean nothing.
        asked = "".join(f"The user was asked: {one_line(question)}\n" for question in outline.clarifying_questions)
        topic += f"\n\n{asked}The user adds: {answer.text}"
        prompt = compose(
            "Revise the plan in the light of the user's reply, in the same form.",
            Material("plan", "\n".join(questions), "The plan as it stands:"),
            UserWords("reply", answer.text),
        )
    return _AgreedPlan(topic, questions)


def _write_plan(job: Job, request: Request, questions: list[str], _: Path) -> Path:
    return plan_file.write(_output_file(job, request, "-plan.md"), request.question, questions)


def _read_plan(job: Job, file: Path, unedited: list[str], _: Path) -> list[str]:
    return plan_file.read(file, job.id) or unedited


def _tidied(questions: list[str]) -> list[str]:
    """Return each question on one line, without those that are blank."""
    return [question for question in map(one_line, questions) if question]


def _new_questions(gaps: GapsReply, asked: list[str]) -> list[str]:
    distinct = dict.fromkeys(_tidied(gaps.questions))
    return [question for question in distinct if question not in asked][:MAX_NEW_QUESTIONS]


def _search(job: Job, request: Request, questions: list[str], *, topic: str, round_number: int) -> _SearchRound:
    """Search for each question, side by side.

    The round is a step of its own, so that a resume does not repeat a failed search under a report that lacks it.
    """
    step = f"round-{round_number}"

    def search(index: int) -> list[WebClaim]:
        searcher = web_conversation(job, request.searcher, request.timeouts, permissions=request.permissions)
        return find_claims(searcher, f"{step}/search-{index + 1}", questions[index], topic=topic)

    def search_all(_: Path) -> _SearchRound:
        outcomes = job.map(search, range(len(questions)), SEARCHES_AT_ONCE)
        nothing_to_go_on = round_number == 1 and all(isinstance(outcome, Failure) for outcome in outcomes)
        search_round = _SearchRound(claims=[], failures=[])
        for question, outcome in zip(questions, outcomes, strict=True):
            if not isinstance(outcome, Failure):
                search_round.claims += outcome
            elif nothing_to_go_on or outcome.kind in ("usage_limit", "unavailable", "budget"):
                raise outcome
            else:
                search_round.failures.append(f"The search for {question!r} failed. {outcome.message}")
        job.check()
        return search_round

    return job.step(f"{step}/found", _SearchRound, search_all, inputs=questions)


def _research_so_far(topic: str, asked: list[str], claims: list[WebClaim]) -> list[Material]:
    claims_as_json = json.dumps(msgspec.to_builtins(claims), indent=1, ensure_ascii=False)
    return [
        UserWords("question", topic, "The user's question:"),
        Material("asked", "\n".join(asked), "What was searched for:"),
        Material("claims", claims_as_json, "The claims, from the web:"),
    ]


def _check_report(
    job: Job, request: Request, report: ResearchReport, *, searched_links: list[str]
) -> list[CheckedCitation]:
    citations = [
        Citation(statement.text, source.url, source.quote)
        for section in report.all_sections
        for statement in section.statements
        for source in statement.sources
    ]
    return [
        replace(citation, from_search=report_formats.is_among(citation.url, searched_links))
        for citation in check_citations(job, "cite", citations, settings=request.web)
    ]


def _save_report(job: Job, request: Request, result: Result) -> Result:
    """Write the report as Markdown and as HTML, and return the result with the paths of both."""
    markdown_file = _output_file(job, request, ".md")
    html_file = _output_file(job, request, ".html")
    records.write_bytes(markdown_file, report_formats.markdown(result).encode())
    records.write_bytes(html_file, report_formats.html(result).encode())
    return replace(result, markdown_file=markdown_file, html_file=html_file)


def _thinker(job: Job, request: Request) -> Conversation:
    return offline_conversation(job, request.thinker, request.timeouts)


def _output_file(job: Job, request: Request, suffix: str) -> Path:
    return private_folder(shared_folder(request.source.main_root) / "research") / f"{job.id}{suffix}"


def _result_so_far(job: Job, request: Request, questions: list[str]) -> Result:
    return Result(
        question=request.question,
        sub_questions=questions,
        plan_file=_output_file(job, request, "-plan.md"),
        usage=usage_log.spent_by(job.folder),
        widened=permissions.as_flags(request.permissions),
        notices=request.notices,
    )


RESEARCH = Workflow(Request, run)
