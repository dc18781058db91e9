"""Which agents there are, which of them can work here, and with what model."""

import shutil
from pathlib import Path
from typing import assert_never

from msgspec import Struct

from copair.agents.sessions import sessions
from copair.agents.turn import Agent, ModelChoice, PluginRegistry
from copair.base.environment import FULL_PATH_VARIABLE, is_switched_off, without_git_variables
from copair.base.errors import Failure, Refused
from copair.base.text import listed
from copair.config.layers import DEFAULT, Settings
from copair.config.model import AGENTS, AgentName, Effort
from copair.sandbox import defaults


class Overrides(Struct, frozen=True):
    """--model and --effort, by agent. The key "" stands for whichever agent does the work."""

    models: dict[str, str] = {}
    efforts: dict[str, Effort] = {}


class WantedModel(Struct, frozen=True):
    """A model as the settings name it, before its agent has been asked what that name stands for."""

    agent: AgentName
    model: str | None
    effort: Effort
    chosen: bool
    """Whether the user named it."""


def agent(name: AgentName) -> Agent:
    """Return an agent's driver, which is imported only now."""
    match name:
        case "claude":
            from copair.agents.claude.driver import CLAUDE

            return CLAUDE
        case "codex":
            from copair.agents.codex.driver import CODEX

            return CODEX
        case _:
            assert_never(name)


def plugin_registry(name: AgentName) -> PluginRegistry:
    match name:
        case "claude":
            from copair.agents.claude import plugins as claude_plugins

            return claude_plugins
        case "codex":
            from copair.agents.codex import plugins as codex_plugins

            return codex_plugins
        case _:
            assert_never(name)


def other(name: AgentName) -> AgentName:
    return next(candidate for candidate in AGENTS if candidate != name)


def is_available(name: AgentName) -> bool:
    return bool(shutil.which(name)) and not is_switched_off(name)


def executable(name: AgentName) -> str:
    if is_switched_off(name):
        raise Failure("switched_off", f"{agent(name).title} is switched off. To use it, unset COPAIR_{name.upper()}.")
    path = shutil.which(name)
    if not path:
        problem = f"{agent(name).title} is not installed, or `{name}` is not on PATH."
        raise Failure("not_installed", f"{problem} Run `{agent(name).install_command}`.")
    return str(Path(path).absolute())


def why_unusable(name: AgentName) -> Failure | None:
    """Return why an agent could not run a turn now, if there is a reason. This can start its CLI."""
    from copair.agents import readiness  # it imports this module

    return readiness.problem(name)


def preferred_or_only(name: AgentName) -> tuple[AgentName, list[str]]:
    """Return this agent or, if only the other can work, that one with a notice.

    An agent that the user has switched off is never replaced.
    """
    if is_switched_off(name) or not is_available(other(name)):
        return name, []
    problem = why_unusable(name)
    if problem is None:
        return name, []
    substitute = agent(other(name)).title
    if not shutil.which(name):  # even if the other is signed out, that is nearer to working
        return other(name), [f"{agent(name).title} is not installed, so {substitute} does the work."]
    if why_unusable(other(name)):
        return name, []
    return other(name), [f"{substitute} does the work. {problem.message}"]


def usual_reviewer(host: AgentName | None, settings: Settings) -> tuple[AgentName, list[str]]:
    """Return the agent that gives a second opinion unless the user names one, with any notice of that choice."""
    if host:
        return preferred_or_only(other(host))
    return preferred_or_only(settings.values.roles.reviewer)


def session_id(name: AgentName) -> str | None:
    return sessions().get(name)


def hosts() -> list[AgentName]:
    """Return the agents whose sessions this process runs under: two, where one was started from the other."""
    return [name for name in AGENTS if session_id(name)]


def host() -> AgentName | None:
    """Return the agent whose session this process runs under, or None unless there is exactly one."""
    names = hosts()
    if len(names) != 1:
        return None
    return names[0]


def base_environment() -> dict[str, str]:
    """Return this process's variables, without what ties them to a host's session or to another repository."""
    session = tuple(prefix for name in AGENTS for prefix in agent(name).session_variables)
    withheld = (*session, "TYPESAFE_API_KEY", "COPAIR_BOARD_URL")  # these two are copair's own
    return {name: value for name, value in without_git_variables().items() if not name.startswith(withheld)}


def command_environment(sandboxed: bool) -> dict[str, str]:
    """Return the variables for a check or a model's command. In the sandbox, none of them is secret."""
    environment = base_environment()
    if not sandboxed:
        return environment
    # `copair --confined` keeps the project's own folders off its PATH. In the sandbox they do no harm.
    if full_path := environment.pop(FULL_PATH_VARIABLE, None):
        environment["PATH"] = full_path
    for name in AGENTS:
        for variable in agent(name).key_variables():
            environment.pop(variable, None)
    environment = defaults.with_active_virtualenv(environment)
    return defaults.with_ripgrep(defaults.safe_variables(environment))


def wanted_model(
    name: AgentName, settings: Settings, profile: str, overrides: Overrides, effort: Effort | None = None
) -> WantedModel:
    """Return the profile's model and effort for an agent, unless `effort` or the command line overrides them."""
    profiles = settings.values.profiles
    if profile not in profiles:
        raise Refused(f"There is no profile {profile!r}. Choose from {listed(sorted(profiles), 20)}.")
    choice = getattr(profiles[profile], name)
    model = overrides.models.get(name) or overrides.models.get("")
    chosen = bool(model) or settings.origin(f"profiles.{profile}.{name}.model") != DEFAULT
    effort = overrides.efforts.get(name) or overrides.efforts.get("") or effort or choice.effort
    return WantedModel(name, model or choice.model, effort, chosen)


def resolve(wanted: WantedModel) -> ModelChoice:
    """Return what to ask an agent for. This can start its CLI, to list the models."""
    return agent(wanted.agent).model_choice(executable(wanted.agent), wanted.model, wanted.effort, wanted.chosen)


def for_second_agent(overrides: Overrides) -> Overrides:
    """Return the overrides without a model that names no agent, since that was meant for the job's main agent."""
    return Overrides({name: model for name, model in overrides.models.items() if name}, overrides.efforts)
