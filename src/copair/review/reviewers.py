"""Who reviews, and who challenges them."""

from typing import Literal

from copair.agents import roster
from copair.agents.roster import Overrides
from copair.config.layers import Settings
from copair.config.model import AGENTS, AgentName
from copair.review.model import Request, Reviewer

By = AgentName | Literal["both"]


def choose(by: By | None, settings: Settings, writer: AgentName | None) -> tuple[list[AgentName], list[str]]:
    """The agents, and a notice if the usual one is not installed."""
    if by:
        return list(AGENTS) if by == "both" else [by], []
    name, notices = roster.preferred_or_only(roster.other(writer) if writer else settings.values.roles.reviewer)
    return [name], notices


def enlist(
    names: list[AgentName],
    request: Request,
    settings: Settings,
    overrides: Overrides,
    challenge: bool | None,
    writer: AgentName | None,
) -> list[Reviewer]:
    lens = settings.values.lenses[request.lens]
    reviewers = []
    for name in names:
        roster.agent(name).check_widening(request.widening)
        speaker = roster.speaker(name, settings, "review", overrides, lens.effort)
        challenger = speaker if (lens.challenge if challenge is None else challenge) else None
        if challenger and roster.is_available(other := roster.other(name)):
            roster.agent(other).check_widening(request.widening)
            challenger = roster.speaker(other, settings, "review", roster.for_second_agent(overrides), lens.effort)
        reviewers.append(Reviewer(speaker, challenger, independent=name != writer))
    return reviewers
