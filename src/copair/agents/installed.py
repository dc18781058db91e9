"""Asks an installed CLI about itself. Each question costs a process, so answers are cached until the CLI changes."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from copair.agents import drivers, upgrades
from copair.base import records
from copair.base.errors import Failure
from copair.base.homes import cache_home, private_folder
from copair.base.process.command import run
from copair.config.model import AgentName

T = TypeVar("T")
CACHE_SECONDS = 3600  # a version manager's shim stays the same when what it runs does not


def recent_enough(name: AgentName) -> str:
    """Return the agent's executable, or fail if it is too old.

    An older CLI ignores settings that it does not know, so its fence would leak.
    """
    executable, agent = drivers.executable(name), drivers.agent(name)
    if too_old(name, executable):
        problem = f"{agent.title} {version(executable)} is too old: copair needs {agent.oldest_version} or newer."
        raise Failure("fence", f"{problem} {upgrades.advice(name, executable)}")
    return executable


def too_old(name: AgentName, executable: str) -> bool:
    def is_old(found: str) -> bool:
        return bool(found) and _numbers(found) < _numbers(drivers.agent(name).oldest_version)

    if not is_old(cached_version(executable)):
        return False
    return is_old(version(executable))  # it may have been upgraded since the version was cached


def cached_version(executable: str) -> str:
    return cached("version", executable, str, lambda: version(executable))


def version(executable: str) -> str:
    """Return a CLI's version, or an empty string if it reports none."""
    with suppress(Failure, OSError):  # such as a binary for another system
        if found := re.search(rb"\d+\.\d+\.\d+", run_cli(executable, "--version", timeout=10)):
            return found[0].decode()
    return ""


def run_cli(executable: str, *args: str, timeout: float = 60) -> bytes:
    """Run a CLI in the root folder, where no project's agent settings apply, and return its output."""
    return run([executable, *args], env=drivers.base_environment(), cwd=Path("/"), timeout=timeout)


def cached(fact: str, executable: str, kind: type[T], find: Callable[[], T]) -> T:
    """Return what `find` returns, from the cache if that is recent and the executable is unchanged."""
    path = _cache_file(fact, executable)
    with suppress(FileNotFoundError, Failure):
        if time.time() - path.stat().st_mtime < CACHE_SECONDS:
            return records.read(path, kind)
    value = find()
    if value:
        records.write(path, value)
    return value


def forget(fact: str, executable: str) -> None:
    _cache_file(fact, executable).unlink(missing_ok=True)


def _cache_file(fact: str, executable: str) -> Path:
    info = Path(executable).stat()
    key = records.digest([fact, executable, info.st_ino, info.st_size, info.st_mtime_ns])[:16]
    return private_folder(cache_home() / "agents") / f"{key}.json"


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]
