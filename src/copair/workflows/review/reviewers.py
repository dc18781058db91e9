"""Who reviews, and who challenges them."""

from typing import Literal

from copair.agents import drivers
from copair.config.model import AGENTS, AgentName
from copair.workflows.job_setup import JobSetup
from copair.workflows.review.model import Reviewer

By = AgentName | Literal["both"]


def choose(setup: JobSetup, by: By | None, writer: AgentName | None) -> tuple[list[AgentName], list[str]]:
    """Return the agents that review a writer's change, with a notice if the usual one is not installed."""
    if by:
        return list(AGENTS) if by == "both" else [by], []
    name, notices = drivers.preferred_or_only(drivers.other(writer)) if writer else setup.usual_agent()
    return [name], notices


def for_lens(setup: JobSetup, name: AgentName, lens: str, independent: bool, challenge: bool | None = None) -> Reviewer:
    """Return an agent as a reviewer, with the effort and the challenger that a lens asks for."""
    wanted = setup.settings.lens(lens)
    model_choice = setup.model(name, "review", wanted.effort)
    if not (wanted.challenge if challenge is None else challenge):
        return Reviewer(model_choice, None, independent)
    if not drivers.is_available(other := drivers.other(name)):
        return Reviewer(model_choice, model_choice, independent)  # in a fresh conversation
    return Reviewer(model_choice, setup.model(other, "review", wanted.effort, is_second=True), independent)
