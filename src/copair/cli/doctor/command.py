"""`copair doctor`."""

import shutil
import sys
import textwrap

import click

from copair.base.errors import Exit
from copair.base.text import printable
from copair.cli.check_options import check_options
from copair.cli.doctor import checkup, probe, trial
from copair.cli.doctor.checkup import Diagnosis
from copair.cli.doctor.live import live_call
from copair.cli.output import json_option, print_json
from copair.cli.start import refuse_to_start
from copair.config.model import ExtraPermissions
from copair.workspace.check_options import CheckOptions

INDENT = 30
MIN_TEXT_WIDTH = 30


@click.command()
@click.option(
    "--probe", "with_probe", is_flag=True, help="Prove the fences on your own CLIs, with a scripted model. Free."
)
@click.option("--live", is_flag=True, help="Make one tiny real call to each agent.")
@click.option("--checks", "with_checks", is_flag=True, help="Try the project's checks in a workspace, with no model.")
@check_options
@click.option("--add-dir", "add_dirs", multiple=True, metavar="DIR", help="Let the checks read this folder too.")
@click.option("--network", is_flag=True, help="Let the checks use the network.")
@json_option
def doctor(
    with_probe: bool,
    live: bool,
    with_checks: bool,
    checks: CheckOptions,
    add_dirs: tuple[str, ...],
    network: bool,
    as_json: bool,
) -> int:
    """Check the set-up, and say how to fix what is wrong. Exits 0 when a plain review can run.

    \b
    Examples:
      copair doctor --probe
      copair doctor --checks --check "make test"
    """
    refuse_to_start()  # inside a sandbox, nearly every check would fail for that one reason
    tries_checks = with_checks or bool(checks.commands)
    if tries_checks:
        rows = trial.try_checks(checks, ExtraPermissions(add_dirs=list(add_dirs), network=network))
    else:
        rows = checkup.all_checks(_extra_checks(with_probe, live), with_probe=with_probe)
    diagnoses = []
    for check in rows:
        diagnoses.append(check)
        if not as_json:
            _print(check)
    if tries_checks:
        healthy, conclusion = trial.conclusion(diagnoses)
    else:
        healthy, conclusion = checkup.conclusion(diagnoses)
    if as_json:
        print_json({"ok": healthy, "conclusion": conclusion, "checks": diagnoses})
    else:
        click.secho(f"\n{conclusion}", bold=True)
    return Exit.DONE if healthy else Exit.FAILED


def _extra_checks(with_probe: bool, live: bool) -> list[checkup.AgentChecks]:
    extra: list[checkup.AgentChecks] = []
    if with_probe:
        extra.append(probe.probes)
    if live:
        extra.append(live_call)
    return extra


def _print(check: Diagnosis) -> None:
    if check.ok:
        mark = click.style("ok", fg="green")
    elif check.optional:
        mark = click.style("--", fg="yellow")
    else:
        mark = click.style("NO", fg="red")
    lines = _wrapped(check.detail)
    if check.fix:
        lines += _wrapped(f"Fix: {check.fix}")
    click.echo(f"{mark}  {check.name:<{INDENT - 4}}" + f"\n{' ' * INDENT}".join(lines))


def _wrapped(text: str) -> list[str]:
    width = sys.maxsize
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns - INDENT, MIN_TEXT_WIDTH)
    lines = printable(text).split("\n")
    return [
        part for line in lines for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
    ]
