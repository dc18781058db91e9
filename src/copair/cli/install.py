"""`copair install` and `copair uninstall`."""

import click

from copair.cli.output import json_option, print_json
from copair.cli.start import refuse_to_start
from copair.config.model import AGENTS, AgentName
from copair.hosts import plugin

host_argument = click.argument("host", type=click.Choice(AGENTS), required=False)


@click.command()
@host_argument
@click.option(
    "--unattended", is_flag=True, help="Let Codex run `copair --confined` outside its sandbox without asking."
)
@json_option
def install(host: AgentName | None, unattended: bool, as_json: bool) -> None:
    """Register copair's plugin with Claude Code and Codex, or with HOST alone. Safe to repeat.

    \b
    Examples:
      copair install
      copair install codex --unattended
    """
    refuse_to_start()
    _report(plugin.install(host, unattended), as_json)


@click.command()
@host_argument
@json_option
def uninstall(host: AgentName | None, as_json: bool) -> None:
    """Undo `copair install`. Jobs and settings are kept.

    \b
    Example:
      copair uninstall codex
    """
    refuse_to_start()
    _report(plugin.uninstall(host), as_json)


def _report(messages: dict[AgentName, str], as_json: bool) -> None:
    if as_json:
        print_json({"hosts": messages})
    else:
        print("\n\n".join(messages.values()))
