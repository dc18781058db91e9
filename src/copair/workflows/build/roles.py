"""Decides who leads, implements and reviews. Without --solo, nobody reviews their own plan or code."""

from msgspec import Struct

from copair.agents import drivers
from copair.base.errors import Failure, Refused
from copair.config.layers import DEFAULT, Settings
from copair.config.model import AgentName
from copair.workflows.build.model import Roles
from copair.workflows.job_setup import JobSetup
from copair.workflows.review import reviewers


class RoleOptions(Struct, frozen=True):
    implementer: AgentName | None = None
    reviewer: AgentName | None = None
    lead: AgentName | None = None
    solo: bool = False


def assign_roles(setup: JobSetup, options: RoleOptions, drafted_by: AgentName | None) -> Roles:
    """Return the model for each role. `drafted_by` is the host that wrote the plan, and it stays the lead."""
    settings = setup.settings
    independent = not options.solo
    if options.solo:
        implementer = reviewer = lead = plan_reviewer = _solo_agent(options, settings)
    else:
        model_lacks_agent = "" in setup.options.overrides.models
        if model_lacks_agent:
            raise Refused("With two agents at work, say whose model it is, as in --model claude=opus.")
        implementer, reviewer, lead = _paired_agents(options, settings)
        lead = drafted_by or lead
        plan_reviewer = drivers.other(lead)
    try:
        code_review = reviewers.for_lens(setup, reviewer, settings.values.review.lens, independent)
        plan_review = reviewers.for_lens(setup, plan_reviewer, "plan", independent)
        return Roles(
            lead=setup.model(lead, "review"),
            plan_reviewer=plan_review.model_choice,
            implementer=setup.model(implementer, "code"),
            reviewer=code_review.model_choice,
            independent=independent,
            challenger=code_review.challenger,
            plan_challenger=plan_review.challenger,
        )
    except Failure as failure:
        if failure.kind != "not_installed" or options.solo:
            raise
        raise Failure(failure.kind, f"{failure.message} With only one agent, pass --solo.") from failure


def _paired_agents(options: RoleOptions, settings: Settings) -> tuple[AgentName, AgentName, AgentName]:
    """Return the implementer, the reviewer and the lead."""
    configured = settings.values.roles
    reviewer = options.reviewer
    if not reviewer and settings.origin("roles.reviewer") != DEFAULT:
        reviewer = configured.reviewer
    implementer = options.implementer or configured.implementer
    if not implementer:
        implementer = drivers.other(reviewer) if reviewer else "claude"
    if reviewer == implementer:
        raise Refused(
            f"{reviewer} cannot both implement and review. Change --implementer or --reviewer, "
            "or pass --solo to have a separate conversation review."
        )
    reviewer = drivers.other(implementer)
    return implementer, reviewer, options.lead or configured.lead or reviewer


def _solo_agent(options: RoleOptions, settings: Settings) -> AgentName:
    named = {name for name in (options.implementer, options.reviewer, options.lead) if name}
    if len(named) > 1:
        raise Refused("--solo gives every role to one agent. Leave it out to use both.")
    if named:
        return named.pop()
    return drivers.preferred_or_only(settings.values.roles.implementer or "claude")[0]
