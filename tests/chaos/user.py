"""A scripted user, who does what copair's messages say until the work is done, and checks that they are true."""

import json
import re
import threading
import time
from contextlib import suppress

MAX_TRIES = 80
JOB_ID = r"(?:Job|jobs wait) (\d{8}-\d{6}-[0-9a-f]{7})"


class User:
    def __init__(self, world, log):
        self.world, self.log = world, log
        self.announced = set()
        """Every job whose id a command has printed."""
        self.approving = threading.Event()

    def run(self, *args):
        """Return what the command printed, or None if it was killed first."""
        if args[0] == "approve":
            self.approving.set()
        run = self.world.copair(*args, "--json")
        self.log(f"copair {' '.join(args)} -> {run.code} {run.err.strip()[-300:]}")
        self.announced.update(re.findall(JOB_ID, run.err))
        assert "Traceback" not in run.err, run.err
        assert "copair has a bug" not in run.err, run.err
        with suppress(json.JSONDecodeError):
            if run.json is None or run.code < 0:
                return None
            return run
        assert run.code != 0, f"exit 0 without a result: {run.out!r}"
        return None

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
            run = self.run(kind, *args)
            if run and run.job:
                return run.job
            if started := [job["job"] for job in self.retry("jobs", "list", "--all") if job["kind"] == kind]:
                return started[0]
        raise AssertionError("the job never started")

    def settle(self, job, at_gate=None, judge=lambda run: None):
        """See a job through, and return its last report. `at_gate` gives a gate's answer; `judge` sees each report."""
        command = ["jobs", "wait", job]
        for _ in range(MAX_TRIES):
            run = self.run(*command)
            cancelled = "cancel" in command
            command = ["jobs", "wait", job]
            if not (run and run.job):
                continue
            judge(run)
            state = run.json["state"]
            assert run.code != 0 or state == "done" or cancelled, f"exit 0 for a job that is {state}"
            if state in ("done", "cancelled"):
                return run
            if run.json["gate"]:
                command = at_gate(run)
            elif state != "running":
                command = ["jobs", "resume", job]
        raise AssertionError(f"a job was lost: {job} never ended")
