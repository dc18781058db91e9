"""`copair guard`."""

import click

from copair.base.errors import Refused
from copair.base.project import find_project
from copair.base.text import printable
from copair.cli.output import json_option, print_json, tell
from copair.cli.start import refuse_to_start
from copair.hosts import plugin
from copair.hosts.guard import sessions, switch


@click.command()
@click.argument("action", type=click.Choice(["on", "off", "status"]), default="status")
@click.option("--plans", is_flag=True, help="Also review a plan when Claude Code leaves plan mode.")
@json_option
def guard(action: str, plans: bool, as_json: bool) -> None:
    """Have the other agent review what a session changed, before the session stops. Needs `copair install`.

    \b
    Examples:
      copair guard on --plans
      copair guard status
    """
    if plans and action != "on":
        raise Refused("--plans goes with `copair guard on`.")
    project = find_project()
    if action != "status":
        refuse_to_start()
    if action == "on":
        switch.turn_on(project, plans)
    elif action == "off":
        switch.turn_off(project)
    setting = switch.current(project)
    last_notice = sessions.latest_notice(project)
    if setting:
        plugin_notice = plugin.notice_if_missing()
        if plugin_notice:
            tell(plugin_notice)
    if as_json:
        print_json({"on": setting is not None, "plans": bool(setting and setting.plans), "last": last_notice})
    else:
        print(printable(f"The guard is {_state(setting)}. {last_notice or ''}".strip()))


def _state(setting: switch.Switch | None) -> str:
    if setting is None:
        return "off"
    if setting.plans:
        return "on, for changes and plans"
    return "on"
