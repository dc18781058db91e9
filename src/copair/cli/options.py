"""The options that every job takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from copair.agents import drivers
from copair.agents.drivers import Overrides
from copair.base.errors import Refused
from copair.cli.limit_options import limit_options
from copair.cli.output import json_option
from copair.config.model import AGENTS, EFFORTS, ExtraPermissions
from copair.jobs.folder import Limits
from copair.workflows.job_setup import CommonOptions


@dataclass(frozen=True)
class JobOptions:
    common: CommonOptions
    background: bool
    panel: bool
    as_json: bool


_OPTIONS = (
    click.option("--model", multiple=True, metavar="[AGENT=]MODEL", help="Use this model, as in claude=opus."),
    click.option("--effort", multiple=True, metavar="[AGENT=]LEVEL", help=f"One of {', '.join(EFFORTS)}."),
    click.option("--background", is_flag=True, help="Print the job's id and return at once."),
    click.option("--panel", is_flag=True, help="Also watch it in a tmux pane or a new terminal."),
    limit_options,
    click.option("--add-dir", "add_dirs", multiple=True, metavar="DIR", help="Let the agent read this folder too."),
    click.option("--web-domain", "web_domains", multiple=True, metavar="HOST", help="Let it fetch from this host."),
    click.option("--mcp-config", "mcp_configs", multiple=True, metavar="FILE", help="Give it these MCP servers."),
    click.option("--network", is_flag=True, help="Let it use the network."),
    click.option(
        "--allow",
        multiple=True,
        metavar="COMMAND",
        help="Let it run this command outside the sandbox, with your rights.",
    ),
    click.option("--unrestricted", is_flag=True, help="No fence: the agent as you have set it up."),
    click.option("--host", type=click.Choice(AGENTS), help="The agent whose session is calling."),
    json_option,
)

# For a command that has a writer. Its value reaches the command in `job`, so it goes with `job_options`.
inherit_mcp_option = click.option("--inherit-mcp", is_flag=True, help="Give the writer your own MCP servers.")


def job_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the shared options, and pass them to the command as one argument, `job`."""

    @wraps(command)
    def gathered(**given: Any) -> int:
        efforts: dict[str, Any] = _by_agent("--effort", given.pop("effort"))
        unknown = set(efforts.values()) - set(EFFORTS)
        if unknown:
            raise Refused(f"--effort takes one of {', '.join(EFFORTS)}, not {unknown.pop()!r}.")
        permissions = {name: given.pop(name) for name in ExtraPermissions.__struct_fields__ if name in given}
        common = CommonOptions(
            host=given.pop("host") or drivers.host(),
            overrides=Overrides(_by_agent("--model", given.pop("model")), efforts),
            limits=Limits(**{name: given.pop(name) for name in Limits.__struct_fields__}),
            permissions=ExtraPermissions(**permissions),
        )
        options = JobOptions(
            common, background=given.pop("background"), panel=given.pop("panel"), as_json=given.pop("as_json")
        )
        return command(job=options, **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered


def _by_agent(flag: str, values: tuple[str, ...]) -> dict[str, str]:
    """Parse values such as `claude=opus,codex=gpt`. A value that names no agent gets the key ""."""
    by_agent = {}
    for value in values:
        for item in value.split(","):
            agent, _, choice = item.strip().rpartition("=")
            if agent not in ("", *AGENTS) or not choice:
                raise Refused(f"{flag} takes VALUE, claude=VALUE or codex=VALUE.")
            by_agent[agent] = choice
    return by_agent
