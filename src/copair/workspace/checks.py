"""Runs the user's checks on a tree, in a workspace that no model has touched."""

import shlex
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base.secrets import MASK, mask
from copair.base.text import duration, listed, one_line, storable
from copair.git.change import changed_files
from copair.git.store import join_paths
from copair.sandbox.shell import Shell
from copair.workspace import masks
from copair.workspace.workspace import Workspace
from copair.workspace.workspaces import Workspaces

MAX_LOG_BYTES = 100_000_000
TAIL_LINES = 60
TAIL_LINE_WIDTH = 400
MASK_CHECK = f"copair: no {MASK} in the change"

Tick = Callable[[], None]


class CheckResult(Struct, frozen=True):
    command: str
    passed: bool
    exit_code: int | None
    """None if it ran out of time."""
    seconds: float
    output: str
    """Its last lines. `log` has them from the first."""
    log: Path
    tolerated: bool = False
    """It fails, but did so before any edit too, and does not block."""
    rewrote: list[str] = []
    """The tracked files that it changed."""
    tree: str | None = None
    """The tree with those changes, on which it was run again."""

    @property
    def verdict(self) -> str:
        if self.passed:
            return "passed"
        return "FAILED (tolerated)" if self.tolerated else "FAILED"

    @property
    def blocks(self) -> bool:
        return not self.passed and not self.tolerated


def failures(results: list[CheckResult]) -> str | None:
    """Return a sentence that names the checks which block, if any do."""
    failed = [f"`{one_line(result.command, 80)}`" for result in results if result.blocks]
    return f"{listed(failed)} failed." if failed else None


def checked_tree(results: list[CheckResult], given: str) -> str:
    """Return the tree that the results are for: the given one, with whatever the checks rewrote."""
    return next((result.tree for result in results if result.tree), given)


def check_tree(workspaces: Workspaces, step: str, tree: str, base: str | None = None) -> list[CheckResult]:
    """Run the checks on `tree`, as a step of the job. Without a `base`, the tree is the user's own."""
    job, checks = workspaces.job, workspaces.checks
    if base and (masked := find_masks(workspaces, base, tree)):
        return [masked]
    if not checks.commands:
        return []

    def run(record: Path) -> list[CheckResult]:
        return _CheckRun(workspaces, step, record, job.check).until_stable(tree, base)

    results = job.step(step, list[CheckResult], run, [checks.commands, tree])
    return with_tolerance(results, checks.tolerated)


def with_tolerance(results: list[CheckResult], tolerated: list[str]) -> list[CheckResult]:
    return [replace(result, tolerated=not result.passed and result.command in tolerated) for result in results]


def find_masks(workspaces: Workspaces, base: str, tree: str) -> CheckResult | None:
    """Return a failed check if the change would put a mask where a secret was."""
    store = workspaces.store
    if not masks.may_add_masks(store, base, tree):
        return None
    if not (paths := masks.files_with_masks(store, base, tree, workspaces.secrets, workspaces.checks.allows_mask)):
        return None
    problem = (
        f"{listed(paths, 20)} now holds {MASK}, which is how output shows a secret, and not what the file said. "
        "Restore those lines with git, and edit around them."
    )
    return CheckResult(MASK_CHECK, False, 1, 0, problem, workspaces.job.folder.log_file, rewrote=[])


def report_for_writer(workspaces: Workspaces, base: str, tree: str, on_tick: Tick) -> str:
    """Run the checks as they will be run after the writer's turn, and return their results as text."""
    if masked := find_masks(workspaces, base, tree):
        return described([masked])
    with tempfile.TemporaryDirectory(dir=workspaces.job.folder.path) as record:
        results = _CheckRun(workspaces, "check", Path(record), on_tick).until_stable(tree, base)
    return described(with_tolerance(results, workspaces.checks.tolerated))


def described(results: list[CheckResult], lines_if_passed: int = TAIL_LINES) -> str:
    """Return the results with their output, for a prompt."""
    blocks = []
    for result in results:
        ending = "ran out of time" if result.exit_code is None else f"exit code {result.exit_code}"
        verdict = "passed" if result.passed else f"FAILED, {ending}"
        if result.tolerated:
            verdict += "; it failed before any edit too, and does not block"
        if result.rewrote and result.tree:
            verdict += f"; it rewrote {listed(result.rewrote)}, which becomes part of the change"
        lines = result.output.split("\n")[-lines_if_passed if result.passed else 0 :]
        blocks.append("\n".join([f"$ {result.command}", *lines, f"[{verdict}]"]))
    return "\n\n".join(blocks)


