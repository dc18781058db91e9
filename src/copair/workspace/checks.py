"""Runs the user's checks on a tree, in a workspace that no model has touched."""

import shlex
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from copair.base.secrets import MASK, mask
from copair.base.text import duration, listed, one_line, storable
from copair.git.change import changed_files
from copair.sandbox.shell import CommandRunner
from copair.workspace import leftovers, masks, populate, shells
from copair.workspace.workspace import Workspace
from copair.workspace.workspaces import Workspaces

MAX_LOG_BYTES = 100_000_000
TAIL_LINES = 60
TAIL_LINE_WIDTH = 400
LINES_OF_A_PASSED_CHECK = 8
MASK_CHECK = f"copair: no {MASK} in the change"

Tick = Callable[[], None]


class CheckResult(Struct, frozen=True):
    command: str
    passed: bool
    exit_code: int | None
    """None if it ran out of time."""
    seconds: float
    output: str
    """The last lines of the output. `log` has all of it."""
    log: Path
    tolerated: bool = False
    """Whether the check failed before any edit too, and so does not block."""
    rewrote: list[str] = []
    """The tracked files that it changed, and those that it generated along with them."""
    tree: str | None = None
    """The tree with those changes, on which it was run again."""

    @property
    def verdict(self) -> str:
        if self.passed:
            return "passed"
        if self.tolerated:
            return "FAILED (tolerated)"
        return "FAILED"

    @property
    def exit_description(self) -> str:
        if self.exit_code is None:
            return "ran out of time"
        return f"exit code {self.exit_code}"

    @property
    def blocks(self) -> bool:
        return not self.passed and not self.tolerated


def describe_failures(results: list[CheckResult]) -> str | None:
    """Return a sentence that names the checks which block, if any do."""
    failed = [f"`{one_line(result.command, 80)}`" for result in results if result.blocks]
    if not failed:
        return None
    return f"{listed(failed)} failed."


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

    def run(step_folder: Path) -> list[CheckResult]:
        return _CheckRun(workspaces, step, step_folder, job.check).until_stable(tree, base)

    results = job.step(step, list[CheckResult], run, inputs=[checks.commands, tree])
    return with_tolerance(results, checks.tolerated)


def check_once(workspaces: Workspaces, step: str, tree: str, commands: list[str]) -> list[CheckResult]:
    """Run some of the checks on a tree that will never be applied, as a step of the job. What they write is dropped."""

    def run(step_folder: Path) -> list[CheckResult]:
        return _CheckRun(workspaces, step, step_folder, workspaces.job.check).once(tree, commands)

    return workspaces.job.step(step, list[CheckResult], run, inputs=[commands, tree])


def check_start(workspaces: Workspaces, tree: str) -> list[CheckResult]:
    """Run the checks before any edit, and record which of them fail."""
    results = check_tree(workspaces, "before/checks", tree)
    failed = [result.command for result in results if not result.passed]
    workspaces.checks = replace(workspaces.checks, failed_at_start=failed)
    return results


def with_tolerance(results: list[CheckResult], tolerated: list[str]) -> list[CheckResult]:
    return [replace(result, tolerated=not result.passed and result.command in tolerated) for result in results]


def find_masks(workspaces: Workspaces, base: str, tree: str) -> CheckResult | None:
    """Return a failed check if the change would put a mask where a secret was."""
    store = workspaces.store
    if not masks.may_add_masks(store, base, tree):
        return None
    paths = masks.files_with_masks(
        store, base, tree, secrets=workspaces.secrets, is_wanted=workspaces.checks.allows_mask
    )
    if not paths:
        return None
    problem = (
        f"{listed(paths, 20)} now holds {MASK}, which is how output shows a secret, and not what the file said. "
        "Restore those lines with git, and edit around them."
    )
    return CheckResult(
        MASK_CHECK, passed=False, exit_code=1, seconds=0, output=problem, log=workspaces.job.folder.log_file
    )


