"""`copair guard`."""

import click

from copair.base.errors import Refused
from copair.base.project import find_project
from copair.base.text import one_line, printable
from copair.cli.output import json_option, print_json, tell
from copair.cli.start import refuse_to_start
from copair.hosts import plugin
from copair.hosts.guard import sessions, switch
from copair.hosts.guard.commits import install, status
from copair.hosts.guard.commits.status import BranchStatus
from copair.hosts.guard.switch import Switch


@click.command()
@click.argument("action", type=click.Choice(["on", "off", "status"]), default="status")
@click.option("--commits", is_flag=True, help="Review the branch in the background after each commit, not at stops.")
@click.option("--plans", is_flag=True, help="Also review a plan when Claude Code leaves plan mode.")
@json_option
def guard(action: str, commits: bool, plans: bool, as_json: bool) -> None:
    """Have the other agent review what a session changed before it stops, or each commit in the background.

    A session hears of findings only after `copair install`.

    \b
    Examples:
      copair guard on --plans
      copair guard on --commits
      copair guard status
    """
    for option, is_given in (("--commits", commits), ("--plans", plans)):
        if is_given and action != "on":
            raise Refused(f"{option} goes with `copair guard on`.")
    project = find_project()
    notices = []
    if action != "status":
        refuse_to_start()
    if action == "on":
        notices += switch.turn_on(project, Switch(plans=plans, commits=commits))
    elif action == "off":
        notices += switch.turn_off(project)

    setting = switch.current(project)
    branches = []
    if setting and setting.commits:
        branches = status.of_branches(project)
        notices += filter(None, [install.notice_if_broken(project)])
    if setting:
        notices += filter(None, [plugin.notice_if_missing()])
    for notice in notices:
        tell(notice)
    _print_status(setting, sessions.latest_notice(project), branches, notices=notices, as_json=as_json)


def _print_status(
    setting: Switch | None, last_notice: str | None, branches: list[BranchStatus], *, notices: list[str], as_json: bool
) -> None:
    if as_json:
        shown = setting or Switch(plans=False)
        switches = {"on": setting is not None, "plans": shown.plans, "commits": shown.commits}
        print_json({**switches, "last": last_notice, "branches": branches, "notices": notices})
        return
    if branches:
        last_notice = None  # it may tell of findings that have been fixed or dismissed since
    print(printable(f"The guard is {_state(setting)}. {last_notice or ''}".strip()))
    for branch in branches:
        print("", *_branch_lines(branch), sep="\n")


def _state(setting: Switch | None) -> str:
    if setting is None:
        return "off"
    if setting.commits and setting.plans:
        return "on, for commits and plans"
    if setting.commits:
        return "on, for commits"
    if setting.plans:
        return "on, for changes and plans"
    return "on"


def _branch_lines(branch: BranchStatus) -> list[str]:
    lines = [f"{one_line(branch.branch)} at {branch.commit[:10]}: {branch.state.replace('_', ' ')}"]
    if branch.error:
        lines.append(f"  {one_line(branch.error)}")
    for finding in branch.findings:
        weight = f"{finding.severity}, blocking" if finding.id in branch.blocking else finding.severity
        lines.append(f"  {finding.id} ({weight}) {one_line(finding.title, 150)} ({one_line(finding.place, 150)})")
    if branch.job:
        lines.append(f"  copair jobs show {branch.job}")
    return lines
