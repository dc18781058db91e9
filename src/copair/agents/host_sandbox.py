"""Whether copair itself is inside a host's sandbox, where an agent would hang or fail obscurely."""

import errno
import socket

from copair.agents import drivers
from copair.base.errors import Failure
from copair.base.project import can_write, state_home
from copair.config.model import AgentName

WAY_OUT = (
    "Run the same command outside it: in Codex, ask for escalated permissions; in Claude Code, add copair to "
    "sandbox.excludedCommands; or use a terminal of your own."
)


def refuse_inside_sandbox(host: AgentName | None) -> None:
    """The hosts' variables stay set when a sandbox is lifted, so this tries what a job needs."""
    if obstacle := _no_sockets() or _no_writes([host] if host else drivers.hosts()):
        raise Failure("sandboxed", f"copair is inside a sandbox: {obstacle}. {WAY_OUT}")


def _no_sockets() -> str | None:
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
    except PermissionError:
        return "it may not use the network"
    except OSError as error:
        return "it has no network" if error.errno == errno.EADDRNOTAVAIL else None
    return None


def _no_writes(hosts: list[AgentName]) -> str | None:
    # Without a host, a folder that cannot be written has some other cause, and gets its own error later.
    for name in hosts:
        for folder in (state_home(), drivers.agent(name).home()):
            if not can_write(folder):
                return f"it may not write to {folder}"
    return None
