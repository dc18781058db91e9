"""Finds an episode's processes by what they are doing. The episode has a process namespace, so all are its own."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from copair.base.process.orphans import SUPERVISOR
from copair.jobs.folder import JobFolder
from copair.jobs.spawn import ENTRY_POINT

CHECK = "sleep 0.3 && "
"""What every check and every finding's script has in it, so that a fault can find it and has time to."""
_ONLY_READ = {"wait", "list", "show", "status", "usage", "validate"}


def other_processes():
    """Return every live process but this one and the namespace's first."""
    found = psutil.process_iter(["cmdline", "ppid", "status"])
    return [one for one in found if one.pid not in (1, os.getpid()) and one.info["status"] != psutil.STATUS_ZOMBIE]


def seconds_of_work():
    """Return the processor time that the other processes have used, with those that have ended."""
    seconds = -time.process_time()
    for pid in psutil.pids():
        with suppress(psutil.Error):
            seconds += sum(psutil.Process(pid).cpu_times()[:4])
    return seconds


def running_jobs(world):
    folders = [JobFolder(record.parent) for record in world.home.glob("state/projects/*/jobs/*/job.json")]
    return [folder for folder in folders if folder.status().state == "running"]


def workers():
    """Return the workers that have been handed a job and hold its lock."""
    started = [one for one in other_processes() if one.info["ppid"] == 1 and ENTRY_POINT in _words(one)]
    return [one for one in started if any(path.endswith("/worker.lock") for path in _open_paths(one))]


def copying_workers():
    """Return the workers that are making or resetting the dependencies of a workspace."""
    return [one for one in workers() if any("/node_modules/" in path for path in _open_paths(one))]


def supervisors():
    return [one for one in other_processes() if SUPERVISOR in _words(one)]


def agents():
    parents = {supervisor.pid for supervisor in supervisors()}
    return [one for one in other_processes() if one.info["ppid"] in parents and _runs(one, "/claude", "/codex")]


def checks():
    return [one for one in other_processes() if _runs(one, "sh", "bwrap") and CHECK in _words(one)[-1]]


def working_commands(world):
    """Return the user's commands and hooks that change something, and have a file of the episode open or run git."""

    def is_at_work(command):
        has_a_file = any(path.startswith(str(world.root)) for path in _open_paths(command))
        return has_a_file or any(one.info["ppid"] == command.pid and _runs(one, "git") for one in everything)

    everything = other_processes()
    commands = [one for one in everything if one.info["ppid"] == os.getpid() and _runs(one, "/copair", "/copair-hook")]
    return [one for one in commands if _ONLY_READ.isdisjoint(_words(one)) and is_at_work(one)]


def _words(process):
    return process.info["cmdline"] or []


def _runs(process, *endings):
    return any(word.endswith(endings) for word in _words(process)[:2])


def _open_paths(process):
    paths = []
    with suppress(OSError):
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(OSError):
                paths.append(str(descriptor.readlink()))
    return paths
