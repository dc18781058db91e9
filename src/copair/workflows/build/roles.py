"""Who leads, implements and reviews. Nobody reviews their own plan or code."""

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


def assign_roles(setup: JobSetup, given: RoleOptions, drafted_by: AgentName | None) -> Roles:
    """`drafted_by` is the host that wrote the plan which the job starts from. It goes on as that plan's lead."""
    settings = setup.settings
    if given.solo:
        implementer = reviewer = lead = plan_reviewer = _solo_agent(given, settings)
    else:
        if "" in setup.options.overrides.models:
            raise Refused("With two agents at work, say whose model it is, as in --model claude=opus.")
        implementer, reviewer, lead = _pair(given, settings)
        lead = drafted_by or lead
        plan_reviewer = drivers.other(lead)
    try:
        code_review = reviewers.for_lens(setup, reviewer, settings.values.review.lens, not given.solo)
        plan_review = reviewers.for_lens(setup, plan_reviewer, "plan", not given.solo)
        return Roles(
            lead=setup.model(lead, "review"),
            plan_reviewer=plan_review.model_choice,
            implementer=setup.model(implementer, "code"),
            reviewer=code_review.model_choice,
            independent=not given.solo,
            challenger=code_review.challenger,
            plan_challenger=plan_review.challenger,
        )
    except Failure as failure:
        if failure.kind != "not_installed" or given.solo:
            raise
        raise Failure(failure.kind, f"{failure.message} With only one agent, pass --solo.") from failure


def _pair(given: RoleOptions, settings: Settings) -> tuple[AgentName, AgentName, AgentName]:
    configured = settings.values.roles
    reviewer = given.reviewer or (configured.reviewer if settings.origin("roles.reviewer") != DEFAULT else None)
    implementer = given.implementer or configured.implementer or (drivers.other(reviewer) if reviewer else "claude")
    if reviewer == implementer:
        raise Refused(
            f"{reviewer} cannot both implement and review. Change --implementer or --reviewer, "
            "or pass --solo to have a separate conversation review."
        )
    return implementer, drivers.other(implementer), given.lead or configured.lead or drivers.other(implementer)


def _solo_agent(given: RoleOptions, settings: Settings) -> AgentName:
    named = {name for name in (given.implementer, given.reviewer, given.lead) if name}
    if len(named) > 1:
        raise Refused("--solo gives every role to one agent. Leave it out to use both.")
    return named.pop() if named else drivers.preferred_or_only(settings.values.roles.implementer or "claude")[0]
