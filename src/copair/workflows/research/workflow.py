"""The research job: a plan for the user, rounds of searches, a report, and a check of each citation."""

import json
from functools import partial
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from copair.agents import permissions
from copair.agents.prompt import Material, UserWords, compose, instructions
from copair.base import records
from copair.base.errors import Exit, Failure
from copair.base.project import private_folder, shared_folder
from copair.base.text import one_line
from copair.jobs import usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.research import pages, plan_file
from copair.workflows.research.citations import Citation, check_citations
from copair.workflows.research.model import DEPTHS, Gaps, Outline, Report, Request, Result
from copair.workflows.research.web_turns import WebClaim, find_claims, off_the_web, on_the_web

SEARCHES_AT_ONCE = 4
MOST_NEW_QUESTIONS = 3
NO_EVIDENCE = Report(
    "No evidence was found", [], [], ["The searches found no evidence, so there is nothing to report."]
)


class _Round(Struct):
    claims: list[WebClaim]
    failures: list[str]


def run(job: Job, request: Request) -> Outcome:
    questions, topic = _agreed_plan(job, request)
    asked, notices = list(questions), list(request.notices)
    claims: list[WebClaim] = []
    for number in range(1, DEPTHS[request.depth][1] + 1):
        if number > 1:
            prompt = compose(instructions(__file__, "gaps"), *_so_far(topic, asked, claims))
            gaps = _thinker(job, request).ask(f"round-{number}/gaps", prompt, Gaps)
            offered = dict.fromkeys(map(one_line, gaps.questions))
            questions = [new for new in offered if new and new not in asked][:MOST_NEW_QUESTIONS]
            asked += questions
        if not questions:
            break
        found = _search(job, request, f"round-{number}", questions, topic, may_all_fail=number > 1)
        claims += found.claims
        notices += found.failures
    prompt = compose(instructions(__file__, "report"), *_so_far(topic, asked, claims))
    report = _thinker(job, request).ask("report", prompt, Report) if claims else NO_EVIDENCE
    cited = [
        Citation(one.text, source.url, source.quote)
        for section in report.all_sections
        for one in section.statements
        for source in one.sources
    ]
    searched = sorted({claim.url.strip() for claim in claims})
    checked = [
        replace(one, from_search=pages.is_among(one.url, searched))
        for one in check_citations(job, "cite", cited, request.web)
    ]
    result = replace(
        _result(job, request, asked), report=report, citations=checked, searched_links=searched, notices=notices
    )
    markdown_file, html_file = _file(job, request, ".md"), _file(job, request, ".html")
    records.write_bytes(markdown_file, pages.markdown(result).encode())
    records.write_bytes(html_file, pages.html(result).encode())
    result = replace(result, markdown_file=markdown_file, html_file=html_file)
    return Outcome(result, Exit.DONE, f"{sum(one.holds for one in checked)} of {len(checked)} citations hold")


def _agreed_plan(job: Job, request: Request) -> tuple[list[str], str]:
    """The sub-questions, and the question with whatever the user added to it."""
    planner, topic, wanted = _thinker(job, request), request.question, DEPTHS[request.depth][0]
    prompt = compose(instructions(__file__, "plan"), f"Give {wanted} sub-questions.", UserWords("question", topic))
    for step in (f"plan-{number}" for number in count(1)):
        outline = planner.ask(f"{step}/turn", prompt, Outline)
        questions = list(filter(None, map(one_line, outline.sub_questions)))[:wanted] or [one_line(topic)]
        file = job.step(f"{step}/file", Path, partial(_write_plan, job, request, questions))
        if request.go:
            break
        so_far = Outcome(
            replace(_result(job, request, questions), clarifying_questions=outline.clarifying_questions),
            Exit.DONE,
            "plan",
        )
        answer = job.gate(f"{step}/gate", f"Research this plan? You can first edit {file}.", str(questions), so_far)
        questions = job.step(f"{step}/edited", list[str], partial(_read_plan, job, file, questions))
        if answer.action == "approve":
            break
        # The searches and the report never saw the planner's questions, without which an answer may mean nothing.
        put = "".join(f"The user was asked: {one_line(one)}\n" for one in outline.clarifying_questions)
        topic += f"\n\n{put}The user adds: {answer.text}"
        edited = Material("plan", "\n".join(questions), "The plan as it stands:")
        prompt = compose(
            "Revise the plan in the light of the user's reply, in the same form.",
            edited,
            UserWords("reply", answer.text),
        )
    return questions, topic


def _write_plan(job: Job, request: Request, questions: list[str], _: Path) -> Path:
    return plan_file.write(_file(job, request, "-plan.md"), request.question, questions)


def _read_plan(job: Job, file: Path, unedited: list[str], _: Path) -> list[str]:
    return plan_file.read(file, job.id) or unedited


def _search(job: Job, request: Request, step: str, questions: list[str], topic: str, may_all_fail: bool) -> _Round:
    """The round is a step of its own, so that a search which failed is not made later, under a report that lacks it."""

    def search(index: int) -> list[WebClaim]:
        searcher = on_the_web(job, request.searcher, request.timeouts, request.permissions)
        return find_claims(searcher, f"{step}/search-{index + 1}", questions[index], topic)

    def search_all(_: Path) -> _Round:
        ends = job.map(search, range(len(questions)), SEARCHES_AT_ONCE)
        failed = [(question, end) for question, end in zip(questions, ends, strict=True) if isinstance(end, Failure)]
        for _question, failure in failed:
            if failure.kind in ("usage_limit", "budget") or (len(failed) == len(ends) and not may_all_fail):
                raise failure
        job.check()
        claims = [claim for end in ends if not isinstance(end, Failure) for claim in end]
        return _Round(
            claims, [f"The search for {question!r} failed. {failure.message}" for question, failure in failed]
        )

    return job.step(f"{step}/found", _Round, search_all, questions)


def _so_far(topic: str, asked: list[str], claims: list[WebClaim]) -> list[Material]:
    return [
        UserWords("question", topic, "The user's question:"),
        Material("asked", "\n".join(asked), "What was searched for:"),
        Material(
            "claims", json.dumps(msgspec.to_builtins(claims), indent=1, ensure_ascii=False), "The claims, from the web:"
        ),
    ]


def _thinker(job: Job, request: Request) -> Conversation:
    return off_the_web(job, request.thinker, request.timeouts)


def _file(job: Job, request: Request, suffix: str) -> Path:
    return private_folder(shared_folder(request.source.main_root) / "research") / f"{job.id}{suffix}"


def _result(job: Job, request: Request, questions: list[str]) -> Result:
    usage, flags = usage_log.total(usage_log.entries(job.folder)), permissions.as_flags(request.permissions)
    return Result(request.question, questions, _file(job, request, "-plan.md"), usage, flags, request.notices)


RESEARCH = Workflow(Request, run)
