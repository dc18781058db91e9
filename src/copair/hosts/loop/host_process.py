"""Finds the process of a loop's session, and tells whether it has exited."""

from contextlib import suppress

import psutil

from copair.base.process.platform import pid_namespace
from copair.config.model import AGENTS
from copair.hosts.loop.loops import HostProcess


def current() -> HostProcess | None:
    """Return the nearest ancestor process that is Claude Code or Codex."""
    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            if process.name() in AGENTS or any(word.rpartition("/")[2] in AGENTS for word in process.cmdline()[:1]):
                return HostProcess(process.pid, process.create_time(), pid_namespace())
    return None


def is_gone(host: HostProcess | None) -> bool:
    """Return whether the host has exited. This is False when it cannot be known, as inside a sandbox."""
    if host is None or host.namespace != pid_namespace():
        return False
    try:
        process = psutil.Process(host.pid)
        return abs(process.create_time() - host.started) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