def report_for_writer(workspaces: Workspaces, base: str, tree: str, on_tick: Tick) -> str:
    """Run the checks as they will be run after the writer's turn, and return their results as text."""
    if masked := find_masks(workspaces, base, tree):
        return described([masked])
    with tempfile.TemporaryDirectory(dir=workspaces.job.folder.path) as step_folder:
        results = _CheckRun(workspaces, "check", Path(step_folder), on_tick).until_stable(tree, base)
    return described(with_tolerance(results, workspaces.checks.tolerated))


def described(results: list[CheckResult], lines_if_passed: int = TAIL_LINES) -> str:
    """Return the results with their output, for a prompt."""
    blocks = []
    for result in results:
        lines = result.output.split("\n")
        if result.passed:
            verdict = "passed"
            lines = lines[-lines_if_passed:]
        else:
            verdict = f"FAILED, {result.exit_description}"
        if result.tolerated:
            verdict += "; it failed before any edit too, and does not block"
        if result.rewrote and result.tree:
            verdict += f"; it rewrote {listed(result.rewrote)}, which becomes part of the change"
        blocks.append("\n".join([f"$ {result.command}", *lines, f"[{verdict}]"]))
    return "\n\n".join(blocks)


def run_logged(
    shell: CommandRunner, command: str, *, script: str, log_folder: Path, seconds: float, on_tick: Tick
) -> CheckResult:
    """Run `script`, which carries `command` out, and keep its masked output in `log_folder`."""
    tail: deque[str] = deque(maxlen=TAIL_LINES)
    started = time.monotonic()
    log_folder.mkdir(parents=True, exist_ok=True)
    with (log_folder / "output.log").open("w", encoding="utf-8", buffering=1) as log:
        room = MAX_LOG_BYTES

        def keep(line: str) -> None:
            nonlocal room
            room -= len(line) + 1
            if room >= 0:
                print(line, file=log)
            tail.append(line[:TAIL_LINE_WIDTH])

        code = shell.run(["sh", "-c", script], seconds, keep, on_tick, keeps_colour=False)
    if code is None:
        tail.append(f"[stopped after {duration(seconds)}, the limit in checks.timeout_seconds]")
    elapsed = round(time.monotonic() - started, 1)
    return CheckResult(
        command=mask(command),
        passed=code == 0,
        exit_code=code,
        seconds=elapsed,
        output="\n".join(tail),
        log=log_folder / "output.log",
    )


