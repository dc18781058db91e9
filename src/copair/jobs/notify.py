"""Calls the user when a job waits, ends, fails or reaches a limit. Nothing here can change a job or hold one up."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from copair.base.errors import Failure
from copair.base.process.desktop import notice_command
from copair.base.project import Project
from copair.base.secrets import mask
from copair.base.text import one_line
from copair.config import layers
from copair.jobs.folder import Gate, JobFolder, Problem, Record, envelope
from copair.jobs.outcomes import outcome_in_words, plan_questions

SECONDS_BEFORE_A_DESKTOP_NOTICE = 60
SECONDS_FOR_A_NOTIFIER = 30
MAX_DETAIL_CHARACTERS = 500
_HEADLINES = {"waiting": "waits for you", "done": "is done", "failed": "failed", "limit": "reached a limit"}


def job_stopped(folder: JobFolder, project: Project, record: Record, started: float) -> None:
    """Tell the user where a worker that began at `started` has left its job. Of a run's builds, only a question."""
    if record.state == "cancelled" or (record.parent and record.state != "waiting"):
        return
    with suppress(Failure):  # the run's folder may be gone
        if record.parent:
            started = folder.sibling(record.parent).stored().created
    _notify(folder, project, record, started)


def waiting_for_limit(folder: JobFolder, project: Project, limit: Failure) -> None:
    """Tell the user that a job, or the run that it belongs to, sleeps until a usage limit resets. Once for each."""
    if parent := folder.stored().parent:
        folder = folder.sibling(parent)
    with suppress(OSError, Failure):
        (folder.path / f"told-of-limit-{limit.resets_at or 0:.0f}").touch(exist_ok=False)
        problem = Problem(limit.kind, mask(f"{limit.cause} The job goes on once the limit resets."), mask(limit.cause))
        record = msgspec.structs.replace(folder.stored(), error=problem, resets_at=limit.resets_at)
        threading.Thread(target=_notify, args=(folder, project, record, record.created)).start()


def _notify(folder: JobFolder, project: Project, record: Record, started: float) -> None:
    took_long = time.time() - started > SECONDS_BEFORE_A_DESKTOP_NOTICE
    try:
        command = layers.load_with(project, None, "").values.notify.command
        if command:
            _run(["/bin/sh", "-c", command], stdin=_as_json(folder, record))
        elif took_long and (notice := notice_command(_message(folder, record))):
            _run(notice, stdin=b"")
    except (Failure, OSError, ValueError) as error:
        print(mask(f"The notification was not sent: {error}"), file=sys.stderr, flush=True)  # to the job's log


def _event(record: Record) -> str:
    if record.error and record.error.kind in ("usage_limit", "budget"):
        return "limit"
    if record.gate and record.gate.shortfall and record.gate.shortfall.kind == "budget":
        return "limit"
    if record.state in ("waiting", "done"):
        return record.state
    return "failed"


def _message(folder: JobFolder, record: Record) -> str:
    """Return one line for a person to read."""
    detail = outcome_in_words(folder, record)
    if record.error:
        detail = record.error.message
    elif record.gate:
        detail = " ".join([_about_gate(record.gate, outcome=detail), *plan_questions(folder, record)])
    subject = f'The {record.kind} job {record.id} in {Path(record.root).name}, "{one_line(record.title, 60)}",'
    return one_line(f"{subject} {_HEADLINES[_event(record)]}: {one_line(mask(detail), MAX_DETAIL_CHARACTERS)}")


def _about_gate(gate: Gate, outcome: str) -> str:
    sentences = []
    if gate.is_last and outcome:  # at an earlier gate there is no outcome yet
        sentences.append(f"{outcome}.")
    if gate.shortfall:
        sentences.append(gate.shortfall.message)
    return " ".join([*sentences, gate.question])


def _as_json(folder: JobFolder, record: Record) -> bytes:
    fields = {
        **envelope(record),
        "event": _event(record),
        "message": _message(folder, record),
        "project": record.root,
        "run": record.parent,
        "exit_code": record.exit_code,
    }
    if record.gate:
        fields["gate"] = msgspec.structs.replace(record.gate, question=mask(record.gate.question))
    return msgspec.json.encode(fields) + b"\n"


def _run(command: list[str], stdin: bytes) -> None:
    """Run a notifier, and stop it with all that it started if it takes too long."""
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        ) as notifier,
    ):
        try:
            notifier.communicate(stdin, timeout=SECONDS_FOR_A_NOTIFIER)
        except subprocess.TimeoutExpired as error:
            os.killpg(notifier.pid, signal.SIGKILL)
            raise Failure("timeout", f"the notifier did not finish in {SECONDS_FOR_A_NOTIFIER} s.") from error
        if notifier.returncode:
            output.seek(0)
            said = one_line(mask(output.read(100_000).decode(errors="replace")), MAX_DETAIL_CHARACTERS)
            raise Failure("command", f"the notifier exited with {notifier.returncode}. {said}")
