"""The user's checks. They run code that a model wrote and nobody has read, so they run inside the write fence."""

import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.agents import commands as sandboxes
from copair.agents import roster, widening
from copair.config import trust
from copair.config.layers import Settings
from copair.config.model import Checks, Widening
from copair.errors import Refused
from copair.process.supervised import output_lines, supervised
from copair.project import Project, is_confined
from copair.secrets import is_secret_variable, mask
from copair.text import duration, listed, one_line
from copair.workspace import carried, editable
from copair.workspace.desk import Desk

SANDBOX_ATTEMPTS = 5
MAX_LOG_BYTES = 100_000_000
TAIL_LINES = 60
TAIL_LINE_WIDTH = 400


class CheckResult(Struct, frozen=True):
    command: str
    passed: bool
    exit_code: int | None
    """None if it ran out of time."""
    seconds: float
    output: str
    """Its last lines. `log` has them from the first."""
    log: Path


class CheckOptions(Struct, frozen=True):
    commands: list[str] = []
    setup: str | None = None
    outside_sandbox: bool = False


def chosen_checks(
    project: Project, settings: Settings, given: CheckOptions, in_worktree: bool, from_settings: bool
) -> Checks:
    """What the command line gives replaces what the settings have. A model or a task never has a say."""
    if not all(command.strip() for command in given.commands):
        raise Refused("--check needs a command.")
    configured = settings.values.checks
    commands = given.commands or (configured.commands if from_settings else [])
    setup = (configured.setup if given.setup is None else given.setup) if in_worktree else ""
    used = [
        *(["checks.commands"] if commands and not given.commands else []),
        *(["checks.setup"] if setup and given.setup is None else []),
    ]
    trust.require(project, settings, used)
    if setup and is_confined():
        raise Refused(
            "`copair --confined` does not run the setup command, which has no sandbox. Run it without --confined."
        )
    outside = (given.outside_sandbox or configured.outside_sandbox) and not is_confined()
    if commands and not outside:
        sandboxes.require_sandbox()
    carry = carried.existing(project.root, configured.carry) if in_worktree else []
    return replace(configured, commands=commands, setup=setup, carry=carry, outside_sandbox=outside)


def widened(fence: Widening, checks: Checks) -> list[str]:
    """For a report: the options that let a writer or its checks do more."""
    return [*widening.as_flags(fence), *(["--checks-outside-sandbox"] if checks.outside_sandbox else [])]


def failures(results: list[CheckResult]) -> str | None:
    failed = [f"`{one_line(result.command, 80)}`" for result in results if not result.passed]
    return f"{listed(failed)} failed." if failed else None


def run_checks(desk: Desk, checks: Checks, step: str, tree: str) -> list[CheckResult]:
    """`tree` is what the desk now holds."""
    turn = desk.project.state / "locks/checks"
    with desk.job.lock(turn, "another job's checks") if checks.one_at_a_time else nullcontext():
        return [
            desk.job.step(
                f"{step}/{number}", CheckResult, partial(_run_check, desk, checks, step, command), [command, tree]
            )
            for number, command in enumerate(checks.commands, 1)
        ]


def _run_check(desk: Desk, checks: Checks, step: str, command: str, record: Path) -> CheckResult:
    desk.job.report(step, f"running {one_line(mask(command))}", milestone=True)
    for _ in range(SANDBOX_ATTEMPTS):
        result = run_command(desk, command, record, checks.timeout_seconds, not checks.outside_sandbox, checks.carry)
        if result.passed or not sandboxes.failed_to_start(result.output):
            break
    return result


def run_command(
    desk: Desk, command: str, record: Path, seconds: float, sandboxed: bool, shown: Sequence[str] = ()
) -> CheckResult:
    """`shown` are files of the user's checkout that this command alone gets."""
    environment = {
        name: value for name, value in roster.base_environment().items() if not (sandboxed and is_secret_variable(name))
    }
    # Python would take an edit of the same size, within the same second, for no edit.
    environment |= {"COPAIR_JOB": desk.job.id, "PWD": str(desk.folder), "PYTHONDONTWRITEBYTECODE": "1"}
    environment |= editable.python_path(desk.project, desk.folder, desk.dependencies)
    keys = carried.values_in(desk.project.root, shown)
    tail: deque[str] = deque(maxlen=TAIL_LINES)
    started, timed_out, printed = time.monotonic(), False, 0
    with (
        desk.in_use(shown),
        tempfile.TemporaryDirectory(prefix="copair-", ignore_cleanup_errors=True) as temporary,
        (record / "output.log").open("w", encoding="utf-8", buffering=1) as log,
    ):
        # Without bubblewrap, the sandbox is Codex's.
        prefix = sandboxes.sandboxed_command(desk.fence("codex", shown), Path(temporary).resolve()) if sandboxed else []
        with supervised(
            [*prefix, *(["env", f"TMPDIR={temporary}"] if sandboxed else []), "sh", "-c", command],
            cwd=desk.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            locks=desk.locks,
        ) as process:
            for line in output_lines(process):
                if line is not None:
                    text = mask(line.decode(errors="replace"), keys)
                    if (printed := printed + len(line) + 1) <= MAX_LOG_BYTES:
                        print(text, file=log)
                    tail.append(text[:TAIL_LINE_WIDTH])
                    continue
                desk.job.check()
                if timed_out := time.monotonic() - started > seconds:
                    tail.append(f"[stopped after {duration(seconds)}, the limit in checks.timeout_seconds]")
                    break
    code = None if timed_out else process.returncode
    elapsed = round(time.monotonic() - started, 1)
    return CheckResult(mask(command), code == 0, code, elapsed, "\n".join(tail), record / "output.log")
