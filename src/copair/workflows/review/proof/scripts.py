"""Runs a reviewer's script in the sandbox, each time in a clean workspace."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from copair.base.text import duration
from copair.git.change import changed_files
from copair.git.store import Store
from copair.git.update import without_changes_to
from copair.jobs.job import Job
from copair.sandbox import backend, shell
from copair.sandbox.output import OutputBuffer
from copair.workflows.review.evidence import Evidence
from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.model import Request
from copair.workspace.sides import Side, Sides, SideTree, workspaces_for_trials

RUNS_ON_EACH_SIDE = 2
TRIES_IF_KILLED = 3
MAX_OUTPUT_CHARACTERS = 4000
SECONDS_BETWEEN_TICKS = 0.1

Tick = Callable[[], None]

_HOSTS_PORTS = threading.Lock()


def sides_of(job: Job, request: Request, resources: ExitStack) -> Sides | None:
    """Return the sides of a review job's change, or None if it runs no code."""
    run, evidence = request.run, request.evidence
    if run is None:
        return None
    store = Store(request.source, job.folder.store)
    versions: dict[Side, SideTree] = {"new": SideTree(tree_to_run(store, evidence, "new"), run.head)}
    if not evidence.whole_files:
        versions["old"] = SideTree(tree_to_run(store, evidence, "old"), request.base or run.head)
    open_workspaces = partial(
        workspaces_for_trials,
        job,
        request.source,
        head=run.head,
        settings=run.workspace,
        carry=run.carry,
        permissions=request.permissions,
        resources=resources,
    )
    return Sides(open_workspaces, versions, evidence.withheld, edited=evidence.touched)


def tree_to_run(store: Store, evidence: Evidence, side: Side) -> str:
    """Return a side's tree with the files of its changed submodules, and nothing that was made only for reading."""
    tree, shown = evidence.base_tree if side == "old" else evidence.tree, evidence.as_shown(side)
    if shown == tree:
        return tree
    for_reading = [entry.path for entry in changed_files(store, tree, shown, renames=False) if entry.old and entry.new]
    if evidence.deleted_folder:
        for_reading.append(evidence.deleted_folder)
    if not for_reading:
        return shown
    return without_changes_to(store, tree, shown, for_reading)


def run_twice_on_each_side(sides: Sides, script: str, seconds: float, on_tick: Tick) -> dict[Side, list[ScriptRun]]:
    """Run a script twice on each side, with the two sides side by side."""
    from concurrent.futures import ThreadPoolExecutor

    def run_twice(side: Side) -> list[ScriptRun]:
        return [run_once(sides, side, script, seconds=seconds, on_tick=on_tick) for _ in range(RUNS_ON_EACH_SIDE)]

    with ThreadPoolExecutor() as threads:
        return dict(zip(sides.versions, threads.map(run_twice, sides.versions), strict=True))


def run_once(sides: Sides, side: Side, script: str, *, seconds: float, on_tick: Tick) -> ScriptRun:
    """Run a script. A run that is killed says nothing about the code, so it is repeated."""
    for _ in range(TRIES_IF_KILLED):
        run = _run(sides, side, script, seconds=seconds, on_tick=on_tick)
        if not run.was_killed:
            break
    return run


def _run(sides: Sides, side: Side, script: str, *, seconds: float, on_tick: Tick) -> ScriptRun:
    output = OutputBuffer(MAX_OUTPUT_CHARACTERS)
    with sides.fresh_shell(side, on_tick) as runner, _ports_to_itself(runner, on_tick):
        started = time.monotonic()
        code = runner.run(shell.script(script), seconds, output.add, on_tick, keeps_colour=False)
        elapsed = round(time.monotonic() - started, 1)
    if code is None:
        output.add(f"[stopped after {duration(seconds)}]")
    return ScriptRun(exit_code=code, output=output.text().replace(f"{runner.folder}/", ""), seconds=elapsed)


@contextmanager
def _ports_to_itself(runner: shell.CommandRunner, on_tick: Tick) -> Iterator[None]:
    """Have scripts take turns where they share the host's network, since two may listen on the same port."""
    if backend.HAS_OWN_LOOPBACK and runner.policy and not runner.policy.network:
        yield
        return
    while not _HOSTS_PORTS.acquire(timeout=SECONDS_BETWEEN_TICKS):
        on_tick()
    try:
        yield
    finally:
        _HOSTS_PORTS.release()
