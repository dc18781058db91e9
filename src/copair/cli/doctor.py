"""`copair doctor`."""

import shutil
import sys
import textwrap

import click

from copair.cli.output import json_option, print_json
from copair.cli.starting import refuse_to_start
from copair.errors import Exit
from copair.hosts import checkup, probe
from copair.hosts.checkup import Check
from copair.hosts.confined import refuse_if_confined
from copair.text import printable

INDENT = 30


@click.command()
@click.option(
    "--probe", "with_probe", is_flag=True, help="Prove the fences on your own CLIs, with a scripted model. Free."
)
@click.option("--live", is_flag=True, help="Make one tiny real call to each agent.")
@json_option
def doctor(with_probe: bool, live: bool, as_json: bool) -> int:
    """Check the set-up, and say how to fix what is wrong. Exits 0 when one agent works.

    \b
    Example:
      copair doctor --probe
    """
    if live:
        refuse_if_confined("make test calls")
    refuse_to_start()  # inside a sandbox, nearly every check would fail for that one reason
    checks = []
    for check in checkup.all_checks(probe.probes if with_probe else None, probe.live_call if live else None):
        checks.append(check)
        if not as_json:
            _print(check)
    healthy, conclusion = checkup.conclusion(checks)
    if as_json:
        print_json({"ok": healthy, "conclusion": conclusion, "checks": checks})
    else:
        click.secho(f"\n{conclusion}", bold=True)
    return Exit.DONE if healthy else Exit.FAILED


def _print(check: Check) -> None:
    mark, colour = ("ok", "green") if check.ok else ("--", "yellow") if check.optional else ("NO", "red")
    lines = [*_wrapped(check.detail), *(_wrapped(f"Fix: {check.fix}") if check.fix else [])]
    click.echo(f"{click.style(mark, fg=colour)}  {check.name:<{INDENT - 4}}" + f"\n{' ' * INDENT}".join(lines))


def _wrapped(text: str) -> list[str]:
    width = max(shutil.get_terminal_size().columns - INDENT, 30) if sys.stdout.isatty() else sys.maxsize
    return textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
