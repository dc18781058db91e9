"""The user's checks. They run code that a model wrote and nobody has read, so they run inside the write fence."""

import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.agents import commands, roster
from copair.config.model import Checks
from copair.errors import Refused
from copair.process.supervised import output_lines, supervised
from copair.project import is_confined
from copair.secrets import is_secret_variable, mask
from copair.text import duration, listed, one_line
from copair.workspace.desk import Desk

TAIL_LINES = 60
TAIL_LINE_WIDTH = 400


class CheckResult(Struct, frozen=True):
    command: str
    passed: bool
    exit_code: int | None
    """None if it ran out of time."""
    seconds: float
    output: str
    """Its last lines. `log` has them all."""
    log: Path


def chosen_checks(settings: Checks, given: list[str], outside_sandbox: bool) -> Checks:
    """Commands on the command line replace those of the settings."""
    if not all(command.strip() for command in given):
        raise Refused("--check needs a command.")
    outside = (outside_sandbox or settings.outside_sandbox) and not is_confined()
    checks = replace(settings, commands=given or settings.commands, outside_sandbox=outside)
    if checks.commands and not outside:
        commands.require_sandbox()
    return checks


def failures(results: list[CheckResult]) -> str | None:
    failed = [f"`{one_line(result.command, 80)}`" for result in results if not result.passed]
    return f"{listed(failed)} failed." if failed else None


def run_checks(desk: Desk, checks: Checks, step: str, tree: str) -> list[CheckResult]:
    """`tree` is what the desk now holds."""
    return [
        desk.job.step(
            f"{step}/{number}", CheckResult, partial(_run_check, desk, checks, step, command), [command, tree]
        )
        for number, command in enumerate(checks.commands, 1)
    ]


def _run_check(desk: Desk, checks: Checks, step: str, command: str, record: Path) -> CheckResult:
    desk.job.report(step, f"running {one_line(mask(command))}", milestone=True)
    return run_command(desk, command, record, checks.timeout_seconds, sandboxed=not checks.outside_sandbox)


def run_command(
    desk: Desk, command: str, record: Path, seconds: float, sandboxed: bool, keys: Sequence[str] = ()
) -> CheckResult:
    environment = {
        name: value for name, value in roster.base_environment().items() if not (sandboxed and is_secret_variable(name))
    }
    environment |= {"COPAIR_JOB": desk.job.id, "PWD": str(desk.folder)}
    tail: deque[str] = deque(maxlen=TAIL_LINES)
    started, timed_out = time.monotonic(), False
    with (
        desk.in_use(),
        tempfile.TemporaryDirectory(prefix="copair-", ignore_cleanup_errors=True) as temporary,
        (record / "output.log").open("w", encoding="utf-8", buffering=1) as log,
    ):
        prefix = commands.sandboxed_command(desk.fence(), Path(temporary).resolve()) if sandboxed else []
        with supervised(
            [*prefix, "env", f"TMPDIR={temporary}", "sh", "-c", command],
            cwd=desk.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            locks=desk.locks,
        ) as process:
            for line in output_lines(process):
                if line is not None:
                    print(text := mask(line.decode(errors="replace"), keys), file=log)
                    tail.append(text[:TAIL_LINE_WIDTH])
                    continue
                desk.job.check()
                if timed_out := time.monotonic() - started > seconds:
                    tail.append(f"[stopped after {duration(seconds)}, the limit in checks.timeout_seconds]")
                    break
    code = None if timed_out else process.returncode
    elapsed = round(time.monotonic() - started, 1)
    return CheckResult(mask(command), code == 0, code, elapsed, "\n".join(tail), record / "output.log")
