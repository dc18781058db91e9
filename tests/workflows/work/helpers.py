"""A run in this process, on real git and a real board. The tests write what its builds would have left."""

import subprocess

from msgspec.structs import replace

from copair.agents.turn import ModelChoice
from copair.base import records
from copair.base.project import find_project
from copair.board import edits, lifecycle
from copair.board.model import Filter, Task
from copair.config.model import BuildSettings, ExtraPermissions, Timeouts
from copair.git.change import patch
from copair.git.store import Store
from copair.jobs import worker, worker_process
from copair.jobs.folder import GateAnswer, JobFolder, Limits, Record, WorkSoFar
from copair.jobs.job import Job
from copair.workflows.build import model as build
from copair.workflows.work import branch, history
from copair.workflows.work.attempts import attempts_of
from copair.workflows.work.model import Attempt, Request, Result
from copair.workflows.work.workflow import WORK
from copair.workspace.apply import checkout_state
from copair.workspace.check_options import JobChecks

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


def sh(script):
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Run:
    """A run onto the branch `night` of the repository in the current folder."""

    def __init__(self, check=None):
        self.project = find_project()
        lifecycle.create(self.project)
        self.folder = self.new_job("work")
        self.store = Store.create(self.project, self.folder.store)
        model = ModelChoice("codex", None, "low")
        common = build.Request(
            source=self.project,
            task="",
            roles=build.Roles(model, model, model, model, independent=True),
            start=checkout_state(self.store),
            withheld=[],
            dependencies=[],
            guidance="",
            law="",
            day="2027-01-01",
            permissions=ExtraPermissions(),
            timeouts=Timeouts(60, 60),
            settings=BuildSettings(1, "plans", []),
            fail_on="high",
            parallel=1,
            checks=JobChecks(60, commands=[check] if check else [], outside_sandbox=True),
            notices=["A notice of the run."],
        )
        target = branch.choose_target(self.store, "night", None)
        # No task is in this area, so the run starts no build of its own.
        self.request = Request(common, target, areas=["none"], parallel=1, max_tasks=None, lease_seconds=60)
        records.write(self.folder.request_file, self.request)

    def integrate(self, name, script=None, **result_fields):
        """Put a task's commit on the branch, as its build would. By default it writes NAME.txt."""
        folder = self.new_job("build", parent=self.folder.id)
        script = script or f"echo {name} > {name}.txt"
        sh(f"git switch -q night 2>/dev/null || git switch -qc night; {script}; git add -A")
        commit = sh(f"git commit -qm 'Task {name}' -m '{history.job_trailer(folder.id)}'; git rev-parse HEAD")
        sh("git switch -q main")
        with self.board() as board, board.writing():
            task = edits.add(board, Task(name.upper(), f"Task {name}"))
            board.update(task, "integrate", status="integrated", branch="night", commit_id=commit, job=folder.id)
        result = build.Result("", {}, True, "build", "high", outcome="converged", applied=True, commit=commit)
        records.write(folder.result_file, replace(result, **result_fields))
        attempt = Attempt(task.id, task.title, folder.id, slot=1, state="integrated", commit=commit)
        records.write(self.folder.attempts_file, [*attempts_of(self.folder), attempt])

    def work(self):
        """Do what a worker would, but let an exception through, as if the worker had died of it."""
        worker_process.run_workflow(Job(self.folder, self.project), WORK)

    def resume(self):
        worker.resume(self.folder, self.project, Limits())
        self.work()

    def approve(self, as_is=False):
        worker.answer(self.folder, self.project, GateAnswer("approve"), self.gate.id, as_is)
        self.work()

    def board(self):
        return lifecycle.open_board(self.project, "test")

    @property
    def gate(self):
        return self.folder.stored().gate

    @property
    def result(self):
        return records.read(self.folder.result_file, Result)

    @property
    def patch(self):
        work = records.read(self.folder.work_file, WorkSoFar)
        return patch(self.store, work.base, work.tree).decode()

    @property
    def tasks(self):
        with self.board() as board:
            return board.tasks(Filter())

    @property
    def statuses(self):
        return {task.id: task.status for task in self.tasks}

    def new_job(self, kind, **fields):
        folder = JobFolder.create(self.project)
        records.write(folder.record_file, Record(folder.id, kind, "", str(self.project.root), 0, Limits(), **fields))
        return folder


def waiting_run(check=None):
    """Return a run that waits at its last gate with the tasks A and B."""
    run = Run(check)
    run.integrate("a")
    run.integrate("b")
    run.work()
    return run
