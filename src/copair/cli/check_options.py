"""The options of a job that has a writer."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from copair.hosts.confined import refuse_if_confined
from copair.workspace.checks import CheckOptions


def check_options(command: Callable[..., int]) -> Callable[..., int]:
    """They reach the command as one argument, `checks`."""

    @click.option("--check", multiple=True, metavar="COMMAND", help="Run this on the work, in a sandbox.")
    @click.option("--checks-outside-sandbox", is_flag=True, help="For checks that need a database or the network.")
    @click.option("--setup", metavar="COMMAND", help="Prepare the worktree with this, such as `npm ci`.")
    @wraps(command)
    def gathered(check: tuple[str, ...], checks_outside_sandbox: bool, setup: str | None, **given: Any) -> int:
        if check or checks_outside_sandbox or setup:
            refuse_if_confined("take a command as an argument, or run one outside a sandbox")
        return command(checks=CheckOptions(list(check), setup, checks_outside_sandbox), **given)

    return gathered
