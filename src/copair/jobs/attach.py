"""Hands a job's conversation to the user, in the agent's own interface."""

import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from copair.agents import drivers
from copair.base import records
from copair.base.errors import Exit, Refused
from copair.base.process.locks import try_lock
from copair.jobs import control
from copair.jobs.conversation import LastTurn
from copair.jobs.folder import JobFolder


def last_turn(folder: JobFolder) -> LastTurn:
    if folder.stored().kind == "work":
        raise Refused(f"A run has no conversation of its own. `copair jobs show {folder.id}` names its builds.")
    turn = records.read_optional(folder.last_turn_file, LastTurn)
    if not turn:
        raise Refused(f"Job {folder.id} has no conversation yet. `copair jobs show {folder.id}` shows its state.")
    return turn


def command(turn: LastTurn) -> list[str]:
    name = turn.model_choice.agent
    return drivers.agent(name).interactive(drivers.executable(name), turn.model_choice, turn.thread_id)


def attach(folder: JobFolder) -> int:
    """Stop the job, open its conversation in the agent's own interface, and return that program's exit code.

    No job can use the conversation meanwhile.
    """
    command(last_turn(folder))  # whatever would be refused is refused before the job is stopped
    was_running = folder.has_worker()
    control.stop_worker(folder)
    with ExitStack() as held:
        held.enter_context(control.take_over(folder))
        if was_running and folder.stored().state in ("running", "cancelled"):
            folder.update(state="waiting", error=None, exit_code=Exit.WAITING)
        turn = last_turn(folder)
        for path in turn.locks:
            lock = try_lock(path)
            if not lock:
                raise Refused("Another job is using that conversation or its folder. `copair jobs list` shows it.")
            held.enter_context(lock)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is the interface's to handle
        cwd = turn.folder if turn.folder.is_dir() else Path.cwd()
        return subprocess.run(command(turn), cwd=cwd, env=drivers.base_environment()).returncode
