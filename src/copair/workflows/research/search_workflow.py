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
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome
from copair.jobs.usage_log import Spending
from copair.jobs.workflow import Workflow
from copair.workflows.research.web_turns import web_conversation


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
    notices = list(request.notices)
    conversation = web_conversation(job, request.model_choice, request.timeouts, permissions=request.permissions)
    conversation.sleeps_through_limits = request.reserve_model is None
    try:
        conversation.say("search", prompt)
    except Failure as failure:
        if failure.kind != "usage_limit" or request.reserve_model is None:
            raise
        conversation = _search_on_reserve_model(job, request, prompt, limit=failure)
        notices.append(f"The usual model is at its usage limit, so the reserve model {request.reserve_model} answered.")
    turn = conversation.turns[-1]
    result = Result(
        answer=turn.text,
        links=links_in(turn.text),
        agent=request.model_choice.agent,
        model=turn.model,
        effort=request.model_choice.effort,
        widened=permissions.as_flags(request.permissions),
        notices=notices,
        usage=usage_log.spent_by(job.folder),
    )
    return Outcome(result, Exit.DONE, "answered")


def _search_on_reserve_model(job: Job, request: Request, prompt: str, *, limit: Failure) -> Conversation:
    """Ask again on the reserve model, and return the conversation that holds its answer."""
    del job.agents_down[request.model_choice.agent]
    reserve = replace(request.model_choice, model=request.reserve_model)
    conversation = web_conversation(job, reserve, request.timeouts, permissions=request.permissions)
    try:
        conversation.say("reserve", prompt)
    except Failure as failure:
        if failure.kind == "agent_error":
            # This account may have no such model. The limit is what the user can act on.
            raise limit from None
        raise
    return conversation


SEARCH = Workflow(Request, run)
