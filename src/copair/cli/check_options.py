"""The options of a job that has a writer."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from copair.workspace.check_options import CheckOptions


def check_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that choose the checks. They reach the command as one argument, `checks`."""

    @click.option("--check", multiple=True, metavar="COMMAND", help="Run this on the work, in a sandbox.")
    @click.option("--no-check", is_flag=True, help="Run no check, neither a configured nor a detected one.")
    @click.option("--checks-outside-sandbox", is_flag=True, help="For checks that need a database or the network.")
    @click.option("--setup", metavar="COMMAND", help="Install dependencies with this, such as `npm ci`.")
    @wraps(command)
    def with_check_options(
        check: tuple[str, ...], no_check: bool, checks_outside_sandbox: bool, setup: str | None, **others: Any
    ) -> int:
        checks = CheckOptions(
            commands=list(check), setup=setup, outside_sandbox=checks_outside_sandbox, no_check=no_check
        )
        return command(checks=checks, **others)

    return with_check_options
