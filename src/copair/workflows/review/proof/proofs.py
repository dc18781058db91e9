"""Runs a finding's script before and after the change, and says what that shows."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from copair.base import records
from copair.base.errors import Failure
from copair.base.text import one_line
from copair.jobs.job import Job, Stop
from copair.workflows.review.findings import KEPT_BEING_KILLED, NO_WORKSPACE, Finding, Proof, ScriptRun
from copair.workflows.review.proof import careless, scripts
from copair.workspace.sides import Sides

MAX_SCRIPT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Prover:
    """Proves scripts against one change."""

    job: Job
    sides: Sides | None
    """None where running code is turned off."""
    seconds: float
    changed: Collection[str]

    @property
    def obstacle(self) -> str | None:
        """Why no script at all can be run."""
        if self.sides is None:
            return "running code was turned off"
        from copair.sandbox import backend

        if backend.problem():
            return "this machine has no sandbox"
        return None

    def prove_all(self, step: str, findings: list[Finding]) -> list[Finding]:
        """Return the findings, with a proof for each script that has none yet."""
        return [self._proved(step, finding) for finding in findings]

    def prove(self, step: str, script: str) -> Proof:
        """Run a script twice on each side. Under one `step`, the same script is only ever proved once."""
        if reason := self.obstacle or _flaw(script, self.changed):
            return Proof("not_run", reason=reason)
        sides = self.sides
        assert sides

        def run(_: Path) -> Proof:
            self.job.report(step, "running a finding's script", milestone=True)
            runs = scripts.run_twice_on_each_side(sides, script, self.seconds, self.job.check)
            return judge(old=runs.get("old", []), new=runs["new"], seconds=self.seconds)

        try:
            return self.job.step(f"{step}/proof-{records.digest(script)[:12]}", Proof, run)
        except Stop:
            raise
        except (Failure, OSError) as error:
            self.job.check()
            return Proof("not_run", reason=f"{NO_WORKSPACE}: {one_line(str(error), 300)}")

    def _proved(self, step: str, finding: Finding) -> Finding:
        if not finding.repro or finding.proof or finding.status == "withdrawn":
            return finding
        return replace(finding, proof=self.prove(step, finding.repro))


def judge(*, old: list[ScriptRun], new: list[ScriptRun], seconds: float) -> Proof:
    """Return what a script's runs show. `old` is empty where there is no earlier version."""
    before, after = _worst(old), _worst(new)
    assert after
    if any(run.was_killed for run in (*old, *new)):
        return Proof("not_run", before, after, reason=KEPT_BEING_KILLED)
    for runs, when in ((new, "after"), (old, "before")):
        if len({run.passed for run in runs}) > 1:
            return Proof("flaky", before, after, reason=f"it passed once and failed once {when} the change")
    if after.passed:
        return Proof("not_reproduced", before, after)
    if before is None:
        return Proof("fails_both", before, after, reason="whole files were reviewed, so there is no earlier version")
    if not before.passed:
        return Proof("fails_both", before, after)
    if after.exit_code is None and before.seconds > seconds / 2:
        return Proof("flaky", before, after, reason="it came near its deadline before the change too")
    return Proof("regression", before, after)


def _worst(runs: list[ScriptRun]) -> ScriptRun | None:
    """Return the run to show for a side: a failed one, if there is any."""
    return min(runs, key=lambda run: run.passed, default=None)


def _flaw(script: str, changed: Collection[str]) -> str | None:
    """Return why a script is not worth running."""
    if len(script) > MAX_SCRIPT_CHARACTERS or "\0" in script:
        return f"a script is text of at most {MAX_SCRIPT_CHARACTERS:,} characters"
    if careless.only_reads_source(script, changed):
        return "it reads the source, and does not run it"
    return None
