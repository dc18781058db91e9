"""Turns the change that the user or the guard has selected into a review job's request."""

from msgspec import Struct
from msgspec.structs import replace

from copair.agents import drivers
from copair.base.errors import Refused
from copair.config.layers import Settings
from copair.config.model import AgentName, ExtraPermissions
from copair.git.store import Store
from copair.workflows.job_setup import JobSetup
from copair.workflows.review import reviewers
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.model import Request
from copair.workflows.review.prepare import Options, Prepared, prepare_with_material
from copair.workflows.review.recall import follow_up


class ReviewerOptions(Struct, frozen=True):
    """What the user has said about who reviews. The defaults leave it to copair and the lens."""

    by: reviewers.By | None = None
    challenge: bool | None = None
    fresh: bool = False


def without_reviewers(setup: JobSetup, store: Store, scope: Scope, options: Options) -> Request:
    """Return a request that lacks only its reviewers, and give `setup` the settings of the change's base."""
    return _prepared(setup, store, scope, options).request


def _prepared(setup: JobSetup, store: Store, scope: Scope, options: Options) -> Prepared:
    def permissions_under(settings: Settings) -> ExtraPermissions:
        setup.settings = settings
        return setup.permissions

    prepared = prepare_with_material(store, scope, options, permissions_under)
    setup.lens = prepared.request.lens
    return prepared


def preview(
    setup: JobSetup, store: Store, scope: Scope, *, options: Options, reviewer_options: ReviewerOptions
) -> tuple[Request, list[AgentName]]:
    """Return the request for the whole change, and the agents that would review it.

    They need to be installed only under --long-context, where the prompts depend on their models.
    """
    prepared, agents, notices = _prepared_for_agents(setup, store, scope, options=options, by=reviewer_options.by)
    if options.long_context and prepared.part_count > 1:
        prepared = _with_reviewers(setup, prepared, agents, options=options, reviewer_options=reviewer_options)
    return replace(prepared.request, notices=prepared.request.notices + notices), agents


def _prepared_for_agents(
    setup: JobSetup, store: Store, scope: Scope, *, options: Options, by: reviewers.By | None
) -> tuple[Prepared, list[AgentName], list[str]]:
    if by == "both" and "" in setup.options.overrides.models:
        raise Refused("With two reviewers, say whose model it is, as in --model claude=opus.")
    prepared = _prepared(setup, store, scope, options)
    author, host = prepared.request.author, setup.options.host
    agents, notices = reviewers.choose(setup, by, writer=author or host)
    if not by and author and author != host and agents == [host]:
        notices.append(
            f"The reviewer is the host's own agent, since {drivers.agent(author).title} wrote at least half of these "
            f"files. If this session wrote the rest, review again with --by {author}."
        )
    return prepared, agents, notices


def request_for(
    setup: JobSetup, store: Store, scope: Scope, *, options: Options, reviewer_options: ReviewerOptions
) -> Request:
    """Return a complete request, which follows the last review of the scope's branch.

    One with nothing to review has no reviewers, so that it needs no agent.
    """
    prepared, agents, notices = _prepared_for_agents(setup, store, scope, options=options, by=reviewer_options.by)
    if not prepared.request.assignments:
        return prepared.request
    prepared = _with_reviewers(setup, prepared, agents, options=options, reviewer_options=reviewer_options)
    request = replace(prepared.request, fresh=reviewer_options.fresh, notices=prepared.request.notices + notices)
    if scope.branch is None:
        return request
    return follow_up.with_memory(store, scope, prepared._replace(request=request), setup.folder)


def _with_reviewers(
    setup: JobSetup, prepared: Prepared, agents: list[AgentName], *, options: Options, reviewer_options: ReviewerOptions
) -> Prepared:
    request = prepared.request
    writer = request.author or setup.options.host
    chosen = []
    for agent in agents:
        reviewer = reviewers.for_lens(
            setup, agent, request.lens, independent=agent != writer, challenge=reviewer_options.challenge
        )
        if request.second_witness:
            reviewer = replace(reviewer, witness=reviewers.witness_for(setup, agent, writer))
        chosen.append(reviewer)
    prepared = prepared._replace(request=replace(request, reviewers=chosen))
    if options.long_context and prepared.part_count > 1:
        from copair.workflows.review import long_context  # other reviews need none of it

        return long_context.whole_if_it_fits(prepared)
    return prepared
