"""The options that `plan`, `build` and `work` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from copair.config.model import AGENTS
from copair.workflows.build.roles import RoleOptions

scope_option = click.option(
    "--scope", multiple=True, metavar="PATTERN", help="The paths that may change, as in .gitignore."
)
no_run_option = click.option(
    "--no-run", is_flag=True, help="Do not let the reviewer run the code, and so prove no finding."
)


class _AgentChoice(click.Choice[str]):
    """The implementer of a command that cannot have a manual one."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value == "manual":
            self.fail("only `copair build` waits for you to write. For a task of the board, add --task ID.", param, ctx)
        return super().convert(value, param, ctx)


def role_options(command: Callable[..., int], takes_manual: bool = False) -> Callable[..., int]:
    """Add the options that choose the roles. They reach the command as `roles` and `rounds`."""
    implementers: click.Choice[str] = _AgentChoice(AGENTS)
    about_implementer = "Who writes the code. [claude]"
    if takes_manual:
        implementers = click.Choice([*AGENTS, "manual"])
        about_implementer = "Who writes the code. With manual, you or your own session. [claude]"

    @click.option("--implementer", type=implementers, help=about_implementer)
    @click.option("--reviewer", type=click.Choice(AGENTS), help="Who reviews it. [the other one]")
    @click.option("--lead", type=click.Choice(AGENTS), help="Who plans, and answers questions. [not the implementer]")
    @click.option("--solo", is_flag=True, help="With one agent: let a separate conversation review.")
    @click.option("--rounds", type=click.IntRange(min=1), metavar="N", help="The most rounds before it asks you. [4]")
    @wraps(command)
    def with_roles(**arguments: Any) -> int:
        roles = RoleOptions(**{name: arguments.pop(name) for name in RoleOptions.__struct_fields__})
        return command(roles=roles, **arguments)

    return with_roles
