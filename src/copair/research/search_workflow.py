"""The search job: one question, one turn."""

from msgspec import Struct
from msgspec.structs import replace

from copair.agents import widening
from copair.agents.prompt import compose, instructions
from copair.agents.turn import Speaker
from copair.config.model import AgentName, Effort, Patience, Widening
from copair.errors import Exit, Failure
from copair.jobs import spending
from copair.jobs.job import Job, Outcome
from copair.jobs.searching import on_the_web
from copair.jobs.spending import Spending
from copair.jobs.workflow import Workflow
from copair.text import links_in


class Request(Struct, frozen=True):
    question: str
    speaker: Speaker
    reserve_model: str | None
    widening: Widening
    patience: Patience
    notices: list[str]


class Result(Struct, frozen=True):
    answer: str
    links: list[str]
    agent: AgentName
    model: str | None
    effort: Effort
    widened: list[str]
    notices: list[str]
    usage: Spending


def run(job: Job, request: Request) -> Outcome:
    prompt = compose(instructions(__file__, "search"), f"The question:\n\n{request.question}")
    speaker, notices = request.speaker, request.notices
    talk = on_the_web(job, speaker, request.patience, request.widening)
    talk.sleeps_through_limits = request.reserve_model is None
    try:
        answer = talk.say("search", prompt)
    except Failure as limit:
        if limit.kind != "usage_limit" or request.reserve_model is None:
            raise
        del job.agents_down[speaker.agent]
        notices = [
            *notices,
            f"The usual model is at its usage limit, so the reserve model {request.reserve_model} answered.",
        ]
        talk = on_the_web(job, replace(speaker, model=request.reserve_model), request.patience, request.widening)
        try:
            answer = talk.say("reserve", prompt)
        except Failure as failure:
            # The limit is what the user can act on, also where this account has no such model.
            raise limit if failure.kind == "agent_error" else failure from None
    usage, flags = spending.total(spending.entries(job.folder)), widening.as_flags(request.widening)
    result = Result(
        answer, links_in(answer), speaker.agent, talk.turns[-1].model, speaker.effort, flags, notices, usage
    )
    return Outcome(result, Exit.DONE, "answered")


SEARCH = Workflow(Request, run)
