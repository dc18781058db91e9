"""A scripted user, who does what copair's messages say until the work is done, and checks that they are true."""

import json
import re
import threading
import time
from contextlib import suppress

from copair.base.errors import Exit
from tests.chaos import leaks

MAX_TRIES = 200
JOB_ID = r"(?:Job|jobs wait) (\d{8}-\d{6}-[0-9a-f]{7})"
FULL_DISK = r"No space left|disk is full|disk I/O error"
SECONDS_TO_WAIT_AT_ONCE = 60
SECONDS_FOR_A_JOB = 3600


class User:
    def __init__(self, world, log, relay):
        self.world, self.log = world, log
        self.relay = relay
        """The way to the board, if that is on PostgreSQL."""
        self.may_help = False
        """Whether a fault may have struck that copair cannot get over by itself."""
        self.announced = set()
        """Every job whose id a command has printed."""
        self.complaints_of_a_full_disk = 0
        self.approving = threading.Event()
        self._started = set()

    def run(self, *args):
        """Return what the command printed, or None if it was killed first."""
        assert self.may_help or not {"resume", "reply"} & set(args), f"a job needed help: copair {' '.join(args)}"
        if args[0] == "approve":
            self.approving.set()
        run = self.world.copair(*args, "--json")
        self.hear(f"copair {' '.join(args)}", run)
        if args[:2] != ("jobs", "wait"):  # which repeats what a job has met, perhaps long ago
            self.note_any_full_disk(run.err)
        assert self.may_help or run.code not in (Exit.FAILED, Exit.REFUSED), f"a command needed help: {run.err}"
        with suppress(json.JSONDecodeError):
            if run.json is None or run.code < 0:
                return None
            return run
        assert run.code != 0, f"exit 0 without a result: {run.out!r}"
        return None

    def hear(self, command, run):
        """Check and note what a command has printed."""
        self.log(f"{command} -> {run.code} {run.err.strip()[-300:]}")
        printed = run.out + run.err
        leaks.require_none(printed, f"the output of {command}")
        assert "Traceback" not in run.err, run.err
        assert "copair has a bug" not in printed, printed
        self.announced.update(re.findall(JOB_ID, run.err))

    def note_any_full_disk(self, message):
        if re.search(FULL_DISK, message):
            self.complaints_of_a_full_disk += 1

    def retry(self, *args):
        """Repeat a command until it succeeds, and return its JSON. The command must be safe to repeat."""
        for _ in range(MAX_TRIES):
            if (run := self.run(*args)) and run.code == 0:
                return run.json
            time.sleep(0.2)
        raise AssertionError(f"`copair {' '.join(args)}` never worked again")

    def start(self, kind, *args):
        """Start a job, and return its id. A command that died early has started either all of it or none."""
        for _ in range(MAX_TRIES):
            run = self.run(kind, *args, "--background")
            if run and run.job:
                jobs = {run.job}
            else:
                jobs = {job["job"] for job in self.retry("jobs", "list", "--all") if job["kind"] == kind}
            for job in jobs - self._started:
                self._started.add(job)
                self.announced.add(job)
                return job
        raise AssertionError("the job never started")

    def settle(self, job, at_gate=None, judge=lambda run: None):
        """See a job through, and return its last report. `at_gate` gives a gate's answer; `judge` sees each report."""
        give_up_at = time.monotonic() + SECONDS_FOR_A_JOB
        for _ in range(MAX_TRIES):
            assert time.monotonic() < give_up_at, f"a job was lost: {job} hangs"
            run = self.run("jobs", "wait", job, "--timeout", str(SECONDS_TO_WAIT_AT_ONCE))
            if not (run and run.job):
                continue
            judge(run)
            state = run.json["state"]
            assert run.code != 0 or state == "done", f"exit 0 for a job that is {state}"
            assert (run.error or {}).get("kind") != "unavailable", f"a passing fault ended a job: {run.error}"
            if state in ("done", "cancelled"):
                return run
            if run.json["gate"]:
                answered = self.run(*at_gate(run))
                if answered and answered.json["state"] == "cancelled":
                    return answered
            elif state != "running":
                self.run("jobs", "resume", job, "--background")
        raise AssertionError(f"a job was lost: {job} never ended")
