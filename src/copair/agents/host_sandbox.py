"""Detects that copair itself is inside a host's sandbox, where an agent would hang or fail obscurely."""

import errno
import socket

from copair.agents import drivers
from copair.base.errors import Failure
from copair.base.homes import can_write, state_home
from copair.config.model import AgentName

_ADVICE = (
    "Run the same command outside it: in Codex, ask for escalated permissions; in Claude Code, add copair to "
    "sandbox.excludedCommands; or use a terminal of your own."
)


def refuse_inside_sandbox(host: AgentName | None) -> None:
    """Fail unless this process can open a socket and write the folders that a job needs.

    The environment does not tell: Codex 0.177 leaves its sandbox's variables set when a rule lifts the sandbox.
    """
    _require_network()
    if host:
        _require_writable([host])
    else:
        _require_writable(drivers.hosts())


def _require_network() -> None:
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
    except PermissionError as error:
        raise _sandboxed("it may not use the network") from error
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise _sandboxed("it has no network") from error


def _require_writable(hosts: list[AgentName]) -> None:
    # Without a host, a folder that cannot be written has some other cause, and gets its own error later.
    for name in hosts:
        for folder in (state_home(), drivers.agent(name).home()):
            if not can_write(folder):
                raise _sandboxed(f"it may not write to {folder}")


def _sandboxed(evidence: str) -> Failure:
    return Failure("sandboxed", f"copair is inside a sandbox: {evidence}. {_ADVICE}")
