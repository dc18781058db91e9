"""Chooses who reviews, who challenges them, and who is their second witness."""

from contextlib import suppress
from typing import Literal

from copair.agents import drivers
from copair.base.errors import Refused
from copair.config.model import AGENTS, AgentName
from copair.workflows.job_setup import JobSetup
from copair.workflows.review.model import Reviewer, Witness

By = AgentName | Literal["both"]


def choose(setup: JobSetup, by: By | None, writer: AgentName | None) -> tuple[list[AgentName], list[str]]:
    """Return the agents that review a writer's change, with a notice if the usual one cannot work."""
    if by == "both":
        return list(AGENTS), []
    if by:
        return [by], []
    if writer:
        name, notices = drivers.preferred_or_only(drivers.other(writer))
    else:
        name, notices = setup.usual_agent()
    return [name], notices


def for_lens(setup: JobSetup, name: AgentName, lens: str, independent: bool, challenge: bool | None = None) -> Reviewer:
    """Return an agent as a reviewer, with the effort and the challenger that a lens asks for."""
    lens_settings = setup.settings.lens(lens)
    model_choice = setup.model(name, "review", lens_settings.effort)
    if challenge is None:
        challenge = lens_settings.challenge
    if not challenge:
        return Reviewer(model_choice, None, independent)
    other = drivers.other(name)
    if drivers.why_unusable(other):
        return Reviewer(model_choice, model_choice, independent)  # in a fresh conversation
    return Reviewer(model_choice, setup.model(other, "review", lens_settings.effort, is_second=True), independent)


def witness_for(setup: JobSetup, reviewer: AgentName, writer: AgentName | None) -> Witness:
    """Return the other agent or, where that cannot take part in this job, the reviewer's own."""
    other = drivers.other(reviewer)
    if drivers.is_available(other):
        with suppress(Refused):
            return Witness(setup.wanted_model(other, "review", is_second=True), wrote_the_change=other == writer)
    return Witness(setup.wanted_model(reviewer, "review"), wrote_the_change=reviewer == writer)
