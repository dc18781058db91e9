"""The options that limit a job's time and spending."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
_POSITIVE = click.FloatRange(min=0, min_open=True)
_LIMITS = (
    click.option("--timeout", type=_POSITIVE, metavar="SECONDS", help="The job's working time. [an hour a turn]"),
    click.option(
        "--stall-timeout", "stall_seconds", type=_POSITIVE, metavar="SECONDS", help="How long the agent may be silent."
    ),
    click.option(
        "--budget-tokens", type=click.IntRange(min=1), metavar="N", help="Start no turn past this many tokens."
    ),
    click.option("--budget-usd", type=_POSITIVE, metavar="USD", help="Start no turn past this cost."),
    click.option("--wait-for-limit", is_flag=True, help="Sleep until a usage limit resets, then go on."),
)


def limit_options(command: Command) -> Command:
    for option in reversed(_LIMITS):
        command = option(command)
    return command