class _CheckRun:
    """The checks on one tree. If they rewrite it, they are run again on the result."""

    def __init__(self, workspaces: Workspaces, step: str, step_folder: Path, on_tick: Tick) -> None:
        self._workspaces = workspaces
        self._step = step
        self._step_folder = step_folder
        self._on_tick = on_tick
        self._named: set[str] = set()

    def until_stable(self, tree: str, base: str | None) -> list[CheckResult]:
        workspaces = self._workspaces
        edited = set()
        if base:
            edited = {entry.path for entry in changed_files(workspaces.store, base, tree)}
        with self._wait_for_other_jobs():
            first, rewritten = self._run_all(self._step_folder, tree, edited=edited, is_users_own=base is None)
            if rewritten == tree:
                return first
            if _adds_a_secret(workspaces, tree, rewritten):
                return [_fail_if_it_rewrote(result, "wrote a secret into") for result in first]
            second, rewritten_again = self._run_all(
                self._step_folder / "again", rewritten, edited=edited, is_users_own=False
            )
        if rewritten_again != rewritten:
            return [_fail_if_it_rewrote(result, "changes these again on every run:") for result in second]
        return [
            replace(later, rewrote=earlier.rewrote, tree=rewritten)
            for earlier, later in zip(first, second, strict=True)
        ]

    def once(self, tree: str, commands: list[str]) -> list[CheckResult]:
        with self._wait_for_other_jobs(), self._workspaces.clean(tree, self._on_tick) as workspace:
            return list(self._run_each(workspace, commands, self._step_folder))

    def _wait_for_other_jobs(self) -> AbstractContextManager[object]:
        """Take the lock for checks that must run one at a time."""
        workspaces = self._workspaces
        if not workspaces.checks.one_at_a_time:
            return nullcontext()
        return workspaces.job.lock(workspaces.project.state / "locks/checks", "another job's checks")

    def _run_all(
        self, log_folder: Path, tree: str, *, edited: set[str], is_users_own: bool
    ) -> tuple[list[CheckResult], str]:
        """Return the results, and the tree as the checks have left it."""
        workspaces, checks = self._workspaces, self._workspaces.checks
        results = []
        current_tree = tree
        with workspaces.clean(tree, self._on_tick) as workspace:
            for result in self._run_each(workspace, checks.commands, log_folder):
                rewrote = _rewritten_files(workspace, edited)
                rewrote += self._generated_files(workspace, result.command, rewrote)
                if rewrote:
                    current_tree = workspace.tree_with(rewrote)
                results.append(replace(result, rewrote=[storable(path) for path in rewrote]))
            all_finished = all(result.exit_code is not None for result in results)
            if is_users_own and current_tree == tree and all_finished:
                populate.keep_build_output(workspace, tree)
        return results, current_tree

    def _run_each(self, workspace: Workspace, commands: list[str], log_folder: Path) -> Iterator[CheckResult]:
        workspaces, checks = self._workspaces, self._workspaces.checks
        shell = shells.in_workspace(
            workspace, sandboxed=not checks.outside_sandbox, secrets=workspaces.secrets, on_tick=self._on_tick
        )
        for number, command in enumerate(commands, 1):
            workspaces.job.report(self._step, f"running {one_line(mask(command))}", milestone=True)
            script = workspace.relocate(command)
            if checks.folder:
                script = f"cd {shlex.quote('./' + checks.folder)} || exit\n{script}"
            result = run_logged(
                shell,
                command,
                script=script,
                log_folder=log_folder / str(number),
                seconds=checks.timeout_seconds,
                on_tick=self._on_tick,
            )
            workspace.unlock_folders()
            yield result

    def _generated_files(self, workspace: Workspace, command: str, rewrote: list[str]) -> list[str]:
        """Return the new files that are of the same type as one that the check rewrote, and name the others.

        A generator that adds or renames a file would otherwise leave half of its work out of the change.
        """
        created = leftovers.new_source_files(workspace, self._workspaces.state.generated)
        types = {PurePosixPath(path).suffix for path in rewrote}
        generated = [path for path in created if PurePosixPath(path).suffix in types]
        others = [path for path in created if path not in generated and path not in self._named]
        if others:
            self._named.update(others)
            self._workspaces.add_notices(
                f"`{one_line(command, 80)}` creates {storable(listed(others))}, which is no part of the change."
            )
        return generated


def _rewritten_files(workspace: Workspace, edited: set[str]) -> list[str]:
    """Return the tracked or edited files that a check has changed.

    A log or a program that merely lies in the user's checkout, untracked, is no part of the change.
    """
    relevant = workspace.tracked_files | edited
    return [path for path in workspace.modified_files() if path in relevant and not workspace.stays_as_copied(path)]


def _adds_a_secret(workspaces: Workspaces, before: str, after: str) -> bool:
    """Tell whether a check has copied a value from a secret file to where the writer would read it."""
    entries = changed_files(workspaces.store, before, after, renames=False)
    with workspaces.store.blobs() as blobs:
        for entry in entries:
            old, new = (blobs.read(version.object_id).data if version else b"" for version in entry)
            if any(value.encode() in new and value.encode() not in old for value in workspaces.secrets):
                return True
    return False


def _fail_if_it_rewrote(result: CheckResult, what_it_did: str) -> CheckResult:
    if not result.rewrote:
        return result
    output = f"{result.output}\n[this check {what_it_did} {listed(result.rewrote)}]"
    return replace(result, passed=False, output=output.lstrip())
