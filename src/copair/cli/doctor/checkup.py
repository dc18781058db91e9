"""What `copair doctor` looks at. Each problem comes with its fix, and no check says who is signed in."""

import re
import shlex
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from copair.agents import drivers, installed, permissions, readiness
from copair.agents.claude import setup as claude_setup
from copair.agents.turn import SignIn
from copair.base.environment import git_environment
from copair.base.errors import Failure
from copair.base.homes import cache_home, private_folder, state_home
from copair.base.process.command import CommandFailed, run
from copair.base.project import find_project
from copair.config import layers
from copair.config.layers import Settings
from copair.config.model import AGENTS, AgentName, ExtraPermissions
from copair.hosts import plugin
from copair.jobs import usage_log
from copair.sandbox import backend
from copair.web import jev

OLDEST_GIT = (2, 38)
GIT_IDENTITY = "git identity"
SANDBOX = "sandbox"


class Diagnosis(Struct, frozen=True):
    name: str
    ok: bool
    detail: str
    fix: str = ""
    optional: bool = False
    agent: AgentName | None = None
    """The agent that cannot work if this fails. With none, nothing can."""


AgentChecks = Callable[[AgentName], Iterator[Diagnosis]]


def all_checks(extra_checks: list[AgentChecks], with_probe: bool) -> Iterator[Diagnosis]:
    """Check the machine and each agent. `extra_checks` run for every agent whose CLI is installed and recent."""
    git = _git()
    yield git
    if git.ok:
        yield from _git_identity()
    settings = None
    try:
        settings = _load_settings()
        yield Diagnosis("settings", True, "valid")
    except Failure as failure:
        yield Diagnosis("settings", False, failure.message)
    yield _state_folder()
    if settings:
        yield from _daily_budget(settings)
    if problem := _why_not_writable(cache_home()):
        yield Diagnosis("cache folder", False, problem, "Make it writable, or set XDG_CACHE_HOME.")
        return  # the other checks need it
    yield _sandbox(probe_now=with_probe)
    agent_checks = []
    for name in AGENTS:
        for check in _agent(name, extra_checks):
            agent_checks.append(check)
            yield check
    yield _jev()
    working = _working_agents(agent_checks)
    if settings and working:
        yield _default_reviewer(settings, working)


def conclusion(checks: list[Diagnosis]) -> tuple[bool, str]:
    """Return whether copair can work, and a sentence that says so."""
    failed = [check for check in checks if not check.ok]
    working = _working_agents(checks)
    if not working or any(check.agent is None and not check.optional for check in failed):
        return False, "copair is not ready: see the fixes above."
    if any(check.name == SANDBOX for check in failed):
        return True, "Only reviews and questions work here. Builds, checks and proofs need the sandbox: see its fix."
    if any(check.name == GIT_IDENTITY for check in failed):
        return True, f"Builds and runs cannot commit until git knows who you are. {_who_is_ready(working)}"
    return True, _who_is_ready(working)


def _who_is_ready(working: list[AgentName]) -> str:
    if len(working) > 1:
        return "Both agents are ready."
    ready = drivers.agent(working[0]).title
    other = drivers.agent(drivers.other(working[0])).title
    return f"{ready} is ready to work alone. Until {other} works too, `plan`, `build` and `work` need --solo."


def _working_agents(checks: list[Diagnosis]) -> list[AgentName]:
    broken = {check.agent for check in checks if not check.ok and not check.optional}
    return [name for name in AGENTS if name not in broken]


def _agent(name: AgentName, extra_checks: list[AgentChecks]) -> Iterator[Diagnosis]:
    try:
        executable = readiness.working_executable(name)
    except Failure as failure:
        yield Diagnosis(name, False, failure.message, agent=name)
        return
    yield Diagnosis(name, True, f"{installed.version(executable)} at {executable}", agent=name)
    try:
        drivers.agent(name).denied_commands()
        status = readiness.sign_in_now(name, executable)
    except Failure as failure:
        yield Diagnosis(f"{name} sign-in", False, failure.message, agent=name)
    else:
        yield from _sign_in(name, status)
        if name == "claude":
            yield from _claude_deny_rules()
    yield from _plugin(name)
    for check in extra_checks:
        yield from check(name)


def _default_reviewer(settings: Settings, working: list[AgentName]) -> Diagnosis:
    """Check the agent that a plain `copair review` would choose. That choice cannot know of a call that will fail."""
    label = "default reviewer"
    name, _ = drivers.usual_reviewer(drivers.host(), settings)
    agent, other = drivers.agent(name), drivers.other(name)
    if name not in working:
        fix = f'Fix that, or pass `--by {other}`. Outside a host, you can set roles.reviewer = "{other}".'
        return Diagnosis(label, False, f"{agent.title}, which cannot work", fix)
    try:
        agent.check_permissions(permissions.combined(settings.values.fence, ExtraPermissions()))
    except Failure as failure:
        return Diagnosis(label, False, failure.message, "Change the settings under [fence].")
    return Diagnosis(label, True, agent.title)


