"""The process of the session that owns a loop, so that status can tell when it is gone."""

from contextlib import suppress

import psutil

from copair.config.model import AGENTS
from copair.laws.loops import HostProcess
from copair.process.platform import pid_namespace


def host_process() -> HostProcess | None:
    """The nearest ancestor that is one of the hosts."""
    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            if process.name() in AGENTS or any(word.rpartition("/")[2] in AGENTS for word in process.cmdline()[:1]):
                return HostProcess(process.pid, process.create_time(), pid_namespace())
    return None


def is_gone(host: HostProcess | None) -> bool:
    """False where there is no telling, as from inside a sandbox."""
    if host is None or host.namespace != pid_namespace():
        return False
    try:
        process = psutil.Process(host.pid)
        return abs(process.create_time() - host.started) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
