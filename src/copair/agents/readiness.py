"""Finds out whether an agent could run a turn now, without calling its model."""

from contextlib import suppress
from pathlib import Path

from copair.agents import drivers, installed, upgrades
from copair.agents.turn import SignIn
from copair.base import records
from copair.base.errors import Failure
from copair.config.model import AgentName

# A change to one of these can sign an agent out. Only the files' times and the variables' names are looked at.
_SIGN_IN_FILES = {"claude": (".credentials.json", "settings.json"), "codex": ("auth.json", "config.toml")}
_SIGN_IN_VARIABLES = {"claude": ("ANTHROPIC_", "CLAUDE_"), "codex": ("OPENAI_", "CODEX_")}


def problem(name: AgentName) -> Failure | None:
    """Return why an agent cannot work, with the remedy. A pass is cached, so this usually starts no process."""
    agent = drivers.agent(name)
    try:
        executable = working_executable(name)
        installed.cached(_sign_in_fact(name), executable, bool, lambda: _require_sign_in(name, executable))
    except Failure as failure:
        if agent.title in failure.message:
            return failure
        return Failure(failure.kind, f"{agent.title}: {failure.message}")
    return None


def working_executable(name: AgentName) -> str:
    """Return the agent's executable, or fail unless it runs and is recent enough."""
    executable = installed.recent_enough(name)
    if not installed.cached_version(executable):
        cause = f"{drivers.agent(name).title} does not run: `{name} --version` fails."
        raise Failure("not_installed", f"{cause} {upgrades.advice(name, executable)}")
    return executable


def sign_in_now(name: AgentName, executable: str) -> SignIn:
    """Ask the agent whether it is signed in, and drop an earlier pass. A sign-out from a keychain leaves no trace."""
    installed.forget(_sign_in_fact(name), executable)
    return drivers.agent(name).sign_in_status(executable)


def _require_sign_in(name: AgentName, executable: str) -> bool:
    agent = drivers.agent(name)
    status = agent.sign_in_status(executable)
    if not status.usable:
        remedy = status.remedy or f"Run `{agent.sign_in_command}`."
        raise Failure("signed_out", f"{agent.title} cannot be used ({status.method}). {remedy}")
    return True


def _sign_in_fact(name: AgentName) -> str:
    """Return a name for the cached pass that changes when the means of signing in do."""
    agent = drivers.agent(name)
    prefixes = (*_SIGN_IN_VARIABLES[name], *agent.key_variables())
    variables = [key for key, value in drivers.base_environment().items() if value and key.startswith(prefixes)]
    times = [_modified(agent.home() / file) for file in _SIGN_IN_FILES[name]]
    return f"signed in {records.digest([agent.home(), sorted(variables), times])}"


def _modified(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_mtime_ns
    return None
