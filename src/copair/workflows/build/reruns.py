"""Runs the scripts of a build's findings again, on each later version of the work."""

from pathlib import Path

from copair.base import records
from copair.git.change import changed_files, renamed_secrets
from copair.workflows.build.model import Request, TrackedFinding
from copair.workflows.review.findings import Finding, ScriptRun
from copair.workflows.review.proof import scripts
from copair.workspace.sides import Side, Sides, SideTree
from copair.workspace.workspaces import Workspaces


class Reruns:
    """Scripts run in copies of the build's own base, which has its dependencies. A tree's result is kept."""

    def __init__(self, workspaces: Workspaces, request: Request) -> None:
        self._workspaces = workspaces
        self._request = request
        self._runs: dict[tuple[str, str], ScriptRun] = {}
        """By tree and script."""

    def sides(self, trees: dict[Side, str]) -> Sides:
        workspaces, request = self._workspaces, self._request
        commit, _ = workspaces.context.head
        renamed = renamed_secrets(changed_files(workspaces.store, request.start.tree, trees["new"]))
        versions = {side: SideTree(tree, commit) for side, tree in trees.items()}
        return Sides(lambda: workspaces, versions, [*request.withheld, *renamed])

    def remember(self, tree: str, findings: list[Finding]) -> None:
        """Keep the runs by which findings were proved on `tree`."""
        for finding in findings:
            if finding.repro and finding.proof and finding.proof.new:
                self._runs.setdefault((tree, finding.repro), finding.proof.new)

    def run_all(self, step: str, tree: str, findings: list[TrackedFinding]) -> dict[str, ScriptRun]:
        """Return, by id, how each finding's script does on `tree`, if that can tell anything."""
        return {
            finding.id: self._run(step, tree, finding.repro)
            for finding in findings
            if finding.repro and finding.has_telling_script
        }

    def failing(self, step: str, tree: str, findings: list[TrackedFinding]) -> list[TrackedFinding]:
        runs = self.run_all(step, tree, findings)
        return [finding for finding in findings if finding.id in runs and not runs[finding.id].passed]

    def _run(self, step: str, tree: str, script: str) -> ScriptRun:
        """Run a script as a step. It passes only if it passes each time, so that luck fixes nothing."""
        job, seconds = self._workspaces.job, self._request.script_seconds
        assert seconds

        def run(_: Path) -> ScriptRun:
            job.report(step, "running a finding's script again", milestone=True)
            sides = self.sides({"new": tree})
            for _attempt in range(scripts.RUNS_ON_EACH_SIDE):
                latest = scripts.run_once(sides, "new", script, seconds=seconds, on_tick=job.check)
                if not latest.passed:
                    break
            return latest

        if (tree, script) not in self._runs:
            name = f"{step}/script-{records.digest([tree, script])[:12]}"
            self._runs[tree, script] = job.step(name, ScriptRun, run)
        return self._runs[tree, script]


def fixes_to_keep(findings: list[TrackedFinding], request: Request) -> list[TrackedFinding]:
    """Return the findings that were proved fixed, and would block if they came back."""
    return [finding for finding in findings if finding.is_proved_fixed and finding.is_serious(request.fail_on)]
