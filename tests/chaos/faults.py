"""The faults after which a user may have to help. Each is done from outside, and returns whether it hit anything.

An episode has a process namespace and a small disk of its own, so every process and every byte here is its own.
"""

import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.chaos import processes

SPARE_BYTES = 8_000_000


def _kill_one(dice, candidates):
    if not candidates:
        return False
    victim = dice.choice(candidates)
    victim.suspend()  # so that it cannot end by itself after the next line
    is_alive = victim.status() != psutil.STATUS_ZOMBIE
    victim.kill()
    with suppress(psutil.NoSuchProcess):  # the next fault must not take this death for its own doing
        while victim.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.005)
    return is_alive


def kill_a_worker(user, dice):
    return _kill_one(dice, processes.workers())


def kill_a_worker_in_mid_copy(user, dice):
    return _kill_one(dice, processes.copying_workers())


def kill_an_agent(user, dice):
    return _kill_one(dice, processes.agents())


def kill_a_supervisor(user, dice):
    return _kill_one(dice, processes.supervisors())


def kill_a_check_or_script(user, dice):
    return _kill_one(dice, processes.checks())


def kill_a_command_or_hook(user, dice):
    return _kill_one(dice, processes.working_commands(user.world))


def cut_a_stream(user, dice):
    """End an agent's output in the middle of what it was saying."""

    def cut(agent, data):
        agent.kill()
        return data[: dice.randrange(len(data))]

    return _tamper(dice, cut)


def corrupt_a_stream(user, dice):
    """Drop some bytes of an agent's output, or put others in between, and let the agent go on."""

    def corrupt(_, data):
        start = dice.randrange(len(data))
        noise = dice.choice([b"\0" * 8, b"\xff\xfe", b"\n", b"warning: retrying\n", b'{"type":', dice.randbytes(20)])
        return data[:start] + noise + data[start + dice.choice([0, 1, 30, 3000]) :]

    return _tamper(dice, corrupt)


def _tamper(dice, damage):
    """Hold the worker still, take out of the pipe what its agent has written, and put it back damaged."""
    if not (agents := processes.agents()):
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


def fill_the_disk(user, dice):
    """Fill for a moment the disk of the repository, the records, the workspaces and the agents' homes.

    It has hit if a command says that the disk is full, or if a job dies meanwhile.
    """
    if not processes.other_processes():
        return False
    jobs, complaints = processes.running_jobs(user.world), user.complaints_of_a_full_disk

    def was_met():
        return user.complaints_of_a_full_disk > complaints or any(map(_died_of_the_disk, jobs))

    with _shrunk(user.world.root.parent), (user.world.root / "filler").open("wb") as filler:
        Path(filler.name).unlink()
        until = time.monotonic() + dice.uniform(0.1, 1.5)
        while time.monotonic() < until and not was_met():  # it also takes whatever is freed meanwhile
            disk = os.statvfs(user.world.root)
            with suppress(OSError):
                os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, disk.f_bavail * disk.f_frsize)
            time.sleep(0.03)
    time.sleep(0.2)  # for a job to record its failure
    return was_met()


def fill_the_disk_in_mid_copy(user, dice):
    return bool(processes.copying_workers()) and fill_the_disk(user, dice)


def _died_of_the_disk(job):
    error = job.status().error
    return error is not None and (error.kind == "crashed" or "No space left" in error.message)


@contextmanager
def _shrunk(mount):
    """Leave a disk little more than it holds, since filling it all would take long."""

    def resize(size):
        return subprocess.run(["mount", "-o", f"remount,size={size}", mount], capture_output=True)

    disk = os.statvfs(mount)
    resize((disk.f_blocks - disk.f_bfree) * disk.f_frsize + SPARE_BYTES)  # refused if it has outgrown that already
    try:
        yield
    finally:
        resize(disk.f_blocks * disk.f_frsize).check_returncode()


TO_COMMANDS = [kill_a_command_or_hook] * 3 + [fill_the_disk]
TO_JOBS = [kill_a_worker, kill_an_agent, cut_a_stream, corrupt_a_stream] * 2
TO_JOBS += [kill_a_supervisor, kill_a_check_or_script, kill_a_command_or_hook, fill_the_disk]
TO_COPIES = [kill_a_worker_in_mid_copy, fill_the_disk_in_mid_copy]
TO_APPROVALS = [kill_a_worker, fill_the_disk]
