"""The search job: one question, one turn."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from copair.agents import permissions
from copair.agents.prompt import compose, instructions
from copair.agents.turn import ModelChoice
from copair.base.errors import Exit, Failure
from copair.base.text import links_in
from copair.config.model import AgentName, Effort, ExtraPermissions, Timeouts
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.jobs.usage_log import Spending
from copair.jobs.workflow import Workflow
from copair.workflows.research.web_turns import on_the_web


class Request(Struct, frozen=True):
    question: str
    model_choice: ModelChoice = msgspec.field(name="speaker")
    reserve_model: str | None
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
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
    model_choice, notices = request.model_choice, request.notices
    conversation = on_the_web(job, model_choice, request.timeouts, request.permissions)
    conversation.sleeps_through_limits = request.reserve_model is None
    try:
        answer = conversation.say("search", prompt)
    except Failure as limit:
        if limit.kind != "usage_limit" or request.reserve_model is None:
            raise
        del job.agents_down[model_choice.agent]
        notices = [
            *notices,
            f"The usual model is at its usage limit, so the reserve model {request.reserve_model} answered.",
        ]
        conversation = on_the_web(
            job, replace(model_choice, model=request.reserve_model), request.timeouts, request.permissions
        )
        try:
            answer = conversation.say("reserve", prompt)
        except Failure as failure:
            # The limit is what the user can act on, also where this account has no such model.
            raise limit if failure.kind == "agent_error" else failure from None
    usage, flags = usage_log.total(usage_log.entries(job.folder)), permissions.as_flags(request.permissions)
    result = Result(
        answer,
        links_in(answer),
        model_choice.agent,
        conversation.turns[-1].model,
        model_choice.effort,
        flags,
        notices,
        usage,
    )
    return Outcome(result, Exit.DONE, "answered")


SEARCH = Workflow(Request, run)
