"""`copair threads`."""

import time

import click

from copair.base.project import find_project, refuse_inside_job
from copair.cli.output import json_option, print_json, print_table, tell
from copair.jobs import threads as named


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def threads(context: click.Context, as_json: bool) -> None:
    """List this project's named conversations, or forget some.

    \b
    Example:
      copair threads forget cache
    """
    if not context.invoked_subcommand:
        context.invoke(list_threads, as_json=as_json)


@threads.command("list")
@json_option
def list_threads(as_json: bool) -> None:
    """List them, latest first.

    \b
    Example:
      copair threads list --json
    """
    found = named.all_threads(find_project())
    if as_json:
        print_json(
            [
                {"name": t.name, "agent": t.agent, "id": t.thread.id, "job": t.last_job, "updated": t.updated}
                for t in found
            ]
        )
    elif found:
        rows = [(t.name, t.agent, time.strftime("%b %d %H:%M", time.localtime(t.updated)), t.last_job) for t in found]
        print_table([("THREAD", "AGENT", "LAST USED", "LAST JOB"), *rows])
    else:
        tell("This project has no threads. `copair ask --thread NAME` begins one.")


@threads.command()
@click.argument("names", nargs=-1, required=True)
@json_option
def forget(names: tuple[str, ...], as_json: bool) -> None:
    """Forget threads. The agent's own history of them stays.

    \b
    Example:
      copair threads forget cache
    """
    refuse_inside_job()
    project = find_project()
    for name in names:
        named.forget(project, name)
    if as_json:
        print_json({"forgotten": names})
    else:
        tell(f"Forgot {', '.join(names)}.")