def _load_settings() -> Settings:
    """Return the settings, or fail as every job would with them."""
    settings = layers.load(find_project())
    permissions.combined(settings.values.fence, ExtraPermissions())
    settings.lens(settings.values.review.lens)
    return settings


def _daily_budget(settings: Settings) -> Iterator[Diagnosis]:
    if cause := usage_log.why_day_is_spent(settings.standing_budget(is_deep=False)):
        yield Diagnosis("daily budget", False, cause, "Wait until midnight, or raise that limit.")


def _claude_deny_rules() -> Iterator[Diagnosis]:
    if rule := claude_setup.rule_that_hides(cache_home()):
        detail = f"`{rule}` covers {cache_home()}, where copair keeps the copies of a project that an agent works in."
        fix = f"Narrow that rule in {claude_setup.home() / 'settings.json'}, or set XDG_CACHE_HOME to another folder."
        yield Diagnosis("claude deny rules", False, detail, fix, agent="claude")


def _git() -> Diagnosis:
    fix = "Install git {}.{} or newer.".format(*OLDEST_GIT)
    try:
        version = run(["git", "--version"], env=git_environment()).decode(errors="replace").strip()
    except Failure as failure:
        return Diagnosis("git", False, failure.message, fix)
    major_and_minor = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    if major_and_minor < OLDEST_GIT:
        return Diagnosis("git", False, version, fix)
    return Diagnosis("git", True, version)


def _git_identity() -> Iterator[Diagnosis]:
    try:
        run(["git", "var", "GIT_COMMITTER_IDENT"], env=git_environment())
    except CommandFailed:
        detail = "git does not know who commits, so `build` cannot commit and `work` cannot start."
        yield Diagnosis(GIT_IDENTITY, False, detail, "Set user.name and user.email with `git config`.", optional=True)


def _why_not_writable(folder: Path) -> str | None:
    try:
        tempfile.TemporaryFile(dir=private_folder(folder)).close()
    except OSError as error:
        return f"{folder}: {error.strerror}"
    return None


def _state_folder() -> Diagnosis:
    folder = state_home()
    if problem := _why_not_writable(folder / "projects"):
        return Diagnosis("state folder", False, problem, "Make it writable, or set COPAIR_STATE_DIR.")
    open_to_others = (folder / "projects").stat().st_mode & folder.stat().st_mode & 0o077
    if open_to_others:
        fix = f"`chmod 700 {shlex.quote(str(folder))}`"
        return Diagnosis("state folder", False, f"others can read {folder}", fix, optional=True)
    return Diagnosis("state folder", True, str(folder))


def _sign_in(name: AgentName, status: SignIn) -> Iterator[Diagnosis]:
    agent = drivers.agent(name)
    if not status.usable:
        fix = status.remedy or f"`{agent.sign_in_command}`"
        yield Diagnosis(f"{name} sign-in", False, status.method, fix, agent=name)
        return
    yield Diagnosis(f"{name} sign-in", True, status.method, agent=name)
    if status.cloud:
        yield Diagnosis(f"{name} billing", False, f"{status.cloud} would be billed", optional=True)
    elif status.api_key:
        fix = f"To use a subscription, drop that key and any custom provider, and run `{agent.sign_in_command}`."
        yield Diagnosis(f"{name} billing", False, f"an API key would be billed ({status.api_key})", fix, optional=True)
    else:
        yield Diagnosis(f"{name} billing", True, "no API key would be billed")


def _sandbox(probe_now: bool) -> Diagnosis:
    problem = backend.probe_now() if probe_now else backend.problem()
    if not problem:
        return Diagnosis(SANDBOX, True, "its denials hold on this machine")
    detail = "Without it, reviews and questions work, but no check and no command of a model's can run."
    return Diagnosis(SANDBOX, False, detail, problem, optional=not probe_now)


def _plugin(name: AgentName) -> Iterator[Diagnosis]:
    registry, label = drivers.plugin_registry(name), f"{name} plugin"
    try:
        if not plugin.is_installed(name):
            detail = f"not installed; it would add {registry.invocation(plugin.NAME, 'review')} and other skills"
            yield Diagnosis(label, False, detail, f"`copair install {name}`", optional=True)
            return
        if plugin.is_current():
            yield Diagnosis(label, True, "installed", optional=True)
        else:
            yield Diagnosis(label, False, "out of date", "`copair install`", optional=True)
        untrusted = registry.untrusted_hooks(drivers.executable(name), plugin.NAME)
    except Failure as failure:
        yield Diagnosis(label, False, failure.message, f"`copair install {name}`", optional=True)
        return
    if untrusted:
        detail = f"not trusted, so skipped: {', '.join(untrusted)}"
        fix = f"Start `{name}`, and review the hooks when it asks."
        yield Diagnosis(f"{name} hook trust", False, detail, fix, optional=True)
    else:
        yield Diagnosis(f"{name} hook trust", True, "no hook waits for your trust", optional=True)


def _jev() -> Diagnosis:
    if problem := jev.why_unavailable():
        return Diagnosis(
            "jev", False, f"{problem}. It would judge citations, and weigh a roast's questions.", optional=True
        )
    return Diagnosis("jev", True, "a key is set")