def run_logged(shell: Shell, command: str, script: str, record: Path, seconds: float, on_tick: Tick) -> CheckResult:
    """Run `script`, which carries `command` out, and keep its masked output in the folder `record`."""
    tail: deque[str] = deque(maxlen=TAIL_LINES)
    started = time.monotonic()
    record.mkdir(parents=True, exist_ok=True)
    with (record / "output.log").open("w", encoding="utf-8", buffering=1) as log:
        room = MAX_LOG_BYTES

        def keep(line: str) -> None:
            nonlocal room
            room -= len(line) + 1
            if room >= 0:
                print(line, file=log)
            tail.append(line[:TAIL_LINE_WIDTH])

        code = shell.run(["sh", "-c", script], seconds, keep, on_tick)
    if code is None:
        tail.append(f"[stopped after {duration(seconds)}, the limit in checks.timeout_seconds]")
    elapsed = round(time.monotonic() - started, 1)
    return CheckResult(mask(command), code == 0, code, elapsed, "\n".join(tail), record / "output.log")


class _CheckRun:
    """The checks on one tree. If they rewrite it, they are run again on the result."""

    def __init__(self, workspaces: Workspaces, step: str, record: Path, on_tick: Tick) -> None:
        self._workspaces = workspaces
        self._step = step
        self._record = record
        self._on_tick = on_tick

    def until_stable(self, tree: str, base: str | None) -> list[CheckResult]:
        workspaces = self._workspaces
        edited = {entry.path for entry in changed_files(workspaces.store, base, tree)} if base else set()
        turn = workspaces.project.state / "locks/checks"
        with workspaces.job.lock(turn, "another job's checks") if workspaces.checks.one_at_a_time else nullcontext():
            first, rewritten = self._run_all(self._record, tree, edited, is_users_own=base is None)
            if rewritten == tree:
                return first
            if _adds_a_secret(workspaces, tree, rewritten):
                return [_failed(one, "wrote a secret into") if one.rewrote else one for one in first]
            second, again = self._run_all(self._record / "again", rewritten, edited, is_users_own=False)
        if again != rewritten:
            return [_failed(one, "changes these again on every run:") if one.rewrote else one for one in second]
        return [replace(now, rewrote=then.rewrote, tree=rewritten) for then, now in zip(first, second, strict=True)]

    def _run_all(self, record: Path, tree: str, edited: set[str], is_users_own: bool) -> tuple[list[CheckResult], str]:
        """Return the results, and the tree as the checks have left it."""
        workspaces, checks, results = self._workspaces, self._workspaces.checks, []
        with workspaces.clean(tree, self._on_tick) as workspace:
            shell = workspace.shell(not checks.outside_sandbox, workspaces.secrets, self._on_tick)
            now = tree
            for number, command in enumerate(checks.commands, 1):
                workspaces.job.report(self._step, f"running {one_line(mask(command))}", milestone=True)
                script = workspace.relocated(command)
                if checks.folder:
                    script = f"cd {shlex.quote('./' + checks.folder)} || exit\n{script}"
                result = run_logged(shell, command, script, record / str(number), checks.timeout_seconds, self._on_tick)
                # A log or a program that merely lies in the user's checkout, untracked, is not theirs to keep.
                counted = workspace.tracked_files | edited
                rewrote = [
                    path
                    for path in workspace.modified_files()
                    if path in counted and not workspace.stays_as_copied(path)
                ]
                now = tree_with(workspace, rewrote) if rewrote else now
                results.append(replace(result, rewrote=[storable(path) for path in rewrote]))
            if is_users_own and now == tree and all(result.exit_code is not None for result in results):
                workspace.keep_what_was_built(tree)
        return results, now


def tree_with(workspace: Workspace, paths: Sequence[str]) -> str:
    """Return the tree that was laid out in a workspace, with these files as they now are."""
    workspace.store.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=join_paths(paths))
    return workspace.store.line("write-tree")


def _adds_a_secret(workspaces: Workspaces, before: str, after: str) -> bool:
    """Tell whether a check has copied a value from a secret file to where the writer would read it."""
    entries = changed_files(workspaces.store, before, after, renames=False)
    with workspaces.store.blobs() as blobs:
        for entry in entries:
            old, new = (blobs.read(version.object_id).data if version else b"" for version in entry)
            if any(value.encode() in new and value.encode() not in old for value in workspaces.secrets):
                return True
    return False


def _failed(result: CheckResult, what_it_did: str) -> CheckResult:
    return replace(
        result, passed=False, output=f"{result.output}\n[this check {what_it_did} {listed(result.rewrote)}]".lstrip()
    )
