"""The faults. Each is done from outside to the real processes, and returns whether it hit anything.

An episode has a process namespace and a small disk of its own, so every process and every byte here is its own.
"""

import os
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from copair.base.process.orphans import SUPERVISOR

LONGEST_PAUSES = (0.3, 1, 2)
TRIES = 6
CHECK = "sleep 0.5 && "
"""How every check begins, so that a fault can find it and has time to."""


def other_processes():
    """Return every live process but this one and the namespace's first."""
    found = psutil.process_iter(["cmdline", "ppid", "status"])
    return [one for one in found if one.pid not in (1, os.getpid()) and one.info["status"] != psutil.STATUS_ZOMBIE]


def _copairs(parent):
    return [one for one in other_processes() if one.info["ppid"] == parent and _runs(one, "/copair")]


def _workers():
    return _copairs(1)


def _supervisors():
    return [one for one in other_processes() if SUPERVISOR in (one.info["cmdline"] or [])]


def _agents():
    supervisors = {supervisor.pid for supervisor in _supervisors()}
    return [one for one in other_processes() if one.info["ppid"] in supervisors and _runs(one, "/claude", "/codex")]


def _runs(process, *endings):
    return any(word.endswith(endings) for word in (process.info["cmdline"] or [])[:2])


def _kill_one(dice, processes):
    if processes:
        dice.choice(processes).kill()
    return bool(processes)


def kill_a_worker(world, dice):
    return _kill_one(dice, _workers())


def kill_an_agent(world, dice):
    return _kill_one(dice, _agents())


def kill_a_supervisor(world, dice):
    return _kill_one(dice, _supervisors())


def kill_a_check(world, dice):
    return _kill_one(
        dice, [one for one in other_processes() if _runs(one, "sh", "bwrap") and CHECK in one.info["cmdline"][-1]]
    )


def kill_a_command(world, dice):
    return _kill_one(dice, _copairs(os.getpid()))


def cut_a_stream(world, dice):
    """End an agent's output in the middle of what it was saying."""

    def cut(agent, data):
        agent.kill()
        return data[: dice.randrange(len(data))]

    return _tamper(dice, cut)


def corrupt_a_stream(world, dice):
    """Drop some bytes of an agent's output, or put others in between, and let the agent go on."""

    def corrupt(_, data):
        start = dice.randrange(len(data))
        noise = dice.choice([b"\0" * 8, b"\xff\xfe", b"\n", b"warning: retrying\n", b'{"type":', dice.randbytes(20)])
        return data[:start] + noise + data[start + dice.choice([0, 1, 30, 3000]) :]

    return _tamper(dice, corrupt)


def _tamper(dice, damage):
    """Hold the worker still, take out of the pipe what its agent has written, and put it back damaged."""
    if not (agents := _agents()):
        return False
    agent = dice.choice(agents)
    worker = agent.parent().parent()
    with Path(f"/proc/{agent.pid}/fd/1").open("r+b", buffering=0) as pipe:
        os.set_blocking(pipe.fileno(), False)
        worker.suspend()
        try:
            time.sleep(dice.uniform(0.05, 1.5))
            if data := pipe.read(1 << 15):
                with suppress(psutil.NoSuchProcess):
                    data = damage(agent, data)
                pipe.write(data)
        finally:
            worker.resume()
    return bool(data)


def fill_the_disk(world, dice):
    """Fill for a moment the disk of the repository, copair's records, the agents' homes and the temporary folder."""
    if not other_processes():
        return False
    filler, until = world.root / "filler", time.monotonic() + dice.uniform(0.1, 1.5)
    try:
        with filler.open("wb") as file:
            while time.monotonic() < until:  # also whatever is freed meanwhile
                disk = os.statvfs(world.root)
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), filler.stat().st_size, disk.f_bavail * disk.f_frsize)
                time.sleep(0.05)
    finally:
        filler.unlink(missing_ok=True)
    return True


FAULTS = [kill_a_worker, kill_an_agent, cut_a_stream, corrupt_a_stream] * 2
FAULTS += [kill_a_supervisor, kill_a_check, kill_a_command, fill_the_disk]


@contextmanager
def sabotage(world, dice, most, log, approving):
    """Inject faults at random moments while the block runs, and yield a count of those that hit, by name.

    An approval is brief and writes to the user's files, so the event `approving` draws a fault to it.
    """
    assert os.getppid() == 1, "only inside an episode's own namespace"
    assert len(psutil.pids()) < 10, "only inside an episode's own namespace"
    hits, over, longest_pause = Counter(), threading.Event(), dice.choice(LONGEST_PAUSES)

    def attempt(fault, within):
        with suppress(psutil.Error, OSError, AttributeError):  # its target ended first
            return not over.wait(dice.uniform(0, within)) and fault(world, dice)

    def strike():
        while hits.total() < most and not over.is_set():
            if approving.wait(dice.uniform(0, longest_pause)):
                approving.clear()
                fault = dice.choice([kill_a_worker, fill_the_disk])
                hit = attempt(fault, within=0.8)
            else:
                fault = dice.choice(FAULTS)
                hit = any(attempt(fault, within=0.2) for _ in range(TRIES))
            if hit:
                hits[fault.__name__] += 1
                log(fault.__name__)

    saboteur = threading.Thread(target=strike)
    saboteur.start()
    try:
        yield hits
    finally:
        over.set()
        approving.set()
        saboteur.join()
