"""What `copair doctor` looks at. Each problem comes with its fix, and no check says who is signed in."""

import re
import shlex
import tempfile
from collections.abc import Callable, Iterator

from msgspec import Struct

from copair.agents import drivers, installed
from copair.base.errors import Failure
from copair.base.process.command import run
from copair.base.project import find_project, git_environment, private_folder, state_home
from copair.config import layers
from copair.config.model import AGENTS, AgentName
from copair.hosts import plugin
from copair.sandbox import backend
from copair.web import jev

OLDEST_GIT = (2, 38)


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
    yield _git()
    yield _settings()
    yield _state_folder()
    yield _sandbox(probe_now=with_probe)
    for name in AGENTS:
        version = _version(name)
        yield version
        if not version.ok:
            continue
        yield from _sign_in(name)
        yield from _plugin(name)
        for check in extra_checks:
            yield from check(name)
    yield _jev()


def conclusion(checks: list[Diagnosis]) -> tuple[bool, str]:
    """Return whether copair can work, and a sentence that says so."""
    broken = {check.agent for check in checks if not check.ok and not check.optional}
    working = [name for name in AGENTS if name not in broken]
    if None in broken or not working:
        return False, "copair is not ready: see the fixes above."
    if len(working) > 1:
        return True, "Both agents are ready."
    ready = drivers.agent(working[0]).title
    other = drivers.agent(drivers.other(working[0])).title
    return True, f"{ready} is ready. With {other} too, each would review the other's work."


def _settings() -> Diagnosis:
    try:
        layers.load(find_project())
    except Failure as failure:
        return Diagnosis("settings", False, failure.message)
    return Diagnosis("settings", True, "valid")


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


def _state_folder() -> Diagnosis:
    folder = state_home()
    try:
        tempfile.TemporaryFile(dir=private_folder(folder / "projects")).close()
    except OSError as error:
        return Diagnosis(
            "state folder", False, f"{folder}: {error.strerror}", "Make it writable, or set COPAIR_STATE_DIR."
        )
    open_to_others = (folder / "projects").stat().st_mode & folder.stat().st_mode & 0o077
    if open_to_others:
        fix = f"`chmod 700 {shlex.quote(str(folder))}`"
        return Diagnosis("state folder", False, f"others can read {folder}", fix, optional=True)
    return Diagnosis("state folder", True, str(folder))


def _version(name: AgentName) -> Diagnosis:
    try:
        executable = installed.recent_enough(name)
    except Failure as failure:
        return Diagnosis(name, False, failure.message, agent=name)
    version = installed.version(executable)
    if not version:
        return Diagnosis(
            name, False, f"{executable} does not run", f"`{drivers.agent(name).install_command}`", agent=name
        )
    return Diagnosis(name, True, f"{version} at {executable}", agent=name)


def _sign_in(name: AgentName) -> Iterator[Diagnosis]:
    agent = drivers.agent(name)
    try:
        status = agent.sign_in_status(drivers.executable(name))
    except Failure as failure:
        yield Diagnosis(f"{name} sign-in", False, failure.message, agent=name)
        return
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
        return Diagnosis("sandbox", True, "its denials hold on this machine")
    detail = "Without it, reviews and questions work, but no check and no command of a model's can run."
    return Diagnosis("sandbox", False, detail, problem, optional=not probe_now)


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
