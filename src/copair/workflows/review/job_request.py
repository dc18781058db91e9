"""Turns the change that the user or the guard has selected into a review job's request."""

from msgspec import Struct
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.config.layers import Settings
from copair.config.model import AgentName, ExtraPermissions
from copair.git.store import Store
from copair.workflows.job_setup import JobSetup
from copair.workflows.review import reviewers
from copair.workflows.review.model import Request
from copair.workflows.review.prepare import Options, prepare
from copair.workflows.review.scope import Scope


class ReviewerOptions(Struct, frozen=True):
    """What the user has said about who reviews. The defaults leave it to copair and the lens."""

    by: reviewers.By | None = None
    challenge: bool | None = None
    fresh: bool = False


def without_reviewers(setup: JobSetup, store: Store, scope: Scope, options: Options) -> Request:
    """Return a request that lacks only its reviewers, and give `setup` the settings of the change's base."""

    def permissions_under(settings: Settings) -> ExtraPermissions:
        setup.settings = settings
        return setup.permissions

    return prepare(store, scope, options, permissions_under)


def preview(
    setup: JobSetup, store: Store, scope: Scope, *, options: Options, by: reviewers.By | None
) -> tuple[Request, list[AgentName], list[str]]:
    """Return a request without reviewers, the agents that would review it, and notices of that choice."""
    if by == "both" and "" in setup.options.overrides.models:
        raise Refused("With two reviewers, say whose model it is, as in --model claude=opus.")
    request = without_reviewers(setup, store, scope, options)
    agents, notices = reviewers.choose(setup, by, writer=request.author or setup.options.host)
    return request, agents, notices


def request_for(
    setup: JobSetup, store: Store, scope: Scope, *, options: Options, reviewer_options: ReviewerOptions
) -> Request:
    """Return a complete request. One with nothing to review has no reviewers, so that it needs no agent."""
    request, agents, notices = preview(setup, store, scope, options=options, by=reviewer_options.by)
    if not request.assignments:
        return request
    writer = request.author or setup.options.host
    chosen = []
    for agent in agents:
        reviewer = reviewers.for_lens(
            setup, agent, request.lens, independent=agent != writer, challenge=reviewer_options.challenge
        )
        if request.second_witness:
            reviewer = replace(reviewer, witness=reviewers.witness_for(setup, agent, writer))
        chosen.append(reviewer)
    return replace(request, reviewers=chosen, fresh=reviewer_options.fresh, notices=request.notices + notices)
