"""Decides who leads, implements and reviews. If an agent has to review its own work, the result says so."""

from typing import NamedTuple

from msgspec import Struct

from copair.agents import drivers
from copair.base.errors import Failure, Refused
from copair.config.layers import DEFAULT, Settings
from copair.config.model import AgentName
from copair.workflows.build.model import ImplementerName, Roles
from copair.workflows.job_setup import JobSetup
from copair.workflows.review import reviewers


class RoleOptions(Struct, frozen=True):
    implementer: ImplementerName | None = None
    reviewer: AgentName | None = None
    lead: AgentName | None = None
    solo: bool = False


class _Agents(NamedTuple):
    implementer: AgentName | None
    reviewer: AgentName
    lead: AgentName
    plan_reviewer: AgentName


def assign_roles(
    setup: JobSetup, options: RoleOptions, drafted_by: AgentName | None, *, needs_lead: bool
) -> tuple[Roles, list[str]]:
    """Return the model for each role, and notices. A host that has drafted the plan stays its lead."""
    notices: list[str] = []
    writing_host = None
    if options.implementer == "manual":
        writing_host = setup.options.host
        agents, notices = _around_manual_implementer(setup, options, drafted_by, needs_lead=needs_lead)
    elif options.solo:
        only = _solo_agent(options, options.implementer, setup.settings)
        agents = _Agents(only, only, only, only)
    else:
        agents = _paired_agents(options, options.implementer, setup.settings, drafted_by)

    model_lacks_agent = "" in setup.options.overrides.models
    if model_lacks_agent and len(set(filter(None, agents))) > 1:
        raise Refused("With two agents at work, say whose model it is, as in --model claude=opus.")
    try:
        return _with_models(setup, agents, writing_host), notices
    except Failure as failure:
        if failure.kind != "not_installed" or options.solo or not agents.implementer:
            raise
        raise Failure(failure.kind, f"{failure.message} With only one agent, pass --solo.") from failure


def _with_models(setup: JobSetup, agents: _Agents, writing_host: AgentName | None) -> Roles:
    independent = agents.reviewer != (agents.implementer or writing_host)
    code_review = reviewers.for_lens(setup, agents.reviewer, setup.settings.values.review.lens, independent)
    plan_review = reviewers.for_lens(setup, agents.plan_reviewer, "plan", agents.plan_reviewer != agents.lead)
    return Roles(
        lead=setup.model(agents.lead, "review"),
        plan_reviewer=plan_review.model_choice,
        implementer=setup.model(agents.implementer, "code") if agents.implementer else None,
        reviewer=code_review.model_choice,
        independent=independent,
        challenger=code_review.challenger,
        plan_challenger=plan_review.challenger,
        writing_host=writing_host,
    )


def _around_manual_implementer(
    setup: JobSetup, options: RoleOptions, drafted_by: AgentName | None, *, needs_lead: bool
) -> tuple[_Agents, list[str]]:
    """Choose the reviewer as `copair review` does. One agent is enough, and a second is used only for a plan."""
    if options.solo:
        reviewer = _solo_agent(options, None, setup.settings)
        notices: list[str] = []
    elif options.reviewer:
        reviewer, notices = options.reviewer, []
    else:
        reviewer, notices = setup.usual_agent()
    if not needs_lead:
        return _Agents(None, reviewer, reviewer, reviewer), notices

    lead = plan_reviewer = reviewer
    if not options.solo:
        lead = options.lead or setup.settings.values.roles.lead or reviewer
        host = setup.options.host
        if host and drivers.is_available(host) and (drafted_by or not options.lead):
            lead = host
        plan_reviewer = drivers.other(lead) if drivers.is_available(drivers.other(lead)) else lead
    if plan_reviewer == lead:
        notices.append(f"{drivers.agent(lead).title} both plans and reviews the plan, in separate conversations.")
    return _Agents(None, reviewer, lead, plan_reviewer), notices


def _paired_agents(
    options: RoleOptions, implementer: AgentName | None, settings: Settings, drafted_by: AgentName | None
) -> _Agents:
    configured = settings.values.roles
    reviewer = options.reviewer
    if not reviewer and settings.origin("roles.reviewer") != DEFAULT:
        reviewer = configured.reviewer
    implementer = implementer or configured.implementer
    if not implementer:
        implementer = drivers.other(reviewer) if reviewer else "claude"
    if reviewer == implementer:
        raise Refused(
            f"{reviewer} cannot both implement and review. Change --implementer or --reviewer, "
            "or pass --solo to have a separate conversation review."
        )
    reviewer = drivers.other(implementer)
    lead = drafted_by or options.lead or configured.lead or reviewer
    return _Agents(implementer, reviewer, lead, drivers.other(lead))


def _solo_agent(options: RoleOptions, implementer: AgentName | None, settings: Settings) -> AgentName:
    named = {name for name in (implementer, options.reviewer, options.lead) if name}
    if len(named) > 1:
        raise Refused("--solo gives every role to one agent. Leave it out to use both.")
    if named:
        return named.pop()
    return drivers.preferred_or_only(settings.values.roles.implementer or "claude")[0]
