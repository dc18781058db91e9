"""Running a command of the user's inside the write fence, with no model involved."""

import shutil
from pathlib import Path

from copair.agents import bubblewrap, installed, roster
from copair.agents.claude import sandbox as claude_sandbox
from copair.agents.codex.command import sandboxed_command as in_codex_sandbox
from copair.agents.codex.setup import own_files
from copair.agents.turn import PROTECTED, Fence
from copair.config.model import AGENTS, AgentName
from copair.errors import Failure, Refused

INSTALL_SANDBOX = "install bubblewrap and socat (`sudo apt install bubblewrap socat`)"
NO_SANDBOX = (
    "Checks run code that a model wrote, and there is no sandbox here to run them in. "
    f"Install Codex, or {INSTALL_SANDBOX}, or accept the risk with --checks-outside-sandbox."
)


def sandboxed_command(fence: Fence, temporary: Path) -> list[str]:
    """What to put before a command line."""
    if program := _bubblewrap():
        return bubblewrap.sandboxed_command(program, fence, temporary)
    if codex := _codex():
        return in_codex_sandbox(codex, fence, temporary)
    raise Refused(NO_SANDBOX)


def failed_to_start(output: str) -> bool:
    """As it does when something that it was to hide, such as another program's socket, has just gone."""
    return output.startswith("bwrap: Can't") and "\n" not in output


def can_sandbox_checks() -> bool:
    return bool(_bubblewrap() or _codex())


def require_sandbox() -> None:
    if not can_sandbox_checks():
        raise Refused(NO_SANDBOX)


def sandbox_problem(name: AgentName) -> str | None:
    if name == "claude":
        return next(iter(missing_sandbox_notices(name)), None)
    try:
        own_files(roster.executable(name))
    except Failure as failure:
        return failure.message
    return None


def missing_sandbox_notices(writer: AgentName) -> list[str]:
    if writer != "claude" or claude_sandbox.is_available():
        return []
    notice = "Claude Code has no sandbox here, so as a writer it runs only the commands that you named."
    return [f"{notice} For one, {INSTALL_SANDBOX}."]


def placeholders() -> list[str]:
    """What any of the sandboxes can leave behind, empty, in a writer's folder."""
    return [*PROTECTED, *(name for agent in AGENTS for name in roster.agent(agent).PLACEHOLDERS)]


def own_programs(sandbox: AgentName) -> list[Path]:
    """What an agent's sandbox needs from its home folder. A home that holds none of it can be hidden whole."""
    home = roster.agent(sandbox).home()
    if sandbox == "codex":
        return [home / "tmp", *map(Path, _codex_files())]
    return [home / "local"] if (home / "local").exists() else []


def _bubblewrap() -> str | None:
    """The system's, or else the one that comes with Codex."""
    if (program := shutil.which("bwrap")) and bubblewrap.works(program):
        return program
    bundled = [f"{folder}/codex-resources/bwrap" for folder in _codex_files()]
    return next((path for path in bundled if Path(path).is_file() and bubblewrap.works(path)), None)


def _codex_files() -> list[str]:
    return own_files(codex) if (codex := _codex()) else []


def _codex() -> str | None:
    """Its sandbox uses no service, so it serves even while Codex is switched off."""
    if not (executable := shutil.which("codex")) or installed.too_old("codex", executable):
        return None
    try:
        own_files(executable)
    except Failure:
        return None
    return executable
