"""Someone who does what copair's messages say until the work is done, and who notices when one of them lies."""

import json
import re
import threading
import time
from contextlib import suppress

PATIENCE = 80
JOB_ID = r"(?:Job|jobs wait) (\d{8}-\d{6}-[0-9a-f]{7})"


class User:
    def __init__(self, world, log):
        self.world, self.log = world, log
        self.announced = set()
        """Every job whose id a command has printed."""
        self.approving = threading.Event()

    def run(self, *args):
        """What the command printed, or None if it was killed first."""
        if args[0] == "approve":
            self.approving.set()
        run = self.world.copair(*args, "--json")
        self.log(f"copair {' '.join(args)} -> {run.code} {run.err.strip()[-300:]}")
        self.announced.update(re.findall(JOB_ID, run.err))
        assert "Traceback" not in run.err and "copair has a bug" not in run.err, run.err
        with suppress(json.JSONDecodeError):
            return run if run.json is not None and run.code >= 0 else None
        assert run.code != 0, f"exit 0 without a result: {run.out!r}"
        return None

    def insist(self, *args):
        """For commands that are safe to repeat."""
        for _ in range(PATIENCE):
            if (run := self.run(*args)) and run.code == 0:
                return run.json
            time.sleep(0.2)
        raise AssertionError(f"`copair {' '.join(args)}` never worked again")

    def start(self, kind, *args):
        """The id of the job. A command that died early has started either all of it or none."""
        for _ in range(PATIENCE):
            run = self.run(kind, *args)
            if run and run.job:
                return run.job
            if started := [job["job"] for job in self.insist("jobs", "list", "--all") if job["kind"] == kind]:
                return started[0]
        raise AssertionError("the job never started")

    def settle(self, job, at_gate=None, judge=lambda run: None):
        """The job's last word. `at_gate` gives the command that answers a gate, and `judge` sees every report."""
        command = ["jobs", "wait", job]
        for _ in range(PATIENCE):
            run, cancelled, command = self.run(*command), "cancel" in command, ["jobs", "wait", job]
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
